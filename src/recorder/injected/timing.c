/* The time and the figures of each launch and copy, from CUPTI's activity records. */
#include "recorder/injected/recorder.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BUFFER_BYTES = 256 << 10, /* small, since one unfinished launch holds all of it back */
    OLDEST_CUPTI = 12,
    COLLECTION_PERIOD_NS = 100000000,
    /* Collecting after a wait holds the program up, so it gets this long, and then a share. */
    FIRST_ALLOWANCE_NS = 5000000,
    ONE_PART_IN = 1000
};

#define CUPTI_FUNCTIONS(F)                                                                         \
    F(cuptiSubscribe, void **, api_callback, void *)                                               \
    F(cuptiUnsubscribe, void *)                                                                    \
    F(cuptiEnableCallback, uint32_t, void *, uint32_t, uint32_t)                                   \
    F(cuptiActivityDisable, uint32_t)                                                              \
    F(cuptiActivityRegisterCallbacks, void (*)(uint8_t **, size_t *, size_t *),                    \
      void (*)(void *, uint32_t, uint8_t *, size_t, size_t))                                       \
    F(cuptiActivityEnable, uint32_t)                                                               \
    F(cuptiActivityGetNextRecord, uint8_t *, size_t, const kernel_record **)                       \
    F(cuptiActivityGetNumDroppedRecords, void *, uint32_t, size_t *)                               \
    F(cuptiGetCallbackName, uint32_t, uint32_t, const char **)                                     \
    F(cuptiGetTimestamp, uint64_t *)                                                               \
    F(cuptiActivityFlushAll, uint32_t)

static struct {
    CUPTI_FUNCTIONS(DECLARE_FUNCTION)
} cupti;

static struct {
    pthread_mutex_t lock;
    bool over;
    int64_t began_ns, spent_ns;
} collection = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const uint32_t copy_kinds[] = {RECORD_COPY, RECORD_MEMSET, RECORD_PEER_COPY};

static call_hooks hooks;
static void *subscriber;
static int start_status = -1; /* CUPTI's; -1 until one is found */

/* Capturing holds the program up, so its waits would say nothing. */
static bool sends_events(void)
{
    return !hooks.keeps_holdings;
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void note_record(const kernel_record *record)
{
    if (hooks.on_record)
        hooks.on_record(record);
    journal_entry draft = blank_entry(ENTRY_TIMED);
    journal_request *request = &draft.request;
    request->symbol = journal_text(record->symbol);
    request->device = (int32_t)record->device;
    memcpy(request->grid, record->shape.grid, sizeof request->grid);
    memcpy(request->threads, record->shape.threads, sizeof request->threads);
    memcpy(request->cluster, record->cluster, sizeof request->cluster);
    request->smem = record->smem;
    request->carveout = record->has_carveout && record->carveout <= 100 ? record->carveout : -1;
    request->cluster_policy = record->cluster_policy;
    request->cooperative = record->launch_type == LAUNCH_TYPE_COOPERATIVE;
    draft.facts.regs = record->regs;
    draft.facts.static_smem = record->static_smem;
    draft.facts.executed_carveout = record->executed_carveout;
    draft.facts.active_clusters = record->active_clusters;
    journal_entry *entry = journal_find(draft, NULL);
    if (!entry)
        return;
    JOURNAL_ADD(entry->nanoseconds, record->end - record->start);
    JOURNAL_ADD(entry->count, 1);
    JOURNAL_ADD(entry->direct, !record->graph_node);
    if (sends_events())
        add_event((journal_event){record->start, record->end, EVENT_KERNEL,
                                  (uint32_t)((char *)entry - (char *)journal_top()),
                                  record->correlation, record->device});
}

static void note_copy(const copy_record *record)
{
    bool reads_back = record->kind == RECORD_COPY && record->direction == COPY_DEVICE_TO_HOST;
    add_event((journal_event){
        record->start, record->end, reads_back ? EVENT_READBACK : EVENT_COPY, 0,
        record->kind == RECORD_PEER_COPY ? record->peer_correlation : record->correlation,
        record->device});
}

/* Work that was refused, or that never ended, leaves a record without a time. */
static void take_record(const kernel_record *record)
{
    const copy_record *copy = (const copy_record *)record;
    if (record->kind == RECORD_CONCURRENT_KERNEL && record->start && record->end > record->start)
        note_record(record);
    for (size_t i = 0; i < COUNT_OF(copy_kinds) && sends_events(); i++)
        if (record->kind == copy_kinds[i] && copy->start && copy->end > copy->start)
            note_copy(copy);
}

static void pass_on(void)
{
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == 0 && dropped)
        journal_note_gap(GAP_RECORDS_DROPPED, 0);
    send_events();
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    (void)context, (void)stream, (void)size;
    const kernel_record *record = NULL;
    while (journal_is_ours() && cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == 0)
        take_record(record);
    free(buffer);
    if (journal_is_ours())
        pass_on();
}

static void flush(uint32_t flags)
{
    cupti.cuptiActivityFlushAll(flags);
    pass_on();
}

int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool collect_now(void)
{
    pthread_mutex_lock(&collection.lock);
    bool running = !collection.over;
    if (running)
        flush(0);
    pthread_mutex_unlock(&collection.lock);
    return running;
}

static void *collect_regularly(void *unused)
{
    do
        nanosleep(&(struct timespec){0, COLLECTION_PERIOD_NS}, NULL);
    while (collect_now());
    return unused;
}

/* A program that crashes often does so right after it has waited for the GPU. */
static void after_wait(void)
{
    if (pthread_mutex_trylock(&collection.lock) != 0)
        return;
    int64_t from = now_ns();
    if (!collection.over &&
        collection.spent_ns < FIRST_ALLOWANCE_NS + (from - collection.began_ns) / ONE_PART_IN) {
        cupti.cuptiActivityFlushAll(0);
        collection.spent_ns += now_ns() - from;
    }
    pthread_mutex_unlock(&collection.lock);
}

/* False when it had stopped already. */
static bool stop_collecting(void)
{
    if (!journal_is_ours())
        return false;
    pthread_mutex_lock(&collection.lock);
    bool running = !collection.over;
    collection.over = true;
    pthread_mutex_unlock(&collection.lock);
    if (running)
        flush(FLUSH_FORCED);
    return running;
}

static void collect_the_rest(void)
{
    stop_collecting();
}

/* CUDA serves one profiler, and the program's own comes first. */
static void step_aside(void)
{
    if (!stop_collecting())
        return;
    journal_note_gap(GAP_OTHER_TOOL_LATER, 0);
    cupti.cuptiActivityDisable(RECORD_CONCURRENT_KERNEL);
    for (size_t i = 0; i < COUNT_OF(copy_kinds); i++)
        cupti.cuptiActivityDisable(copy_kinds[i]);
    cupti.cuptiActivityFlushAll(FLUSH_FORCED);
    cupti.cuptiUnsubscribe(subscriber);
}

static void start_collecting(void *library)
{
    collection.began_ns = now_ns();
    start_quiet_thread(collect_regularly, NULL);
    atexit(collect_the_rest);
    watch_for_other_profiler(library, step_aside);
}

static void start_events(void)
{
    for (size_t i = 0; i < COUNT_OF(copy_kinds); i++) {
        int status = cupti.cuptiActivityEnable(copy_kinds[i]);
        if (status != 0)
            journal_note_gap(GAP_NO_WAITS, status);
    }
    time_calls((call_timer){subscriber, cupti.cuptiEnableCallback, cupti.cuptiGetCallbackName,
                            cupti.cuptiGetTimestamp});
}

static bool is_settled(void)
{
    return start_status == 0 || start_status == CUPTI_HAS_A_SUBSCRIBER;
}

static bool start_cupti(void *library)
{
    if (!load_functions(library, &cupti, (const char *[]){CUPTI_FUNCTIONS(NAME_FUNCTION) NULL}))
        return false;
    if ((start_status = cupti.cuptiSubscribe(&subscriber, on_timed_call, NULL)) != 0)
        return is_settled();
    if ((start_status = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer)) != 0 ||
        (start_status = cupti.cuptiActivityEnable(RECORD_CONCURRENT_KERNEL)) != 0) {
        cupti.cuptiUnsubscribe(subscriber);
        return is_settled();
    }
    watch_calls(cupti.cuptiEnableCallback, subscriber, &hooks);
    if (sends_events())
        start_events();
    start_collecting(library);
    return true;
}

void start_timing(call_hooks wanted)
{
    hooks = wanted;
    hooks.after_wait = after_wait;
    /* A driver serves the CUPTI of its own major version, and older ones. */
    int newest = journal_top()->driver_version / 1000;
    for (int loaded_only = 1; loaded_only >= 0; loaded_only--)
        for (int major = newest; major >= OLDEST_CUPTI && !is_settled(); major--) {
            char file[32];
            snprintf(file, sizeof file, "libcupti.so.%d", major);
            (loaded_only ? try_loaded_library : try_libraries)(file, start_cupti);
        }
    if (start_status == CUPTI_HAS_A_SUBSCRIBER)
        journal_note_gap(GAP_OTHER_TOOL_FIRST, 0);
    else if (start_status > 0)
        journal_note_gap(GAP_CUPTI_REFUSED, start_status);
    else if (start_status < 0)
        journal_note_gap(GAP_NO_CUPTI, 0);
}
