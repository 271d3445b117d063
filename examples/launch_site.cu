// Chooses a block size from the kernel itself, and then explains a launch that CUDA refuses.
//
//     nvcc launch_site.cu $(pkg-config --cflags --libs occplan-device) -o launch_site
#include <occplan/kernel.hpp>

__global__ void reverse(float *data)
{
    extern __shared__ float tile[];
    float *own = data + blockIdx.x * blockDim.x;
    tile[threadIdx.x] = own[threadIdx.x];
    __syncthreads();
    own[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

int main()
{
    const size_t smem = 4096;
    int grid = 0, threads = 0, blocks = 0;
    float *data = nullptr;
    if (occplan::max_potential_block_size(&grid, &threads, reverse, smem) != cudaSuccess ||
        occplan::max_active_blocks(&blocks, reverse, threads, smem) != cudaSuccess ||
        cudaMalloc(&data, sizeof(float) * grid * threads) != cudaSuccess) {
        std::puts("This example needs a GPU.");
        return 3;
    }
    std::printf("%d blocks of %d threads fill the GPU, %d to an SM.\n", grid, threads, blocks);

    reverse<<<grid, threads, smem>>>(data);
    if (occplan::check_launch(reverse, grid, threads, smem) != cudaSuccess)
        return 1;

    reverse<<<grid, threads, 61440>>>(data); // more than 48 KiB, without the opt-in
    return occplan::check_launch(reverse, grid, threads, 61440) == cudaSuccess;
}
