// A kernel for search.c to tune. It prints the milliseconds of one launch.
#include <cstdio>

constexpr int ELEMENTS = 1 << 24, LAUNCHES = 100, UNROLLED = UNROLL;

__global__ void squash(float *values)
{
#pragma unroll UNROLLED
    for (int item = 0; item < ITEMS; item++) {
        float &value = values[(blockIdx.x * ITEMS + item) * THREADS + threadIdx.x];
        value = tanhf(value);
    }
}

int main()
{
    float *values, milliseconds = 0;
    cudaEvent_t start, end;
    cudaMalloc(&values, ELEMENTS * sizeof *values);
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (int launch = -1; launch < LAUNCHES; launch++) {
        if (launch == 0)
            cudaEventRecord(start);
        squash<<<ELEMENTS / (THREADS * ITEMS), THREADS>>>(values);
    }
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&milliseconds, start, end);
    printf("%g\n", milliseconds / LAUNCHES);
    return cudaGetLastError() != cudaSuccess;
}
