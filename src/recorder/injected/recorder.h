/* The library that the CUDA driver loads into a recorded program. It is a guest there: it needs
 * only libc, prints nothing, and leaves the program's signals alone. */
#ifndef OCCPLAN_RECORDER_INJECTED_RECORDER_H
#define OCCPLAN_RECORDER_INJECTED_RECORDER_H

#include "recorder/injected/nvidia.h"
#include "recorder/journal.h"

#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* journal.c. Any thread may call these. */

bool journal_open(void);

/* Whether `ulimit -f` allows a file of this size. A larger one would kill the program. */
bool may_write(uint64_t size);

/* False in a forked child, which must leave its parent's journal alone. */
bool journal_is_ours(void);
journal_header *journal_top(void);
const char *journal_name(void);
void journal_note_gap(run_gap gap, int error);
void journal_clear_gap(run_gap gap);

/* Its offset; 0 for NULL, or when there is no room. */
uint32_t journal_text(const char *text);

/* The entry that equals a draft, which is added if it is new; NULL when there is no room. Issued
 * launches are told apart by their request alone. `is_new` may be NULL. */
journal_entry *journal_find(journal_entry draft, bool *is_new);

#define JOURNAL_ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)

/* A launch of which nothing is known yet. */
journal_entry blank_entry(entry_kind kind);

/* events.c. Any thread may call these. */

void add_event(journal_event event);
void send_events(void);

/* libraries.c */

/* Offers `start` each copy of an NVIDIA library in turn, the likeliest first, until it says true.
 */
void try_libraries(const char *file, bool (*start)(void *library));

/* Offers it only a copy that the program has loaded. */
void try_loaded_library(const char *file, bool (*start)(void *library));

/* The path of a file in the run's folder. Free it. */
char *run_file(const char *name);

/* A table of functions is a list of F(name, parameters...), which all return an int. */
#define DECLARE_FUNCTION(name, ...) int (*name)(__VA_ARGS__);
#define NAME_FUNCTION(name, ...) #name,

/* Fills such a table. False when any is missing, which stays NULL. */
bool load_functions(void *library, void *table, const char *const *names);

/* imports.c. Calls a function when the program is about to use CUPTI itself. `cupti` is the copy
 * that is in use, or NULL. */
void watch_for_other_profiler(void *cupti, void (*before_it_starts)(void));

/* driver.c */

#define DRIVER_FUNCTIONS(F)                                                                        \
    F(cuDriverGetVersion, int *)                                                                   \
    F(cuDeviceGetCount, int *)                                                                     \
    F(cuDeviceGetName, char *, int, int)                                                           \
    F(cuDeviceGetUuid_v2, uint8_t *, int)                                                          \
    F(cuDeviceGetAttribute, int *, int, int)                                                       \
    F(cuCtxGetDevice, int *)                                                                       \
    F(cuCtxGetCurrent, void **)                                                                    \
    F(cuFuncGetModule, void **, void *)                                                            \
    F(cuCtxSynchronize, void)                                                                      \
    F(cuStreamIsCapturing, void *, int *)                                                          \
    F(cuFuncGetAttribute, int *, int, void *)                                                      \
    F(cuKernelGetFunction, void **, void *)                                                        \
    F(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, void *, int, size_t)                     \
    F(cuEventCreate, void **, unsigned)                                                            \
    F(cuEventRecord, void *, void *)                                                               \
    F(cuEventSynchronize, void *)                                                                  \
    F(cuEventElapsedTime, float *, void *, void *)                                                 \
    F(cuEventDestroy_v2, void *)

typedef struct {
    DRIVER_FUNCTIONS(DECLARE_FUNCTION)
} driver_functions;
extern driver_functions driver;

bool driver_load(void);
void driver_describe_devices(void);

/* A handle may be a CUfunction or a CUkernel. */
void *driver_function_of(void *handle);
void driver_ask_facts(void *handle, journal_facts *facts);
const char *driver_ask_symbol(void *handle);
int driver_ask_module(void *handle, void **module);

/* calls.c */

/* A launch through the driver, outside any graph. */
typedef struct {
    journal_entry entry;
    const char *symbol;
    void *handle, *stream;
    void **arguments, **extra;
} live_launch;

/* What CUPTI or the tracer does around the program's calls. Any may be NULL. */
typedef struct {
    void (*before_launch)(const live_launch *launch);
    void (*after_launch)(const live_launch *launch, bool accepted);
    void (*after_wait)(void);
    void (*before_graph)(void);
    void (*on_record)(const kernel_record *record);
    bool keeps_holdings; /* the program's memory and code */
    /* For a launch with a config, the Compute Sanitizer's symbol points at other memory. */
    bool misnames_configured;
} call_hooks;

/* `enable` is cuptiEnableCallback or sanitizerEnableCallback. */
void watch_calls(int (*enable)(uint32_t, void *, uint32_t, uint32_t), void *subscriber,
                 const call_hooks *wanted);
void on_call(void *user, uint32_t domain, uint32_t id, const void *data);

/* Whether any thread is capturing a graph, which waiting for the GPU would spoil. */
bool is_any_capture_open(void);

/* Its calls to the driver are ours, and not the program's. */
void unwatch_this_thread(void);

bool is_programs_call(void);

/* call_times.c */

/* CUPTI's. */
typedef struct {
    void *subscriber;
    int (*enable)(uint32_t, void *, uint32_t, uint32_t);
    int (*name_of)(uint32_t, uint32_t, const char **);
    int (*read_clock)(uint64_t *);
} call_timer;

void time_calls(call_timer timer);

/* As on_call, which it calls. */
void on_timed_call(void *user, uint32_t domain, uint32_t id, const void *data);

/* timing.c */

int64_t now_ns(void);

/* Takes the records of the launches that have ended. False once timing has stopped. */
bool collect_now(void);

/* start.c */

bool symbol_matches(const char *pattern, const char *symbol);

/* One on which the program's signals never land. */
bool start_quiet_thread(void *(*work)(void *), void *data);

/* CUDA serves one tool at a time, so a process starts just one of these. Capturing also times. */
void start_timing(call_hooks wanted);
void start_tracing(const char *pattern);
void start_capturing(const char *pattern, size_t wanted);

#endif
