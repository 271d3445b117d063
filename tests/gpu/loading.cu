// Launches two kernels, and prints which build ran, as "ran 90a", or else CUDA's error.
#include <cstdio>

namespace inner
{
template <int STEP, bool ON> __global__ void report(int *seen, const float *unused)
{
#ifdef __CUDA_ARCH__
    seen[0] = __CUDA_ARCH__ / STEP;
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    seen[1] = ON;
#endif
}
} // namespace inner

namespace
{
__global__ void clear(int *seen)
{
    extern __shared__ int zeros[];
    zeros[threadIdx.x] = 0;
    __syncthreads();
    seen[threadIdx.x % 2] = zeros[threadIdx.x ^ 1];
}
} // namespace

int main()
{
    int *seen = nullptr;
    int result[2] = {};

    cudaMalloc(&seen, sizeof result);
    clear<<<1, 96, 3072>>>(seen);
    inner::report<10, true><<<1, 160>>>(seen, nullptr);
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess)
        status = cudaMemcpy(result, seen, sizeof result, cudaMemcpyDeviceToHost);

    if (status == cudaSuccess)
        std::printf("ran %d%s\n", result[0], result[1] ? "a" : "");
    else
        std::printf("%s\n", cudaGetErrorName(status));
}
