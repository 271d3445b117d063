// The kernels of `occplan pipes`: each unit alone, two interleaved in one warp, and two split by
// warp.
#include "pipes.h"
#include "units.cuh"

#include <occplan/tracer.cuh>
#include <type_traits>

namespace
{

struct Nothing {
    __device__ void issue(int)
    {
    }
    __device__ void keep(float *) const
    {
    }
};

template <typename First, int FIRSTS, typename Second, int SECONDS>
__device__ void run(const pipes_arguments &arguments, unsigned rounds)
{
    First first;
    Second second;
    uint64_t start = clock64();
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
        if constexpr (std::is_same_v<First, Wgmma>)
            first.begin_round();
#pragma unroll
        for (int group = 0; group < PIPES_GROUPS; group++) {
#pragma unroll
            for (int i = 0; i < FIRSTS; i++)
                first.issue((group * FIRSTS + i) % CHAINS);
#pragma unroll
            for (int i = 0; i < SECONDS; i++)
                second.issue((group * SECONDS + i) % CHAINS);
        }
        if constexpr (std::is_same_v<First, Wgmma>)
            first.end_round();
    }
    first.keep(arguments.sink);
    second.keep(arguments.sink);
#if __CUDA_ARCH__ >= 800
    constexpr uint32_t TENSOR_FMAS = 16 * 8 * 16;
#else
    constexpr uint32_t TENSOR_FMAS = 16 * 8 * 8;
#endif
    if (threadIdx.x % 32 == 0)
        arguments.records[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = {
            start, (uint64_t)clock64(), occplan::sm_id(), TENSOR_FMAS};
}

template <typename Unit> __device__ void alone(const pipes_arguments &arguments, unsigned rounds)
{
    run<Unit, PIPES_ALONE, Nothing, 0>(arguments, rounds);
}

} // namespace

#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)

#define ALONE(Unit)                                                                                \
    KERNEL(PIPES_THREADS, 2) alone_##Unit(pipes_arguments arguments)                               \
    {                                                                                              \
        alone<Unit>(arguments, arguments.first_rounds);                                            \
    }

#define INTERLEAVED(First, firsts, Second, seconds)                                                \
    KERNEL(PIPES_THREADS, 1)                                                                       \
    interleaved_##First##_##firsts##_##Second##_##seconds(pipes_arguments arguments)               \
    {                                                                                              \
        run<First, firsts, Second, seconds>(arguments, arguments.first_rounds);                    \
    }

// Warps go to the partitions in turn, so each partition gets four of either kind.
#define SPLIT(First, Second)                                                                       \
    KERNEL(2 * PIPES_THREADS, 1) split_##First##_##Second(pipes_arguments arguments)               \
    {                                                                                              \
        if (__shfl_sync(~0U, threadIdx.x, 0) < PIPES_THREADS)                                      \
            alone<First>(arguments, arguments.first_rounds);                                       \
        else                                                                                       \
            alone<Second>(arguments, arguments.second_rounds);                                     \
    }

ALONE(Tensor)
ALONE(Fp32)
ALONE(Fp16)
ALONE(Wgmma)
ALONE(Chain)
PIPES_MIXES(INTERLEAVED)
SPLIT(Tensor, Fp32)
SPLIT(Tensor, Fp16)
SPLIT(Fp32, Fp16)
SPLIT(Tensor, Chain)
SPLIT(Wgmma, Chain)
SPLIT(Wgmma, Fp32)
SPLIT(Wgmma, Fp16)
