// Two kernels for occplan.ini to watch over. Raising either size below fails the check.
#ifndef HALO
#define HALO 512
#endif
#ifndef TERMS
#define TERMS 8
#endif

__global__ void smooth(float *data)
{
    __shared__ float halo[HALO];
    extern __shared__ float tile[];
    halo[threadIdx.x] = data[threadIdx.x + blockDim.x];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x ^ 1] + halo[threadIdx.x ^ 2];
}

__global__ void __launch_bounds__(1024) mix(float *data, int rounds)
{
    float terms[TERMS];
#pragma unroll
    for (int i = 0; i < TERMS; i++)
        terms[i] = data[i * rounds + threadIdx.x];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < TERMS; i++)
            terms[i] = terms[i] * terms[(i + 7) % TERMS] + data[round];
#pragma unroll
    for (int i = 0; i < TERMS; i++)
        data[i * rounds + threadIdx.x] = terms[i];
}
