/* The synthetic CUPTI: one subscriber, and a record of each kernel and copy that runs. */
#include "driver.h"

#include <pthread.h>
#include <string.h>

static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*take)(void *, uint32_t, uint8_t *, size_t, size_t);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
uint8_t mock_cache_config;
uint64_t mock_flush_ns;
_Atomic size_t mock_dropped;
static uint64_t busy_until;
static uint8_t *buffer;
static size_t size, filled;

SUCCEEDS(cuptiActivityEnable)
SUCCEEDS(cuptiActivityDisable)

int cuptiEnableCallback(uint32_t on, void *subscriber, uint32_t domain, uint32_t id)
{
    return mock_enable(on, subscriber, domain, id);
}

int cuptiSubscribe(void **handle, api_callback callback)
{
    if (mock_subscriber)
        return CUPTI_HAS_A_SUBSCRIBER;
    *handle = &mock_subscriber;
    mock_subscriber = callback;
    return 0;
}

int cuptiUnsubscribe(void)
{
    mock_subscriber = NULL;
    return 0;
}

int cuptiActivityRegisterCallbacks(__typeof__(lend) lends, __typeof__(take) takes)
{
    lend = lends;
    take = takes;
    return 0;
}

int cuptiActivityGetNextRecord(const uint8_t *records, size_t length, const kernel_record **record)
{
    *record = *record ? *record + 1 : (const kernel_record *)records;
    return (const uint8_t *)*record >= records + length;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = mock_dropped;
    return 0;
}

int cuptiGetTimestamp(uint64_t *now)
{
    *now = mock_clock;
    return 0;
}

static void hand_over(void)
{
    if (buffer)
        take(NULL, 0, buffer, size, filled);
    buffer = NULL;
    filled = 0;
}

int cuptiActivityFlushAll(void)
{
    pthread_mutex_lock(&lock);
    mock_clock += mock_correlation ? mock_flush_ns : 0;
    hand_over();
    return pthread_mutex_unlock(&lock);
}

static void add_record(const void *record, size_t length)
{
    size_t unused = 0;
    if (!mock_subscriber || !lend)
        return;
    if (filled + sizeof(kernel_record) > size)
        hand_over();
    if (!buffer)
        lend(&buffer, &size, &unused);
    memcpy(buffer + filled, record, length);
    filled += sizeof(kernel_record);
}

void mock_record_activity(const mock_request *r, bool in_graph)
{
    pthread_mutex_lock(&lock);
    uint64_t start = busy_until > mock_clock ? busy_until : mock_clock;
    kernel_record record = {.kind = RECORD_CONCURRENT_KERNEL,
                            .cache_config = mock_cache_config,
                            .regs = MOCK_REGS,
                            .start = start,
                            .end = busy_until = start + mock_launch_ns,
                            .device = r->device,
                            .shape = {{r->blocks, 1, 1}, {r->threads, 1, 1}},
                            .smem = r->smem,
                            .correlation = mock_correlation,
                            .symbol = r->symbol,
                            .launch_type = r->cooperative ? LAUNCH_TYPE_COOPERATIVE : 0,
                            .has_carveout = r->carveout >= 0,
                            .carveout = (uint8_t)r->carveout,
                            .graph_node = in_graph};
    add_record(&record, sizeof record);
    pthread_mutex_unlock(&lock);
}

void mock_replay_work(uint32_t kind, const char *symbol, uint64_t start, uint64_t end,
                      uint32_t correlation, uint32_t device, uint32_t blocks, uint16_t regs,
                      bool to_host)
{
    kernel_record kernel = {kind,
                            .regs = regs,
                            .start = start,
                            end,
                            .device = device,
                            .shape = {{blocks, 1, 1}, {256, 1, 1}},
                            .correlation = correlation,
                            .symbol = symbol};
    copy_record copy = {kind, to_host ? COPY_DEVICE_TO_HOST : 1, .start = start, end,
                        .device = device};
    *(kind == RECORD_PEER_COPY ? &copy.peer_correlation : &copy.correlation) = correlation;
    pthread_mutex_lock(&lock);
    if (kind == RECORD_CONCURRENT_KERNEL)
        add_record(&kernel, sizeof kernel);
    else
        add_record(&copy, sizeof copy);
    pthread_mutex_unlock(&lock);
}
