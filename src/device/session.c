/* Opening a device in a context of its own, and loading kernels into it. */
#include "device/session.h"

#include "device/experiments.h"

#include <string.h>

enum {
    MOST_LIBRARIES = 256,
    WAIT_SECONDS = 20
};

static occplan_status driver_status(const occplan_device *device, CUresult result, const char *what,
                                    occplan_error *error)
{
    if (result == CUDA_SUCCESS)
        return OCCPLAN_OK;
    const char *name = NULL;
    device->driver.get_error_name(result, &name);
    bool busy = result == CUDA_ERROR_DEVICE_UNAVAILABLE || result == CUDA_ERROR_OUT_OF_MEMORY;
    return FAIL(error, OCCPLAN_GPU_ERROR, "cannot %s: %s%s", what, name ? name : "unknown error",
                busy ? "; the GPU is busy with other work" : "");
}

static occplan_status find_driver_calls(driver_calls *driver, occplan_error *error)
{
    /* cuGetProcAddress gives each call as it was in the version asked for. */
    CUresult (*find)(const char *, void **, int, cuuint64_t, void *) = NULL;
    CUDA_TRY(cudaGetDriverEntryPointByVersion("cuGetProcAddress", (void **)&find, 12000,
                                              cudaEnableDefault, NULL));
    const struct {
        const char *name;
        int version;
        void *slot;
    } calls[] = {{"cuCtxCreate", 4000, &driver->create_context},
                 {"cuCtxDestroy", 4000, &driver->destroy_context},
                 {"cuCtxPushCurrent", 4000, &driver->push_context},
                 {"cuCtxPopCurrent", 4000, &driver->pop_context},
                 {"cuLibraryLoadData", 12000, &driver->load_library},
                 {"cuLibraryUnload", 12000, &driver->unload_library},
                 {"cuLibraryGetKernel", 12000, &driver->get_kernel},
                 {"cuGetErrorName", 6000, &driver->get_error_name}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        void *address = NULL;
        if (!find || find(calls[i].name, &address, calls[i].version, 0, NULL) || !address)
            return FAIL(error, OCCPLAN_NO_GPU, "the driver lacks %s; probes need one for CUDA 12",
                        calls[i].name);
        memcpy(calls[i].slot, &address, sizeof address);
    }
    return OCCPLAN_OK;
}

occplan_status occplan_device_enter(occplan_device *device, current_device **current,
                                    occplan_error *error)
{
    if (!device)
        return BAD_INPUT(error, "the device is NULL");
    TRY(driver_status(device, device->driver.push_context(device->context), "use the context",
                      error));
    *current = device;
    return OCCPLAN_OK;
}

void occplan_device_leave(current_device *device)
{
    CUcontext popped = NULL;
    device->driver.pop_context(&popped);
}

int occplan_driver_version(void)
{
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

static occplan_status allocate(occplan_device *device, occplan_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(device->streams); i++) {
        CUDA_TRY(cudaStreamCreateWithFlags(&device->streams[i], cudaStreamNonBlocking));
        CUDA_TRY(cudaMalloc((void **)&device->records[i],
                            DEVICE_MOST_BLOCKS * sizeof(occplan_block_record)));
    }
    int version = occplan_driver_version();
    g_snprintf(device->driver_version, sizeof device->driver_version, "%d.%d", version / 1000,
               version % 1000 / 10);
    return OCCPLAN_OK;
}

static occplan_status start(occplan_device *device, const occplan_catalog *catalog, uint32_t index,
                            occplan_error *error)
{
    TRY(occplan_describe_device(catalog, index, NULL, &device->gpu, error));
    TRY(find_driver_calls(&device->driver, error));
    TRY(driver_status(device, device->driver.create_context(&device->context, 0, (CUdevice)index),
                      "make a context", error));
    occplan_status allocated = allocate(device, error);
    occplan_device_leave(device);
    TRY(allocated);
    g_autofree char *groups = NULL;
    TRY(occplan_find_cluster_groups(device, &groups, error));
    if (!groups)
        return OCCPLAN_OK;
    g_clear_pointer(&device->gpu, occplan_gpu_free);
    return occplan_describe_device(catalog, index, groups, &device->gpu, error);
}

occplan_status occplan_device_open(const occplan_catalog *catalog, uint32_t index,
                                   occplan_device **device, occplan_error *error)
{
    if (!device)
        return BAD_INPUT(error, "the output is NULL");
    occplan_device *opened = g_new0(occplan_device, 1);
    opened->libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    occplan_status status = start(opened, catalog, index, error);
    if (status == OCCPLAN_OK)
        *device = opened;
    else
        occplan_device_close(opened);
    return status;
}

static gboolean unload(gpointer key, gpointer library, gpointer device)
{
    (void)key;
    ((occplan_device *)device)->driver.unload_library(library);
    return TRUE;
}

void occplan_device_close(occplan_device *device)
{
    if (!device)
        return;
    g_hash_table_foreach_remove(device->libraries, unload, device);
    g_hash_table_unref(device->libraries);
    /* The streams and the memory go with it. */
    if (device->context)
        device->driver.destroy_context(device->context);
    occplan_gpu_free(device->gpu);
    g_free(device);
}

const occplan_gpu *occplan_device_gpu(const occplan_device *device)
{
    return device ? device->gpu : NULL;
}

void occplan_device_trim_kernels(occplan_device *device)
{
    if (g_hash_table_size(device->libraries) >= MOST_LIBRARIES)
        g_hash_table_foreach_remove(device->libraries, unload, device);
}

occplan_status occplan_device_kernel(occplan_device *device, const char *key, const void *image,
                                     const char *name, const void **kernel, char **refusal,
                                     occplan_error *error)
{
    *kernel = NULL;
    CUlibrary library = g_hash_table_lookup(device->libraries, key);
    char log[512] = "";
    CUresult result = CUDA_SUCCESS;
    if (!library) {
        CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        void *values[] = {log, (void *)(sizeof log - 1)};
        result = device->driver.load_library(&library, image, options, values, 2, NULL, NULL, 0);
    }
    /* Loading is lazy: the compiler may run only now. */
    if (result == CUDA_SUCCESS)
        result = device->driver.get_kernel((CUkernel *)kernel, library, name);
    if (result == CUDA_SUCCESS)
        g_hash_table_insert(device->libraries, g_strdup(key), library);
    else if (library && !g_hash_table_contains(device->libraries, key))
        device->driver.unload_library(library);
    if (result == CUDA_ERROR_INVALID_PTX && refusal) {
        *kernel = NULL;
        *refusal =
            g_strdup_printf("the compiler refused the kernel: %.*s", (int)strcspn(log, "\n"), log);
        return OCCPLAN_OK;
    }
    return driver_status(device, result, "load the kernel", error);
}

occplan_status occplan_device_wait(occplan_device *device, occplan_error *error)
{
    gint64 began = g_get_monotonic_time();
    for (size_t i = 0; i < G_N_ELEMENTS(device->streams); i++) {
        cudaError_t status = cudaSuccess;
        while ((status = cudaStreamQuery(device->streams[i])) == cudaErrorNotReady) {
            gint64 waited = g_get_monotonic_time() - began;
            if (waited > (gint64)WAIT_SECONDS * G_USEC_PER_SEC)
                return FAIL(error, OCCPLAN_GPU_ERROR,
                            "the kernel did not finish in %d s; the GPU is busy with other work",
                            WAIT_SECONDS);
            if (waited > 20000)
                g_usleep(1000);
        }
        TRY(occplan_cuda_status(status, "the kernel", error));
    }
    return OCCPLAN_OK;
}
