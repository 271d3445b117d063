// <occplan/kernel.hpp> beside CUDA's own calls and beside the blocks that really run at once.
#include "staging.cuh"

#include <occplan/kernel.hpp>

#include <random>

__device__ int resident[1024], most_resident;

static __device__ __forceinline__ void count_block()
{
    if (threadIdx.x == 0) {
        atomicMax(&most_resident, atomicAdd(&resident[occplan::sm_id()], 1) + 1);
        stay(150000);
        atomicSub(&resident[occplan::sm_id()], 1);
    }
    __syncthreads();
}

template <int floats, int fixed, int barrier> __device__ __forceinline__ void work(float *x)
{
    __shared__ float tile[fixed + 1];
    float v[floats];
#pragma unroll
    for (int i = 0; i < floats; i++)
        v[i] = ((volatile float *)x)[i];
    if (fixed)
        tile[threadIdx.x % (fixed + 1)] = v[0];
    count_block();
    asm volatile("bar.sync %0;" ::"n"(barrier));
#pragma unroll
    for (int i = 0; i < floats; i++)
        ((volatile float *)x)[i] = v[i] * (fixed ? tile[i % (fixed + 1)] : 1);
}

template <int floats, int fixed = 0, int barrier = 0> __global__ void plain(float *x)
{
    work<floats, fixed, barrier>(x);
}

__global__ void __launch_bounds__(192) bounded(float *x)
{
    work<4, 0, 0>(x);
}

__global__ void __cluster_dims__(2) paired(float *x)
{
    work<4, 0, 0>(x);
}

__global__ void faulty(float *)
{
    *(volatile int *)8 = 1;
}

using Kernel = void (*)(float *);
static float *memory;

static int measure(Kernel kernel, int threads, int smem)
{
    int most = 0;
    CHECK(cudaMemcpyToSymbol(most_resident, &most, sizeof most));
    kernel<<<34 * 132, threads, smem>>>(memory);
    if (cudaGetLastError() != cudaSuccess)
        return 0;
    CHECK(cudaMemcpyFromSymbol(&most, most_resident, sizeof most));
    return most;
}

static void compare_counts()
{
    const Kernel kernels[] = {plain<1>,        plain<40>,      plain<100>,
                              plain<4, 3000>,  plain<1, 0, 3>, plain<1, 0, 7>,
                              plain<1, 0, 15>, bounded,        paired};
    std::mt19937 random(1);
    std::puts("kernel,threads,smem,hint,hint_after,cuda,ours,measured,"
              "cuda_size,cuda_size_measured,size,size_measured,grid");
    for (int i = 0; i < 1800; i++) {
        Kernel kernel = kernels[i % 9];
        int threads = 1 + random() % 1024 / (1 << random() % 5);
        int smem = random() % 4 ? random() % 80000 / (1 << random() % 8) : 0;
        int hint = random() % 2 ? -1 : int(random() % 101 / (1 + random() % 4));
        int allowed = random() % 4 ? 200000 : 30000;
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, allowed));
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, hint));
        int cuda, ours, cuda_size, size, grid;
        cudaFuncAttributes after;
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&cuda, kernel, threads, smem));
        CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &cuda_size, kernel, smem, i % 2 * threads));
        CHECK(occplan::max_active_blocks(&ours, kernel, threads, smem));
        CHECK(occplan::max_potential_block_size(&grid, &size, kernel, smem, i % 2 * threads));
        CHECK(cudaFuncGetAttributes(&after, kernel));
        std::printf("%d,%d,%d,%d,%d,%d,%d,%d,%d,%d,%d,%d,%d\n", i % 9, threads, smem, hint,
                    after.preferredShmemCarveout, cuda, ours, measure(kernel, threads, smem),
                    cuda_size, measure(kernel, cuda_size, smem), size, measure(kernel, size, smem),
                    grid);
    }
}

static void attempt(Kernel kernel, dim3 grid, dim3 block, size_t smem = 0)
{
    kernel<<<grid, block, smem>>>(memory);
    occplan::check_launch(kernel, grid, block, smem);
}

static void attempt_cluster(Kernel kernel, unsigned grid, unsigned size)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    cudaLaunchConfig_t config = {grid, 128, 0, 0, &cluster, 1};
    cudaLaunchKernelEx(&config, kernel, memory);
    occplan::check_launch(kernel, config);
}

static void get_refused()
{
    void *arguments[] = {&memory};
    attempt(plain<1>, 1, 256);
    attempt(plain<1>, 1, 2048);
    attempt(plain<1>, 1, dim3(256, 0, 0));
    attempt(plain<1>, dim3(1, 70000), 32);
    attempt(plain<100>, 1, 1024);
    attempt(bounded, 1, 256);
    attempt(plain<4, 3000>, 1, 256, 40000);
    attempt(plain<1>, 1, 256, 300000);
    attempt(paired, 3, 32);
    attempt_cluster(paired, 8, 4);
    attempt_cluster(plain<1>, 16, 16);
    cudaLaunchCooperativeKernel((void *)plain<1>, 100000, 256, arguments);
    occplan::check_launch(plain<1>, 100000, 256);
    attempt(faulty, 1, 1);
    cudaDeviceSynchronize();
    attempt(plain<1>, 1, 256);
}

int main(int argc, char **)
{
    CHECK(cudaMalloc(&memory, 4096));
    argc > 1 ? get_refused() : compare_counts();
}
