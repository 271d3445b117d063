/* The synthetic CUPTI: one subscriber, and a record of each kernel that runs. */
#include "driver.h"

#include <pthread.h>

static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*take)(void *, uint32_t, uint8_t *, size_t, size_t);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
uint8_t mock_cache_config;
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
    hand_over();
    return pthread_mutex_unlock(&lock);
}

void mock_record_activity(const mock_request *r, bool in_graph)
{
    size_t unused = 0;
    if (!mock_subscriber || !lend)
        return;
    pthread_mutex_lock(&lock);
    if (filled + sizeof(kernel_record) > size)
        hand_over();
    if (!buffer)
        lend(&buffer, &size, &unused);
    *(kernel_record *)(buffer + filled) =
        (kernel_record){.kind = RECORD_CONCURRENT_KERNEL,
                        .cache_config = mock_cache_config,
                        .regs = MOCK_REGS,
                        .start = 1,
                        .end = 1 + mock_launch_ns,
                        .device = r->device,
                        .shape = {{r->blocks, 1, 1}, {r->threads, 1, 1}},
                        .smem = r->smem,
                        .symbol = r->symbol,
                        .launch_type = r->cooperative ? LAUNCH_TYPE_COOPERATIVE : 0,
                        .has_carveout = r->carveout >= 0,
                        .carveout = (uint8_t)r->carveout,
                        .graph_node = in_graph};
    filled += sizeof(kernel_record);
    pthread_mutex_unlock(&lock);
}
