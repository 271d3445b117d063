// Kernels with every resource that the readers report. Run, it prints what CUDA says of each:
// "NAME REGS STATIC_SMEM MAX_THREADS CLUSTER_WIDTH".
#include <cstdio>

__device__ __noinline__ float helper(float *data, int count)
{
    float local[40];
    for (int i = 0; i < 40; i++)
        local[i] = data[i * count];
    return local[count % 40] + local[count / 40 % 40];
}

template <int WORDS> __device__ void stage(float *data)
{
    __shared__ float tile[WORDS];
    tile[threadIdx.x % WORDS] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[(threadIdx.x + 1) % WORDS];
}

extern "C" __global__ void plain(float *data)
{
    data[threadIdx.x] += 1;
}

__global__ void dynamic_only(float *data)
{
    extern __shared__ float buffer[];
    buffer[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = buffer[threadIdx.x ^ 1];
}

template <int WORDS> __global__ void tiled(float *data)
{
    stage<WORDS>(data);
}

__global__ void __launch_bounds__(192) bounded(float *data)
{
    stage<4>(data);
    asm volatile("bar.sync 5;");
}

__global__ void calling(float *data, int count)
{
    data[threadIdx.x] = helper(data, count);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_PAIRS __cluster_dims__(2, 1, 1)
#else
#define IN_PAIRS
#endif
__global__ void IN_PAIRS paired(float *data)
{
    stage<64>(data);
}

#define SHOW(kernel)                                                                               \
    if (cudaFuncGetAttributes(&a, kernel) != cudaSuccess)                                          \
        return 1;                                                                                  \
    std::printf("%s %d %zu %d %d\n", #kernel, a.numRegs, a.sharedSizeBytes, a.maxThreadsPerBlock,  \
                a.requiredClusterWidth)

int main()
{
    cudaFuncAttributes a;
    SHOW(plain);
    SHOW(dynamic_only);
    SHOW(tiled<292>);
    SHOW(tiled<12288>);
    SHOW(bounded);
    SHOW(calling);
    SHOW(paired);
}
