/* Making an occplan_launch for real, and fetching its blocks' records. */
#include "device/session.h"

static uint64_t dynamic_bytes(const occplan_launch *launch)
{
    uint64_t threads = MIN(occplan_dim3_count(launch->threads), UINT32_MAX);
    uint64_t bytes =
        MIN(launch->smem, INT32_MAX) + MIN(launch->smem_per_thread, INT32_MAX) * threads;
    /* CUDA keeps only 32 bits, and a size that wrapped could fit. */
    return MIN(bytes, 1 << 30);
}

static cudaError_t forgetting(cudaError_t status)
{
    if (status != cudaSuccess)
        cudaGetLastError();
    return status;
}

cudaError_t occplan_configure_kernel(const void *kernel, const occplan_launch *launch)
{
    struct cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
    if (status != cudaSuccess)
        return forgetting(status);
    /* Kernels are reused, so the default is put back too. */
    int without_opt_in = 48 * 1024 - (int)attributes.sharedSizeBytes;
    int wanted = (int)dynamic_bytes(launch);
    status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  launch->no_opt_in ? without_opt_in : MAX(wanted, without_opt_in));
    if (status == cudaSuccess)
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                      launch->carveout);
    if (status == cudaSuccess && occplan_dim3_count(launch->cluster) > 1)
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed,
                                      !launch->no_opt_in);
    return forgetting(status);
}

static dim3 as_dim3(occplan_dim3 dim)
{
    return (dim3){dim.x, MAX(dim.y, 1), MAX(dim.z, 1)};
}

static cudaLaunchConfig_t configuration(const occplan_launch *launch, cudaStream_t stream,
                                        cudaLaunchAttribute attributes[3])
{
    cudaLaunchConfig_t config = {.gridDim = as_dim3(launch->grid),
                                 .blockDim = as_dim3(launch->threads),
                                 .dynamicSmemBytes = dynamic_bytes(launch),
                                 .stream = stream,
                                 .attrs = attributes};
    if (launch->cluster.x) {
        dim3 cluster = as_dim3(launch->cluster);
        attributes[config.numAttrs++] =
            (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                                  .val.clusterDim = {cluster.x, cluster.y, cluster.z}};
        attributes[config.numAttrs++] =
            (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterSchedulingPolicyPreference,
                                  .val.clusterSchedulingPolicyPreference =
                                      launch->cluster_policy == OCCPLAN_CLUSTER_BALANCE
                                          ? cudaClusterSchedulingPolicyLoadBalancing
                                          : cudaClusterSchedulingPolicyDefault};
    }
    if (launch->cooperative)
        attributes[config.numAttrs++] =
            (cudaLaunchAttribute){.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    return config;
}

cudaError_t occplan_launch_kernel(const void *kernel, const occplan_launch *launch,
                                  cudaStream_t stream, void **arguments)
{
    cudaLaunchAttribute attributes[3];
    cudaLaunchConfig_t config = configuration(launch, stream, attributes);
    return forgetting(cudaLaunchKernelExC(&config, kernel, arguments));
}

void occplan_ask_runtime(const void *kernel, const occplan_launch *launch, occplan_trace *draft)
{
    int count = 0;
    int threads = (int)MIN(occplan_dim3_count(launch->threads), INT32_MAX);
    if (forgetting(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &count, kernel, threads, dynamic_bytes(launch))) == cudaSuccess)
        draft->api_blocks_per_sm = count;
    cudaLaunchAttribute attributes[3];
    cudaLaunchConfig_t config = configuration(launch, NULL, attributes);
    if (launch->cluster.x &&
        forgetting(cudaOccupancyMaxActiveClusters(&count, kernel, &config)) == cudaSuccess)
        draft->api_clusters = count;
}

occplan_status occplan_clear_records(occplan_device *device, size_t stream, size_t count,
                                     occplan_error *error)
{
    CUDA_TRY(cudaMemsetAsync(device->records[stream], 0, count * sizeof(occplan_block_record),
                             device->streams[stream]));
    return occplan_device_wait(device, error);
}

occplan_status occplan_fetch_records(occplan_device *device, size_t stream, size_t count,
                                     occplan_block_record **records, occplan_error *error)
{
    TRY(occplan_device_wait(device, error));
    g_autofree occplan_block_record *copy = g_new(occplan_block_record, count);
    CUDA_TRY(
        cudaMemcpy(copy, device->records[stream], count * sizeof *copy, cudaMemcpyDeviceToHost));
    *records = g_steal_pointer(&copy);
    return OCCPLAN_OK;
}
