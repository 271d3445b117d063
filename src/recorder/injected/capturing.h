/* Capturing launches for `occplan tune`. */
#ifndef OCCPLAN_RECORDER_INJECTED_CAPTURING_H
#define OCCPLAN_RECORDER_INJECTED_CAPTURING_H

#include "recorder/capture.h"
#include "recorder/injected/recorder.h"

/* The newest of these came with CUDA 12.5. */
#define CAPTURE_FUNCTIONS(F)                                                                       \
    F(cuCtxSetCurrent, void *)                                                                     \
    F(cuCtxGetLimit, size_t *, int)                                                                \
    F(cuFuncGetParamInfo, void *, size_t, size_t *, size_t *)                                      \
    F(cuKernelGetLibrary, void **, void *)                                                         \
    F(cuModuleGetGlobal_v2, uint64_t *, size_t *, void *, const char *)                            \
    F(cuPointerGetAttribute, void *, int, uint64_t)                                                \
    F(cuMemcpy, uint64_t, uint64_t, size_t)                                                        \
    F(cuMemcpyDtoH_v2, void *, uint64_t, size_t)

typedef struct {
    CAPTURE_FUNCTIONS(DECLARE_FUNCTION)
} capture_functions;
extern capture_functions copier;

/* holdings.c. Any thread may call these. */

typedef struct {
    uint64_t address, size;
    memory_kind kind;
} holding;

void note_holding(holding held);

/* Those that the program still has, by address. Free it. */
holding *list_holdings(size_t *count);

/* modules.c. Any thread may call these. */

typedef struct {
    const void *bytes;
    size_t size;
} code_image;

void note_code(void *handle, const void *image);
void note_code_file(void *handle, const char *path);

/* The first has the code of the second. */
void note_same_code(void *handle, void *owner);

/* What the program loaded the kernel from; empty when that was not seen. */
code_image code_of(void *handle);

void note_variables(code_image cubin);

/* Calls `take` for each variable of the kernel's module. */
void each_variable(void *handle, void (*take)(void *data, holding place, const char *name),
                   void *data);

/* waiting.c */

/* Waits until the current context is idle, for a limited time. Gives CAPTURE_WHOLE when it is. */
capture_state wait_for_gpu(void);

/* snapshot.c */

typedef struct {
    char *path;
    int file;
    uint64_t size;
    capture_header header;
    capture_region *regions;
    size_t region_count;
    char *piece;
} snapshot;

/* Makes the file. False when even that fails. */
bool snapshot_open(snapshot *s, const live_launch *launch, const char *symbol);

/* The GPU must be idle for both. */
capture_state snapshot_before(snapshot *s, const live_launch *launch);
capture_state snapshot_after(snapshot *s);

/* Of one that is not whole, only the reason stays. Gives the file's path, to be freed. */
char *snapshot_close(snapshot *s, capture_state state);

/* Removes the file, and frees the path. */
void snapshot_discard(char *path);

#endif
