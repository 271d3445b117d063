// <occplan/kernel.hpp> on a mock CUDA runtime, whose occupancy figures come from NVIDIA's header.
// Each line of input is a kernel and a launch, and each line of output is what the header says.
#include <occplan/kernel.hpp>

#include <cuda_occupancy.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace
{

struct Kernel {
    cudaFuncAttributes attributes;
    int barriers;
    int hidden_limit; // on blocks, for a cause that no attribute shows
};

const occplan_gpu_info *mock_gpu;
cudaError_t last_error;

Kernel &kernel_at(const void *address)
{
    return *static_cast<Kernel *>(const_cast<void *>(address));
}

} // namespace

occplan_status occplan_device_query(const occplan_catalog *catalog, uint32_t /*index*/,
                                    occplan_gpu **gpu, occplan_error *error)
{
    occplan_status status = occplan_gpu_find(catalog, "h100", gpu, error);
    mock_gpu = occplan_gpu_describe(*gpu);
    return status;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int /*device*/)
{
    *value = attr == cudaDevAttrMaxThreadsPerMultiProcessor
                 ? int(mock_gpu->arch->max_threads_per_sm)
             : attr == cudaDevAttrMaxThreadsPerBlock ? 1024
             : attr == cudaDevAttrWarpSize           ? 32
                                                     : int(mock_gpu->sms);
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, const void *func)
{
    *attr = kernel_at(func).attributes;
    return attr->numRegs ? cudaSuccess : last_error = cudaErrorNoKernelImageForDevice;
}

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute /*attr*/, int value)
{
    kernel_at(func).attributes.preferredShmemCarveout = value;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned /*flags*/)
{
    const Kernel &kernel = kernel_at(func);
    const occplan_arch *arch = mock_gpu->arch;
    cudaOccDeviceProp device;
    device.computeMajor = int(arch->major);
    device.computeMinor = int(arch->minor);
    device.maxThreadsPerBlock = int(arch->max_threads_per_block);
    device.maxThreadsPerMultiprocessor = int(arch->max_threads_per_sm);
    device.regsPerBlock = device.regsPerMultiprocessor = int(arch->regs_per_sm);
    device.warpSize = 32;
    device.numSms = 1;
    device.sharedMemPerBlock = arch->smem_per_block;
    device.sharedMemPerMultiprocessor = arch->smem_per_sm;
    device.sharedMemPerBlockOptin = arch->smem_per_block_optin;
    device.reservedSharedMemPerBlock = arch->smem_reserved;
    cudaOccFuncAttributes function(kernel.attributes);
    // As the driver was seen to do, overlook a limit below the default.
    function.maxDynamicSharedSizeBytes = std::max(
        function.maxDynamicSharedSizeBytes,
        arch->smem_per_block - std::min<size_t>(arch->smem_per_block, function.sharedSizeBytes));
#if CUDART_VERSION >= 13050
    // The header does not know of the mode, which driver_types.h describes.
    if (kernel.attributes.sharedMemoryMode == cudaSharedMemoryModeAllowNonPortable)
        function.maxDynamicSharedSizeBytes = arch->smem_per_block_optin - function.sharedSizeBytes;
#endif
    function.numBlockBarriers = kernel.barriers;
    cudaOccDeviceState state;
    state.carveoutConfig = kernel.attributes.preferredShmemCarveout;
    cudaOccResult result = {};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, blockSize,
                                            dynamicSMemSize);
    *numBlocks = std::min(result.activeBlocksPerMultiprocessor, kernel.hidden_limit);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize,
                                                                  dynamicSMemSize, 0U);
}

cudaError_t cudaGetLastError()
{
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorName(cudaError_t /*error*/)
{
    return "its name";
}

const char *cudaGetErrorString(cudaError_t /*error*/)
{
    return "its text";
}

int main()
{
    Kernel kernel = {};
    cudaFuncAttributes &a = kernel.attributes;
    int grid = 0;
    int threads = 0;
    int error = 0;
    int smem_mode = 0;
    size_t smem = 0;
    while (std::cin >> a.numRegs >> a.sharedSizeBytes >> a.maxDynamicSharedSizeBytes >>
           a.preferredShmemCarveout >> a.maxThreadsPerBlock >> a.requiredClusterWidth >>
           kernel.barriers >> kernel.hidden_limit >> grid >> threads >> smem >> error >>
           smem_mode) {
#if CUDART_VERSION >= 13050
        a.sharedMemoryMode = cudaSharedMemoryMode(smem_mode);
#endif
        a.requiredClusterHeight = a.requiredClusterDepth = a.requiredClusterWidth != 0;
        a.nonPortableClusterSizeAllowed = a.requiredClusterWidth > 8;
        int blocks = -1;
        int best_grid = -1;
        int best = -1;
        occplan::max_active_blocks(&blocks, &kernel, threads, smem);
        occplan::max_potential_block_size(&best_grid, &best, &kernel, smem, threads);
        last_error = cudaError_t(error);
        int returned = occplan::check_launch(&kernel, grid, threads, smem);
        std::cout << blocks << ' ' << best_grid << ' ' << best << ' ' << a.preferredShmemCarveout
                  << ' ' << returned << ' ' << last_error << '\n';
    }
}
