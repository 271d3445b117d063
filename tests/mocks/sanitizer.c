/* The synthetic Compute Sanitizer. A patched kernel records its blocks in even waves. The call that
 * SYNTHETIC_FAULT names fails. */
#include "driver.h"

#include <occplan/trace.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FAULT = 999,
    RESIDENT_THREADS = 1536, /* at MOCK_REGS */
    BLOCK_NS = 125000
};

bool mock_sanitizing;
int mock_patched_launches;

static bool reports_launches, has_patches, patched_at[AT_BLOCK_EXIT + 1];
static const void *patched;
static occplan_block_record *records;

static int status_of(const char *call)
{
    const char *fault = getenv("SYNTHETIC_FAULT");
    return fault && strcmp(fault, call) == 0 ? FAULT : 0;
}

int sanitizerSubscribe(void **handle, api_callback callback)
{
    if (status_of(__func__))
        return FAULT;
    *handle = &mock_subscriber;
    mock_subscriber = callback;
    mock_sanitizing = true;
    return 0;
}

int sanitizerEnableCallback(uint32_t on, void *subscriber, uint32_t domain, uint32_t id)
{
    return mock_enable(on, subscriber, domain, id);
}

int sanitizerEnableDomain(uint32_t on, const void *subscriber, uint32_t domain)
{
    reports_launches |= on && subscriber && domain == DOMAIN_LAUNCH;
    return 0;
}

int sanitizerAddPatchesFromFile(const char *path)
{
    has_patches = access(path, R_OK) == 0;
    return status_of(__func__);
}

int sanitizerPatchInstructions(uint32_t place, const void *module, const char *function)
{
    const char *wanted = place == AT_BLOCK_ENTER ? "block_begins" : "threads_end";
    patched_at[place] = has_patches && module && strcmp(function, wanted) == 0;
    return status_of(__func__);
}

int sanitizerPatchModule(const void *module)
{
    if (status_of(__func__) || !patched_at[AT_BLOCK_ENTER] || !patched_at[AT_BLOCK_EXIT])
        return FAULT;
    patched = module;
    mock_held++;
    return 0;
}

int sanitizerUnpatchModule(void)
{
    patched = NULL;
    mock_held--;
    return 0;
}

static int allocate(const char *call, const void *context, void **memory, size_t bytes)
{
    if (status_of(call) || !context)
        return FAULT;
    *memory = memset(malloc(bytes), 0xff, bytes);
    mock_held++;
    return 0;
}

int sanitizerAlloc(void *context, void **memory, size_t bytes)
{
    return allocate(__func__, context, memory, bytes);
}

int sanitizerAllocHost(void *context, void **memory, size_t bytes)
{
    return allocate(__func__, context, memory, bytes);
}

int sanitizerFree(const void *context, void *memory)
{
    (void)context;
    free(memory);
    mock_held--;
    return 0;
}

int sanitizerFreeHost(const void *context, void *memory)
{
    return sanitizerFree(context, memory);
}

int sanitizerMemset(void *memory, int value, size_t bytes)
{
    memset(memory, value, bytes);
    return status_of(__func__);
}

int sanitizerMemcpyDeviceToHost(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return status_of(__func__);
}

int sanitizerSetLaunchCallbackData(void *launch, void *function, void *stream, void *data)
{
    (void)launch, (void)function, (void)stream;
    records = data;
    return status_of(__func__);
}

int sanitizerStreamSynchronize(void)
{
    return status_of(__func__);
}

void mock_sanitize(const mock_request *r)
{
    sanitizer_launch launch = {.function = r->symbol, .symbol = r->symbol};
    uint32_t wave = MOCK_SMS * (RESIDENT_THREADS / r->threads);
    if (!reports_launches)
        return;
    records = NULL;
    mock_subscriber(NULL, DOMAIN_LAUNCH, LAUNCH_BEGINS, &launch);
    mock_patched_launches += patched == r->symbol;
    uint32_t recorded = patched == r->symbol ? r->blocks - (status_of("last_block") != 0) : 0;
    for (uint32_t i = 0; records && i < recorded; i++) {
        uint64_t start = 1000 + (uint64_t)(i / wave) * BLOCK_NS;
        records[i] = (occplan_block_record){
            .start_ns = start, .end_ns = start + BLOCK_NS, .sm = i % MOCK_SMS};
    }
    mock_subscriber(NULL, DOMAIN_LAUNCH, LAUNCH_ENDS, &launch);
}
