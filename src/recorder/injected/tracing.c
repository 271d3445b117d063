/* The blocks of one launch, through the Compute Sanitizer API. The kernel's module is patched for
 * that launch alone, and the next launches like it are timed without the patches. */
#include "recorder/injected/recorder.h"

#include <fcntl.h>
#include <occplan/trace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    UNTRACED_LAUNCHES = 2
};

#define SANITIZER_FUNCTIONS(F)                                                                     \
    F(sanitizerSubscribe, void **, api_callback, void *)                                           \
    F(sanitizerEnableCallback, uint32_t, void *, uint32_t, uint32_t)                               \
    F(sanitizerEnableDomain, uint32_t, void *, uint32_t)                                           \
    F(sanitizerAddPatchesFromFile, const char *, void *)                                           \
    F(sanitizerPatchInstructions, uint32_t, void *, const char *)                                  \
    F(sanitizerPatchModule, void *)                                                                \
    F(sanitizerUnpatchModule, void *)                                                              \
    F(sanitizerAlloc, void *, void **, size_t)                                                     \
    F(sanitizerAllocHost, void *, void **, size_t)                                                 \
    F(sanitizerFree, void *, void *)                                                               \
    F(sanitizerFreeHost, void *, void *)                                                           \
    F(sanitizerMemset, void *, int, size_t, void *)                                                \
    F(sanitizerMemcpyDeviceToHost, void *, void *, size_t, void *)                                 \
    F(sanitizerSetLaunchCallbackData, void *, void *, void *, const void *)                        \
    F(sanitizerStreamSynchronize, void *)

static struct {
    SANITIZER_FUNCTIONS(DECLARE_FUNCTION)
} sanitizer;

typedef enum {
    ROLE_NONE,
    ROLE_TRACED,
    ROLE_UNTRACED
} launch_role;

/* A launch with a role holds `launches` for writing, so that no other starts while it runs. */
static struct {
    pthread_rwlock_t launches;
    pthread_mutex_t choosing;
    const char *pattern;
    bool exact; /* the user chose the launch, so no later one takes its place */
    uint64_t skipped, matches;
    bool over;
    journal_entry chosen;
    int repeats; /* of the chosen launch, so far */
    journal_entry *traced;

    void *context_with_patches;
    void *context, *module;
    void *on_device, *on_host;
    size_t block_count;
    int status;
    void *events[2];
} tracer = {.launches = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
            .choosing = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local launch_role role;

/* Of several processes, the first to get here is the one that traces. */
static bool claim_trace(void)
{
    char *path = run_file("claim");
    bool claimed = path && mkdir(path, 0700) == 0;
    free(path);
    return claimed;
}

/* A kernel's first launch is cold, so the one after those that are timed is traced in its place. */
static launch_role choose_role(const live_launch *launch)
{
    if (tracer.over || is_any_capture_open())
        return ROLE_NONE;
    const char *symbol = launch->symbol ? launch->symbol : driver_ask_symbol(launch->handle);
    if (!symbol)
        return ROLE_NONE;
    journal_request request = launch->entry.request;
    request.function = (uintptr_t)launch->handle;
    request.symbol = journal_text(symbol);
    if (!tracer.traced) {
        if (!symbol_matches(tracer.pattern, symbol) || tracer.matches++ < tracer.skipped)
            return ROLE_NONE;
        tracer.chosen = blank_entry(ENTRY_TRACED);
        tracer.chosen.request = request;
        return ROLE_TRACED;
    }
    if (memcmp(&request, &tracer.chosen.request, sizeof request) != 0)
        return ROLE_NONE;
    tracer.over = ++tracer.repeats >= UNTRACED_LAUNCHES + !tracer.exact;
    return tracer.repeats > UNTRACED_LAUNCHES ? ROLE_TRACED : ROLE_UNTRACED;
}

#define STEP(call) (tracer.status = tracer.status ? tracer.status : (call))

/* This loads code, which would deadlock once the driver has begun the launch. */
static void patch(const live_launch *launch)
{
    const uint32_t *grid = launch->entry.request.grid;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    tracer.block_count = blocks < OCCPLAN_TRACE_MOST_BLOCKS ? blocks : OCCPLAN_TRACE_MOST_BLOCKS;
    size_t bytes = tracer.block_count * sizeof(occplan_block_record);
    char *patches = run_file(PATCHES_FILE);
    void *module = NULL;
    STEP(driver_ask_module(launch->handle, &module));
    STEP(driver.cuCtxGetCurrent(&tracer.context));
    if (tracer.context_with_patches != tracer.context &&
        STEP(sanitizer.sanitizerAddPatchesFromFile(patches, tracer.context)) == 0)
        tracer.context_with_patches = tracer.context;
    free(patches);
    STEP(sanitizer.sanitizerAlloc(tracer.context, &tracer.on_device, bytes));
    STEP(sanitizer.sanitizerAllocHost(tracer.context, &tracer.on_host, bytes));
    STEP(sanitizer.sanitizerPatchInstructions(AT_BLOCK_ENTER, module, "block_begins"));
    STEP(sanitizer.sanitizerPatchInstructions(AT_BLOCK_EXIT, module, "threads_end"));
    if (STEP(sanitizer.sanitizerPatchModule(module)) == 0)
        tracer.module = module;
}

static void begin_trace(const sanitizer_launch *launch)
{
    STEP(sanitizer.sanitizerMemset(tracer.on_device, 0,
                                   tracer.block_count * sizeof(occplan_block_record),
                                   launch->stream_handle));
    STEP(sanitizer.sanitizerSetLaunchCallbackData(launch->handle, launch->function,
                                                  launch->stream_handle, tracer.on_device));
}

static bool save_blocks(const occplan_block_record *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!blocks[i].start_ns || blocks[i].end_ns < blocks[i].start_ns)
            return false;
    char *draft = run_file(BLOCKS_FILE ".draft");
    char *path = run_file(BLOCKS_FILE);
    FILE *file = draft && path && may_write(count * sizeof *blocks) ? fopen(draft, "we") : NULL;
    bool written = file && fwrite(blocks, sizeof *blocks, count, file) == count;
    written = file && fclose(file) == 0 && written && rename(draft, path) == 0;
    free(draft);
    free(path);
    return written;
}

static void end_trace(const sanitizer_launch *launch)
{
    STEP(sanitizer.sanitizerStreamSynchronize(launch->stream_handle));
    STEP(sanitizer.sanitizerMemcpyDeviceToHost(tracer.on_host, tracer.on_device,
                                               tracer.block_count * sizeof(occplan_block_record),
                                               launch->stream_handle));
}

static void on_event(void *user, uint32_t domain, uint32_t id, const void *data)
{
    if (domain == DOMAIN_DRIVER || domain == DOMAIN_RUNTIME)
        on_call(user, domain, id, data);
    else if (domain == DOMAIN_LAUNCH && role == ROLE_TRACED && id == LAUNCH_BEGINS)
        begin_trace(data);
    else if (domain == DOMAIN_LAUNCH && role == ROLE_TRACED && id == LAUNCH_ENDS)
        end_trace(data);
}

static void before_launch(const live_launch *launch)
{
    pthread_rwlock_rdlock(&tracer.launches);
    pthread_mutex_lock(&tracer.choosing);
    role = choose_role(launch);
    if (role == ROLE_TRACED && !tracer.traced) {
        driver_ask_facts(launch->handle, &tracer.chosen.facts);
        tracer.traced = claim_trace() ? journal_find(tracer.chosen, NULL) : NULL;
        tracer.over = !tracer.traced;
        role = tracer.traced ? ROLE_TRACED : ROLE_NONE;
    }
    pthread_mutex_unlock(&tracer.choosing);
    if (role == ROLE_NONE)
        return;
    pthread_rwlock_unlock(&tracer.launches);
    pthread_rwlock_wrlock(&tracer.launches);
    /* Nothing of the module may be running while it is patched. */
    driver.cuCtxSynchronize();
    if (role == ROLE_TRACED)
        patch(launch);
    if (role == ROLE_UNTRACED && driver.cuEventCreate(&tracer.events[0], 0) == 0 &&
        driver.cuEventCreate(&tracer.events[1], 0) == 0)
        driver.cuEventRecord(tracer.events[0], launch->stream);
}

static void finish_untraced(const live_launch *launch, bool accepted)
{
    float milliseconds = 0;
    if (accepted && tracer.events[1] &&
        driver.cuEventRecord(tracer.events[1], launch->stream) == 0 &&
        driver.cuEventSynchronize(tracer.events[1]) == 0 &&
        driver.cuEventElapsedTime(&milliseconds, tracer.events[0], tracer.events[1]) == 0) {
        uint64_t nanoseconds = (uint64_t)(1e6 * milliseconds);
        if (!tracer.traced->nanoseconds || nanoseconds < tracer.traced->nanoseconds)
            tracer.traced->nanoseconds = nanoseconds;
    }
    for (size_t i = 0; i < COUNT_OF(tracer.events); i++)
        if (tracer.events[i])
            driver.cuEventDestroy_v2(tracer.events[i]);
    memset(tracer.events, 0, sizeof tracer.events);
}

static void finish_traced(bool accepted)
{
    if (accepted && !tracer.status && tracer.on_host &&
        save_blocks(tracer.on_host, tracer.block_count))
        tracer.traced->count++;
    else if (!tracer.traced->count)
        journal_note_gap(accepted ? GAP_TRACE_FAILED : GAP_TRACED_REFUSED, tracer.status);
    if (tracer.module)
        sanitizer.sanitizerUnpatchModule(tracer.module);
    if (tracer.on_device)
        sanitizer.sanitizerFree(tracer.context, tracer.on_device);
    if (tracer.on_host)
        sanitizer.sanitizerFreeHost(tracer.context, tracer.on_host);
    tracer.module = tracer.on_device = tracer.on_host = NULL;
}

static void after_launch(const live_launch *launch, bool accepted)
{
    if (role == ROLE_UNTRACED)
        finish_untraced(launch, accepted);
    else if (role == ROLE_TRACED)
        finish_traced(accepted);
    role = ROLE_NONE;
    pthread_rwlock_unlock(&tracer.launches);
}

static void note_other_profiler(void)
{
    if (journal_is_ours())
        journal_note_gap(GAP_OTHER_TOOL_REFUSED, 0);
}

static int start_status = -1; /* the library's; -1 until one is found */

static bool start_sanitizer(void *library)
{
    static const call_hooks hooks = {
        .before_launch = before_launch, .after_launch = after_launch, .misnames_configured = true};
    void *subscriber = NULL;
    if (!load_functions(library, &sanitizer,
                        (const char *[]){SANITIZER_FUNCTIONS(NAME_FUNCTION) NULL}) ||
        (start_status = sanitizer.sanitizerSubscribe(&subscriber, on_event, NULL)) != 0)
        return false;
    watch_calls(sanitizer.sanitizerEnableCallback, subscriber, &hooks);
    sanitizer.sanitizerEnableDomain(1, subscriber, DOMAIN_RESOURCE);
    sanitizer.sanitizerEnableDomain(1, subscriber, DOMAIN_LAUNCH);
    return true;
}

void start_tracing(const char *pattern)
{
    const char *skip = getenv(SKIP_VARIABLE);
    tracer.pattern = strdup(pattern);
    tracer.exact = skip;
    tracer.skipped = skip ? strtoull(skip, NULL, 10) : 0;
    if (tracer.pattern)
        try_libraries("libsanitizer-public.so", start_sanitizer);
    if (start_status == 0) {
        journal_note_gap(GAP_TRACING, 0);
        watch_for_other_profiler(NULL, note_other_profiler);
        return;
    }
    journal_note_gap(start_status < 0 ? GAP_NO_SANITIZER : GAP_TRACE_FAILED,
                     start_status < 0 ? 0 : start_status);
    start_timing((call_hooks){0});
}
