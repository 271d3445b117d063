/* Which launches to capture. The program runs once, so this is decided as it goes: a kernel's first
 * launches, since there may be no others, and later those sizes that turn out to take the time. The
 * command chooses among them at the end. */
#include "recorder/injected/capturing.h"

#include "support/demangle.h"
#include "support/kernel_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum {
    FIRST_SIZES = 3, /* of a kernel; after these, only one that is twice as large */
    MOST_SIZES = 256,
    MOST_TRIES = 3,
    COLD_START_NS = 5000
};

/* Once capturing has held the program up for this long, only the leading kernels get more. */
static const int64_t ALLOWANCE_NS = INT64_C(20000000000);
static const double TYPICAL_WITHIN = 1.5;

typedef struct launch_size {
    struct launch_size *next;
    launch_shape shape;
    uint32_t smem;
    uint64_t issued, timed, nanoseconds, last_ns;
    uint32_t cache_config;
    char *paths[MOST_TRIES];
    unsigned tries;
    bool never_ends;
    bool changed;         /* memory, in the last capture */
    uint64_t captured_ns; /* of that */
} launch_size;

typedef struct kernel {
    char *symbol;
    struct kernel *next;
    launch_size *sizes;
    unsigned size_count, captured_sizes;
    uint64_t issued, nanoseconds;
    double most_threads; /* of its captures */
    bool wanted;
} kernel;

capture_functions copier;

static struct {
    pthread_mutex_t lock;  /* held from before a captured launch until after it */
    pthread_mutex_t tally; /* for the kernels, whose records come on any thread */
    const char *pattern;
    size_t wanted;
    bool has_functions;
    void *tree;
    kernel *kernels;
    int64_t spent_ns, began_ns;
    snapshot snapshot;
} capturer = {.lock = PTHREAD_MUTEX_INITIALIZER, .tally = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local launch_size *being_captured;

static int by_symbol(const void *left, const void *right)
{
    return strcmp(((const kernel *)left)->symbol, ((const kernel *)right)->symbol);
}

/* A library's kernel is not the user's to change. */
static bool is_wanted(const char *symbol)
{
    if (capturer.pattern)
        return symbol_matches(capturer.pattern, symbol);
    char *name = demangle(symbol);
    bool own = !occplan_library_of(name ? name : symbol);
    free(name);
    return own;
}

static kernel *kernel_for(const char *symbol)
{
    kernel **found = tfind(&(kernel){.symbol = (char *)symbol}, &capturer.tree, by_symbol);
    if (found)
        return *found;
    kernel *k = malloc(sizeof *k);
    if (!k)
        return NULL;
    *k = (kernel){strdup(symbol), capturer.kernels, .wanted = is_wanted(symbol)};
    if (k->symbol && tsearch(k, &capturer.tree, by_symbol))
        return capturer.kernels = k;
    free(k->symbol);
    free(k);
    return NULL;
}

/* NULL for a kernel that is not wanted. */
static launch_size *size_for(kernel *k, launch_shape shape, uint32_t smem)
{
    if (!k || !k->wanted)
        return NULL;
    launch_size *size = k->sizes;
    while (size && (memcmp(&size->shape, &shape, sizeof shape) != 0 || size->smem != smem))
        size = size->next;
    if (size || k->size_count == MOST_SIZES || !(size = malloc(sizeof *size)))
        return size;
    *size = (launch_size){k->sizes, shape, .smem = smem};
    k->size_count++;
    return k->sizes = size;
}

static void on_record(const kernel_record *record)
{
    pthread_mutex_lock(&capturer.tally);
    kernel *k = record->symbol ? kernel_for(record->symbol) : NULL;
    launch_size *size = size_for(k, record->shape, record->smem);
    if (k && k->wanted)
        k->nanoseconds += record->end - record->start;
    if (size) {
        size->nanoseconds += size->last_ns = record->end - record->start;
        size->timed++;
        size->cache_config = record->cache_config & 0xf;
    }
    pthread_mutex_unlock(&capturer.tally);
}

/* Whether it is the costliest size of one of the costliest kernels. */
static bool is_leading(const kernel *k, const launch_size *size)
{
    size_t ahead = 0;
    for (const kernel *other = capturer.kernels; other; other = other->next)
        ahead += other->nanoseconds > k->nanoseconds;
    for (const launch_size *other = k->sizes; other; other = other->next)
        if (other->nanoseconds > size->nanoseconds)
            return false;
    return ahead < capturer.wanted;
}

static bool has_good_capture(const launch_size *size)
{
    double mean = (double)size->nanoseconds / (double)(size->timed ? size->timed : 1);
    double captured = (double)size->captured_ns;
    return size->changed && captured * TYPICAL_WITHIN >= mean &&
           captured <= mean * TYPICAL_WITHIN + COLD_START_NS;
}

static double threads_of(const launch_size *size)
{
    double threads = 1;
    for (size_t axis = 0; axis < 3; axis++)
        threads *= (double)size->shape.grid[axis] * size->shape.threads[axis];
    return threads;
}

static bool is_power_of_two(uint64_t count)
{
    return (count & (count - 1)) == 0;
}

static bool is_worth_capturing(const kernel *k, const launch_size *size)
{
    if (size->issued == 1 && capturer.spent_ns < ALLOWANCE_NS &&
        (k->captured_sizes < FIRST_SIZES || threads_of(size) >= 2 * k->most_threads))
        return true;
    bool is_due = is_power_of_two(k->issued) || (size->issued > 1 && is_power_of_two(size->issued));
    /* The host runs ahead of the GPU, so the times are known only after a wait. */
    if (!is_due || size->never_ends || size->tries == MOST_TRIES || !capturer.has_functions ||
        wait_for_gpu() != CAPTURE_WHOLE)
        return false;
    collect_now();
    pthread_mutex_lock(&capturer.tally);
    bool worth = is_leading(k, size) && !has_good_capture(size) &&
                 (!size->tries || capturer.spent_ns < ALLOWANCE_NS);
    pthread_mutex_unlock(&capturer.tally);
    return worth;
}

/* False when there were none. */
static bool discard_lesser_captures(const launch_size *spared)
{
    bool any = false;
    pthread_mutex_lock(&capturer.tally);
    for (kernel *k = capturer.kernels; k; k = k->next)
        for (launch_size *size = k->sizes; size; size = size->next)
            while (size != spared && size->tries && size->captured_ns && !is_leading(k, size)) {
                snapshot_discard(size->paths[--size->tries]);
                size->changed = false;
                any = true;
            }
    pthread_mutex_unlock(&capturer.tally);
    return any;
}

static void end_capture(launch_size *size, capture_state state)
{
    const capture_header *header = &capturer.snapshot.header;
    size->changed = state == CAPTURE_WHOLE && header->changed;
    size->never_ends = state == CAPTURE_ENDLESS;
    size->captured_ns = header->nanoseconds;
    size->paths[size->tries++] = snapshot_close(&capturer.snapshot, state);
    capturer.spent_ns += now_ns() - capturer.began_ns;
}

static bool begin_capture(const live_launch *launch, const kernel *k, launch_size *size)
{
    snapshot *s = &capturer.snapshot;
    capture_state state = capturer.has_functions ? wait_for_gpu() : CAPTURE_OLD_DRIVER;
    capturer.began_ns = now_ns();
    collect_now();
    for (bool again = true; again;) {
        if (!snapshot_open(s, launch, k->symbol))
            return false;
        capture_state taken = state == CAPTURE_WHOLE ? snapshot_before(s, launch) : state;
        if (taken == CAPTURE_WHOLE)
            return true;
        if ((again = taken == CAPTURE_NO_ROOM && discard_lesser_captures(size)))
            snapshot_discard(snapshot_close(s, taken));
        else
            end_capture(size, taken);
    }
    return false;
}

static void before_launch(const live_launch *launch)
{
    const char *symbol = launch->symbol ? launch->symbol : driver_ask_symbol(launch->handle);
    const journal_request *request = &launch->entry.request;
    launch_shape shape;
    memcpy(shape.grid, request->grid, sizeof shape.grid);
    memcpy(shape.threads, request->threads, sizeof shape.threads);
    pthread_mutex_lock(&capturer.lock);
    pthread_mutex_lock(&capturer.tally);
    kernel *k = symbol && !is_any_capture_open() ? kernel_for(symbol) : NULL;
    launch_size *size = size_for(k, shape, request->smem);
    pthread_mutex_unlock(&capturer.tally);
    if (size) {
        k->issued++;
        size->issued++;
    }
    if (size && is_worth_capturing(k, size)) {
        k->captured_sizes += !size->tries;
        k->most_threads = threads_of(size) > k->most_threads ? threads_of(size) : k->most_threads;
        being_captured = begin_capture(launch, k, size) ? size : NULL;
    }
    if (!being_captured)
        pthread_mutex_unlock(&capturer.lock);
}

static void after_launch(const live_launch *launch, bool accepted)
{
    (void)launch;
    launch_size *size = being_captured;
    if (!size)
        return;
    capture_state state = accepted ? wait_for_gpu() : CAPTURE_GPU_ERROR;
    if (state == CAPTURE_WHOLE) {
        collect_now();
        pthread_mutex_lock(&capturer.tally);
        capturer.snapshot.header.nanoseconds = size->last_ns;
        capturer.snapshot.header.cache_config = size->cache_config;
        pthread_mutex_unlock(&capturer.tally);
        state = snapshot_after(&capturer.snapshot);
    }
    end_capture(size, state == CAPTURE_GPU_BUSY ? CAPTURE_ENDLESS : state);
    being_captured = NULL;
    pthread_mutex_unlock(&capturer.lock);
}

/* Waiting for the GPU would spoil the graph, so it starts after a capture that is under way. */
static void before_graph(void)
{
    pthread_mutex_lock(&capturer.lock);
    pthread_mutex_unlock(&capturer.lock);
}

void start_capturing(const char *pattern, size_t wanted)
{
    capturer.pattern = pattern;
    capturer.wanted = wanted;
    capturer.has_functions =
        load_functions(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), &copier,
                       (const char *[]){CAPTURE_FUNCTIONS(NAME_FUNCTION) NULL});
    start_timing((call_hooks){before_launch, after_launch, .before_graph = before_graph,
                              .on_record = on_record, .keeps_holdings = true});
}
