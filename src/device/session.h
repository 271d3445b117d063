/* An open device, and the steps that every measurement shares. */
#ifndef OCCPLAN_DEVICE_SESSION_H
#define OCCPLAN_DEVICE_SESSION_H

#include "autoptr.h"
#include "trace/trace.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <occplan/device.h>

enum {
    DEVICE_MOST_BLOCKS = 1 << 18
};

/* What the runtime has no call for. Looked up at run time, so that nothing links to the driver. */
typedef struct {
    CUresult (*create_context)(CUcontext *, unsigned, CUdevice);
    CUresult (*destroy_context)(CUcontext);
    CUresult (*push_context)(CUcontext);
    CUresult (*pop_context)(CUcontext *);
    CUresult (*load_library)(CUlibrary *, const void *, CUjit_option *, void **, unsigned,
                             CUlibraryOption *, void **, unsigned);
    CUresult (*unload_library)(CUlibrary);
    CUresult (*get_kernel)(CUkernel *, CUlibrary, const char *);
    CUresult (*get_error_name)(CUresult, const char **);
} driver_calls;

struct occplan_device {
    driver_calls driver;
    CUcontext context;
    cudaStream_t streams[2];
    occplan_block_record *records[2]; /* on the device; one buffer for each stream */
    GHashTable *libraries;            /* CUlibrary by key */
    occplan_gpu *gpu;
    char driver_version[24];
};

occplan_status occplan_cuda_status(cudaError_t status, const char *call, occplan_error *error);
#define CUDA_TRY(call) TRY(occplan_cuda_status(call, #call, error))

/* A device whose context is current. Hold it in a g_autoptr, and the context goes with the scope.
 */
typedef occplan_device current_device;
occplan_status occplan_device_enter(occplan_device *device, current_device **current,
                                    occplan_error *error);
void occplan_device_leave(current_device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(current_device, occplan_device_leave)

/* A kernel from a PTX text or fatbin, which is loaded once for each `key`. When the compiler
 * refuses the image, `*kernel` is NULL and `*refusal` (free it with g_free) says why. */
occplan_status occplan_device_kernel(occplan_device *device, const char *key, const void *image,
                                     const char *name, const void **kernel, char **refusal,
                                     occplan_error *error);

/* Unloads every kernel once there are many. Call it only when none is in use. */
void occplan_device_trim_kernels(occplan_device *device);

/* Sets the kernel's attributes for the launch, or launches it. An error is CUDA's refusal. */
cudaError_t occplan_configure_kernel(const void *kernel, const occplan_launch *launch);
cudaError_t occplan_launch_kernel(const void *kernel, const occplan_launch *launch,
                                  cudaStream_t stream, void **arguments);

/* Fills in the runtime's own predictions. */
void occplan_ask_runtime(const void *kernel, const occplan_launch *launch, occplan_trace *draft);

/* Waits for both streams, but not for ever. */
occplan_status occplan_device_wait(occplan_device *device, occplan_error *error);

occplan_status occplan_clear_records(occplan_device *device, size_t stream, size_t count,
                                     occplan_error *error);

/* Free the result with g_free. Times are as the GPU gave them; 0 marks a block without a record. */
occplan_status occplan_fetch_records(occplan_device *device, size_t stream, size_t count,
                                     occplan_block_record **records, occplan_error *error);

/* Describes the device; `groups` is a JSON list of SM id lists, or NULL. */
occplan_status occplan_describe_device(const occplan_catalog *catalog, uint32_t index,
                                       const char *groups, occplan_gpu **gpu, occplan_error *error);

/* That list, found by launching clusters. NULL when they do not tell. Free it with g_free. */
occplan_status occplan_find_cluster_groups(occplan_device *device, char **groups,
                                           occplan_error *error);

#endif
