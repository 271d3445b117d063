/* The driver's figures for a device, as a catalog entry. */
#include "device/session.h"

#include "catalog/catalog.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>

occplan_status occplan_cuda_status(cudaError_t status, const char *call, occplan_error *error)
{
    if (status == cudaSuccess)
        return OCCPLAN_OK;
    cudaGetLastError();
    return FAIL(error, OCCPLAN_GPU_ERROR, "%.*s failed: %s (%s)", (int)strcspn(call, "("), call,
                cudaGetErrorString(status), cudaGetErrorName(status));
}

static occplan_status check_present(uint32_t index, occplan_error *error)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) {
        cudaGetLastError();
        int driver = 0;
        cudaDriverGetVersion(&driver);
        if (driver == 0)
            return FAIL(error, OCCPLAN_NO_GPU, "no GPU: the NVIDIA driver is not installed");
        return FAIL(error, OCCPLAN_NO_GPU, "no GPU: %s (driver for CUDA %d.%d, built with %d.%d)",
                    cudaGetErrorString(status), driver / 1000, driver % 1000 / 10,
                    CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    }
    if (index >= (uint32_t)count)
        return FAIL(error, OCCPLAN_NO_GPU, "no GPU %u: this machine has %d", index, count);
    return OCCPLAN_OK;
}

/* 0 when the driver does not know. */
static int attribute(enum cudaDeviceAttr which, uint32_t index)
{
    int value = 0;
    if (cudaDeviceGetAttribute(&value, which, (int)index) != cudaSuccess)
        cudaGetLastError();
    return value;
}

static json_t *arch_entry(const struct cudaDeviceProp *p, const char *capability)
{
    return json_pack("{s:s, s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:b}",
                     "compute_capability", capability, "like", "nearest", "max_threads_per_block",
                     p->maxThreadsPerBlock, "max_threads_per_sm", p->maxThreadsPerMultiProcessor,
                     "max_blocks_per_sm", p->maxBlocksPerMultiProcessor, "regs_per_sm",
                     p->regsPerMultiprocessor, "regs_per_block", p->regsPerBlock, "smem_per_sm",
                     (int)p->sharedMemPerMultiprocessor, "smem_per_block",
                     (int)p->sharedMemPerBlock, "smem_per_block_optin",
                     (int)MAX(p->sharedMemPerBlockOptin, p->sharedMemPerBlock), "smem_reserved",
                     (int)p->reservedSharedMemPerBlock, "cooperative_launch", p->cooperativeLaunch);
}

occplan_status occplan_describe_device(const occplan_catalog *catalog, uint32_t index,
                                       const char *groups, occplan_gpu **gpu, occplan_error *error)
{
    TRY(check_present(index, error));
    struct cudaDeviceProp p;
    CUDA_TRY(cudaGetDeviceProperties(&p, (int)index));
    g_autofree char *capability = g_strdup_printf("%d.%d", p.major, p.minor);
    double bytes_per_second =
        2e3 * attribute(cudaDevAttrMemoryClockRate, index) * p.memoryBusWidth / 8;
    json_t *entry =
        json_pack("{s:o, s:s, s:i, s:i, s:i, s:i}", "name", occplan_json_string(p.name),
                  "compute_capability", capability, "sms", p.multiProcessorCount, "clock_mhz",
                  attribute(cudaDevAttrClockRate, index) / 1000, "memory_bandwidth_gbs",
                  (int)(bytes_per_second / 1e9), "l2_bytes", p.l2CacheSize);
    if (groups)
        json_object_set_new(entry, "cluster_groups", json_loads(groups, 0, NULL));
    g_autoptr(json_t) root =
        json_pack("{s:[o], s:[o]}", "architectures", arch_entry(&p, capability), "gpus", entry);
    char *text = json_dumps(root, 0);
    occplan_status status = occplan_gpu_parse(catalog, text, strlen(text), p.name, gpu, error);
    free(text);
    int driver = 0;
    if (status == OCCPLAN_OK && cudaDriverGetVersion(&driver) == cudaSuccess)
        occplan_gpu_set_driver(*gpu, (uint32_t)(driver / 1000 * 10 + driver % 100 / 10));
    return status;
}

occplan_status occplan_device_query(const occplan_catalog *catalog, uint32_t index,
                                    occplan_gpu **gpu, occplan_error *error)
{
    return occplan_describe_device(catalog, index, NULL, gpu, error);
}
