// occplan at a C++ launch site, from a kernel pointer. Link occplan-device.
//
//     occplan::max_active_blocks(&blocks, kernel, threads, smem);
//     occplan::max_potential_block_size(&grid, &threads, kernel);
//
//     kernel<<<grid, threads, smem>>>(...);
//     occplan::check_launch(kernel, grid, threads, smem); // prints why, if it failed
//
// Every call is about the current device, and any thread may make it. It needs C++11 and CUDA 12.
#ifndef OCCPLAN_KERNEL_HPP
#define OCCPLAN_KERNEL_HPP

#include <cuda_runtime.h>
#include <occplan/device.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#define OCCPLAN_CUDA_TRY(call)                                                                     \
    do {                                                                                           \
        cudaError_t occplan_status_ = (call);                                                      \
        if (occplan_status_ != cudaSuccess)                                                        \
            return occplan_status_;                                                                \
    } while (0)

namespace occplan
{

// The current device, for the C calls. It is read once, and kept until the program ends. Where
// occplan cannot describe it, the result is cudaErrorNotSupported, and `error` says why.
inline cudaError_t current_gpu(const occplan_gpu **gpu, occplan_error *error = nullptr)
{
    struct Known {
        std::mutex lock;
        std::map<int, occplan_gpu *> gpus;
    };
    static Known *const known = new Known; // never freed, so that destructors may launch too
    int device = 0;
    OCCPLAN_CUDA_TRY(cudaGetDevice(&device));
    std::lock_guard<std::mutex> held(known->lock);
    occplan_gpu *&kept = known->gpus[device];
    if (!kept && occplan_device_query(nullptr, uint32_t(device), &kept, error) != OCCPLAN_OK)
        return cudaErrorNotSupported;
    *gpu = kept;
    return cudaSuccess;
}

namespace detail
{

// A kernel's carve-out hint is lifted for a moment, and other threads must not read it then.
inline std::mutex &hint_lock()
{
    static std::mutex *const lock = new std::mutex;
    return *lock;
}

inline occplan_residency residency_at(const occplan_gpu *gpu, occplan_launch launch, int threads)
{
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    launch.threads = {uint32_t(threads), 1, 1};
    occplan_compute_residency(gpu, &launch, &residency, nullptr);
    return residency;
}

// Barriers show in CUDA's count for the smallest block. A hint would hide them there.
inline cudaError_t count_barriers(const occplan_gpu *gpu, const void *kernel,
                                  occplan_launch *launch)
{
    const cudaFuncAttribute hint = cudaFuncAttributePreferredSharedMemoryCarveout;
    bool is_hinted = launch->carveout != OCCPLAN_NO_CARVEOUT;
    int blocks = 0;
    if (is_hinted)
        OCCPLAN_CUDA_TRY(cudaFuncSetAttribute(kernel, hint, OCCPLAN_NO_CARVEOUT));
    cudaError_t counted = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 1, 0);
    if (is_hinted)
        OCCPLAN_CUDA_TRY(cudaFuncSetAttribute(kernel, hint, launch->carveout));
    OCCPLAN_CUDA_TRY(counted);
    occplan_launch smallest = OCCPLAN_LAUNCH_INIT;
    smallest.regs = launch->regs;
    smallest.static_smem = launch->static_smem;
    smallest.threads = {1, 1, 1};
    int64_t barriers = -1;
    occplan_infer_barriers(gpu, &smallest, uint32_t(blocks), &barriers, nullptr);
    if (barriers > 0)
        launch->barriers = uint32_t(barriers);
    return cudaSuccess;
}

inline occplan_dim3 built_cluster(const cudaFuncAttributes &facts)
{
    return {uint32_t(facts.requiredClusterWidth), uint32_t(facts.requiredClusterHeight),
            uint32_t(facts.requiredClusterDepth)};
}

// Newer toolkits have modes for shared memory and cluster sizes, which go before the old opt-ins.
// The numbers are CUDA's, because older headers lack the names.
enum {
    ATTRIBUTE_CLUSTER_MODE = 17,
    ATTRIBUTE_SMEM_MODE = 18,
    MODE_PORTABLE = 1
};

// Those of a launch; 0 where it has none.
struct Modes {
    int smem, cluster;
};

template <typename Facts>
auto smem_mode(const Facts *facts) -> decltype(int(facts->sharedMemoryMode))
{
    return int(facts->sharedMemoryMode);
}

inline int smem_mode(const void * /*facts*/)
{
    return 0;
}

inline void apply_modes(const occplan_arch *arch, Modes modes, cudaFuncAttributes *facts)
{
    int smem = modes.smem ? modes.smem : smem_mode(facts);
    int portable = int(arch->smem_per_block) - int(facts->sharedSizeBytes);
    if (smem)
        facts->maxDynamicSharedSizeBytes = smem != MODE_PORTABLE ? INT_MAX
                                           : portable > 0        ? portable
                                                                 : 0;
    if (modes.cluster)
        facts->nonPortableClusterSizeAllowed = modes.cluster != MODE_PORTABLE;
}

inline cudaError_t read_kernel(const void *kernel, const occplan_gpu **gpu, occplan_launch *launch,
                               cudaFuncAttributes *facts, Modes modes = {0, 0})
{
    OCCPLAN_CUDA_TRY(current_gpu(gpu));
    std::lock_guard<std::mutex> held(hint_lock());
    OCCPLAN_CUDA_TRY(cudaFuncGetAttributes(facts, kernel));
    const occplan_arch *arch = occplan_gpu_describe(*gpu)->arch;
    apply_modes(arch, modes, facts);
    launch->regs = uint32_t(facts->numRegs);
    launch->static_smem = facts->sharedSizeBytes;
    launch->carveout = facts->preferredShmemCarveout;
    launch->spill_bytes = facts->localSizeBytes;
    launch->no_opt_in =
        facts->sharedSizeBytes + size_t(facts->maxDynamicSharedSizeBytes) <= arch->smem_per_block &&
        !facts->nonPortableClusterSizeAllowed;
    if (!launch->cluster.x)
        launch->cluster = built_cluster(*facts);
    if (facts->clusterSchedulingPolicyPreference == cudaClusterSchedulingPolicyLoadBalancing)
        launch->cluster_policy = OCCPLAN_CLUSTER_BALANCE;
    // CUDA has one figure for what registers and launch bounds allow.
    launch->launch_bounds = 0;
    if (uint32_t(facts->maxThreadsPerBlock) < residency_at(*gpu, *launch, 1).max_threads_per_block)
        launch->launch_bounds = uint32_t(facts->maxThreadsPerBlock);
    return arch->barriers_per_sm ? count_barriers(*gpu, kernel, launch) : cudaSuccess;
}

// A kernel on the current device, with so much dynamic shared memory and any block size.
struct Question {
    const occplan_gpu *gpu = nullptr;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    cudaFuncAttributes facts;

    cudaError_t read(const void *kernel, size_t dynamic_smem)
    {
        launch.smem = dynamic_smem;
        return read_kernel(kernel, &gpu, &launch, &facts);
    }

    occplan_residency at(int threads) const
    {
        return residency_at(gpu, launch, threads);
    }

    // CUDA's occupancy calls overlook a limit that was set below 48 KiB, but a launch does not.
    bool is_over_smem_limit() const
    {
        return launch.smem > uint64_t(facts.maxDynamicSharedSizeBytes);
    }
};

inline Modes read_config(const cudaLaunchConfig_t &config, occplan_launch *launch)
{
    Modes modes = {0, 0};
    launch->grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z};
    launch->threads = {config.blockDim.x, config.blockDim.y, config.blockDim.z};
    launch->smem = config.dynamicSmemBytes;
    for (unsigned i = 0; i < config.numAttrs; i++) {
        const cudaLaunchAttributeValue &value = config.attrs[i].val;
        switch (int(config.attrs[i].id)) {
        case cudaLaunchAttributeClusterDimension:
            launch->cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
            break;
        case cudaLaunchAttributeCooperative:
            launch->cooperative = value.cooperative != 0;
            break;
        case ATTRIBUTE_SMEM_MODE:
            std::memcpy(&modes.smem, &value, sizeof modes.smem);
            break;
        case ATTRIBUTE_CLUSTER_MODE:
            std::memcpy(&modes.cluster, &value, sizeof modes.cluster);
            break;
        default:
            break;
        }
    }
    return modes;
}

inline std::string in_words(const occplan_findings *findings)
{
    std::string text;
    for (size_t i = 0; const occplan_finding *finding = occplan_findings_at(findings, i); i++) {
        text += std::string("  ") + finding->message + '\n';
        if (finding->fix)
            text += std::string("    Fix: ") + finding->fix + '\n';
        if (finding->experiment)
            text += std::string("    Check: ") + finding->experiment + '\n';
    }
    return text;
}

} // namespace detail

// Sets the fields of `launch` that belong to the kernel: registers, static shared memory, barriers,
// launch bounds, carve-out hint, compiled cluster, and whether it has made an opt-in.
template <typename Kernel> cudaError_t fill_launch(occplan_launch *launch, Kernel *kernel)
{
    const occplan_gpu *gpu = nullptr;
    cudaFuncAttributes facts;
    return detail::read_kernel((const void *)kernel, &gpu, launch, &facts);
}

// In place of cudaOccupancyMaxActiveBlocksPerMultiprocessor: the blocks that an SM really holds.
// Keep CUDA's call for a cooperative launch, which CUDA holds to its own count.
template <typename Kernel>
cudaError_t max_active_blocks(int *blocks, Kernel *kernel, int threads, size_t dynamic_smem)
{
    const void *function = (const void *)kernel;
    detail::Question asked;
    OCCPLAN_CUDA_TRY(asked.read(function, dynamic_smem));
    std::lock_guard<std::mutex> held(detail::hint_lock());
    OCCPLAN_CUDA_TRY(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_smem));
    occplan_residency residency = asked.at(threads);
    // Where CUDA says other than it should, it knows of a limit that we cannot see.
    if (residency.api_blocks_per_sm == uint32_t(*blocks))
        *blocks = int(residency.blocks_per_sm);
    if (asked.is_over_smem_limit())
        *blocks = 0;
    return cudaSuccess;
}

// In place of cudaOccupancyMaxPotentialBlockSize: the block size with the most resident threads,
// and the grid that fills the GPU with it. Both are 0 when no block fits.
template <typename Kernel>
cudaError_t max_potential_block_size(int *min_grid, int *threads, Kernel *kernel,
                                     size_t dynamic_smem = 0, int most_threads = 0)
{
    const void *function = (const void *)kernel;
    detail::Question asked;
    OCCPLAN_CUDA_TRY(asked.read(function, dynamic_smem));
    std::lock_guard<std::mutex> held(detail::hint_lock());
    OCCPLAN_CUDA_TRY(cudaOccupancyMaxPotentialBlockSize(min_grid, threads, function, dynamic_smem,
                                                        most_threads));
    if (asked.is_over_smem_limit())
        *min_grid = *threads = 0;
    if (*threads == 0)
        return cudaSuccess;
    uint64_t sms = occplan_gpu_describe(asked.gpu)->sms;
    if (asked.at(*threads).api_blocks_per_sm * sms != uint64_t(*min_grid))
        return cudaSuccess; // a limit that we cannot see, again
    if (most_threads > 0 && most_threads < asked.facts.maxThreadsPerBlock)
        asked.launch.launch_bounds = uint32_t(most_threads);
    int64_t best = -1;
    occplan_best_block_size(asked.gpu, &asked.launch, &best, nullptr);
    *threads = best < 0 ? 0 : int(best);
    *min_grid = int(asked.at(*threads).concurrent_blocks);
    return cudaSuccess;
}

// Why a launch gave `status`, in lines of text; empty for cudaSuccess. It clears CUDA's last error.
template <typename Kernel>
std::string why_failed(cudaError_t status, Kernel *kernel, const cudaLaunchConfig_t &config)
{
    if (status == cudaSuccess)
        return "";
    const occplan_gpu *gpu = nullptr;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    occplan_failure failure = OCCPLAN_FAILURE_INIT;
    cudaFuncAttributes facts;
    detail::Modes modes = detail::read_config(config, &launch);
    failure.error = status;
    failure.grid = launch.grid;
    failure.threads = launch.threads;
    if (detail::read_kernel((const void *)kernel, &gpu, &launch, &facts, modes) == cudaSuccess) {
        failure.built_cluster = detail::built_cluster(facts);
        failure.max_threads = facts.maxThreadsPerBlock;
        failure.max_smem = facts.maxDynamicSharedSizeBytes;
        failure.large_clusters = facts.nonPortableClusterSizeAllowed;
    }
    cudaGetLastError();
    occplan_diagnosis *found = nullptr;
    occplan_error error;
    occplan_diagnose_failure(gpu, &launch, &failure, &found, &error);
    std::unique_ptr<occplan_diagnosis, void (*)(occplan_diagnosis *)> diagnosis(
        found, occplan_diagnosis_free);
    return std::string("The launch failed with ") + cudaGetErrorName(status) + " (" +
           cudaGetErrorString(status) + ").\n" +
           (found ? detail::in_words(found->findings) : std::string("  ") + error.message + '\n');
}

template <typename Kernel>
std::string why_failed(cudaError_t status, Kernel *kernel, dim3 grid, dim3 block,
                       size_t dynamic_smem = 0)
{
    cudaLaunchConfig_t config = {grid, block, dynamic_smem, nullptr, nullptr, 0};
    return why_failed(status, kernel, config);
}

// In place of cudaGetLastError after a launch. It also prints the cause of an error to stderr.
// The launch is given as for why_failed: a cudaLaunchConfig_t, or a grid, a block and bytes.
template <typename Kernel, typename... Launch>
cudaError_t check_launch(Kernel *kernel, const Launch &...launch)
{
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess)
        std::fputs(why_failed(status, kernel, launch...).c_str(), stderr);
    return status;
}

} // namespace occplan

#undef OCCPLAN_CUDA_TRY

#endif
