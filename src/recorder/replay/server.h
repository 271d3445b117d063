/* Inside the process that replays. It has one job, and ends at the first error. */
#ifndef OCCPLAN_RECORDER_REPLAY_SERVER_H
#define OCCPLAN_RECORDER_REPLAY_SERVER_H

#include "recorder/replay/replay.h"

/* session.c */

#define REPLAY_FUNCTIONS(F)                                                                        \
    F(cuInit, unsigned)                                                                            \
    F(cuGetErrorString, int, const char **)                                                        \
    F(cuDeviceGetCount, int *)                                                                     \
    F(cuDeviceGetUuid_v2, uint8_t *, int)                                                          \
    F(cuDeviceGetAttribute, int *, int, int)                                                       \
    F(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    F(cuCtxSetCurrent, void *)                                                                     \
    F(cuCtxSetLimit, int, size_t)                                                                  \
    F(cuCtxSynchronize, void)                                                                      \
    F(cuMemAddressReserve, uint64_t *, size_t, size_t, uint64_t, uint64_t)                         \
    F(cuMemCreate, uint64_t *, size_t, const memory_properties *, uint64_t)                        \
    F(cuMemMap, uint64_t, size_t, size_t, uint64_t, uint64_t)                                      \
    F(cuMemSetAccess, uint64_t, size_t, const memory_access *, size_t)                             \
    F(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    F(cuMemAlloc_v2, uint64_t *, size_t)                                                           \
    F(cuMemAllocHost_v2, uint64_t *, size_t)                                                       \
    F(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                             \
    F(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                   \
    F(cuMemcpyAsync, uint64_t, uint64_t, size_t, void *)                                           \
    F(cuMemsetD32_v2, uint64_t, unsigned, size_t)                                                  \
    F(cuModuleLoadData, void **, const void *)                                                     \
    F(cuModuleGetFunction, void **, void *, const char *)                                          \
    F(cuModuleGetGlobal_v2, uint64_t *, size_t *, void *, const char *)                            \
    F(cuFuncGetParamInfo, void *, size_t, size_t *, size_t *)                                      \
    F(cuFuncSetAttribute, void *, int, int)                                                        \
    F(cuLaunchKernelEx, const driver_config *, void *, void **, void **)                           \
    F(cuEventCreate, void **, unsigned)                                                            \
    F(cuEventRecord, void *, void *)                                                               \
    F(cuEventElapsedTime, float *, void *, void *)

typedef struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
    REPLAY_FUNCTIONS(DECLARE)
#undef DECLARE
    int device;
} cuda_session;
extern cuda_session cuda;

void open_session(const capture_header *header);
void send_reply(const replay_reply *reply);
G_GNUC_NORETURN void give_up(replay_ending ending, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* From now on, an error of the driver's ends the process in this way. */
void blame_errors_on(replay_ending ending);
void must(int status);

/* On the GPU, or on the host once that is full. */
uint64_t allocate_scratch(size_t size);

/* The first byte that differs, and one past the last; or 0 for that. */
typedef struct {
    uint64_t from, to;
} difference;

/* These only queue their work. `result` is the address of a difference. */
void compare_on_gpu(uint64_t left, uint64_t right, uint64_t size, uint64_t result);
void pause_gpu(uint64_t nanoseconds);
void flush_cache(void);

/* placing.c */

typedef struct {
    uint64_t address, size;
    bool on_host;
} extent;

static inline const capture_region *regions_of(const capture *c, size_t *count)
{
    *count = c->header.regions.size / sizeof(capture_region);
    return capture_at(c, c->header.regions);
}

/* Puts all but the variables where the program had them. Gives the whole pages, as extents. */
GArray *place_memory(const capture *c);

/* memory.c */

/* Keeps a copy of all memory as it is before the launch. */
void open_memory(const capture *c);

/* Makes this module's variables the current ones. The first time, they get their values. */
void use_variables_of(void *module, bool is_new);

/* An address in one of the program's variables becomes that in the current ones. */
uint64_t relocated(uint64_t address);

/* After the original's first launch: takes the memory as the result that all others must give. */
void expect_memory(replay_reply *reply);
void match_memory(size_t float_bytes, replay_reply *reply);

/* Queues the copies that undo a launch. */
void restore_memory(void);

#endif
