// Prints what OCCPLAN_TRACE_BLOCK() costs: "NAME REGS TRACED_REGS MICROSECONDS
// TRACED_MICROSECONDS".
#include <occplan/tracer.cuh>

template <int VALUES, int ROUNDS> __device__ void work(float *data)
{
    float *own = data + blockIdx.x * blockDim.x + threadIdx.x;
    float values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = *own + i;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < VALUES; i++)
            values[i] = values[i] * values[(i + 1) % VALUES] + 1;
    for (int i = 1; i < VALUES; i++)
        values[0] += values[i];
    *own = values[0];
}

template <int VALUES, int ROUNDS> __global__ void plain(float *data)
{
    work<VALUES, ROUNDS>(data);
}

template <int VALUES, int ROUNDS> __global__ void traced(float *data)
{
    OCCPLAN_TRACE_BLOCK();
    work<VALUES, ROUNDS>(data);
}

constexpr int BLOCKS = 16384, THREADS = 256, LAUNCHES = 20;

static float microseconds(void (*kernel)(float *), float *data)
{
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    kernel<<<BLOCKS, THREADS>>>(data);
    cudaEventRecord(start);
    for (int i = 0; i < LAUNCHES; i++)
        kernel<<<BLOCKS, THREADS>>>(data);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    return 1e3f * milliseconds / LAUNCHES;
}

template <int VALUES, int ROUNDS> static void compare(const char *name, float *data)
{
    cudaFuncAttributes before, after;
    cudaFuncGetAttributes(&before, plain<VALUES, ROUNDS>);
    cudaFuncGetAttributes(&after, traced<VALUES, ROUNDS>);
    occplan::Tracer tracer(traced<VALUES, ROUNDS>, BLOCKS, THREADS);
    std::printf("%s %d %d %.1f %.1f\n", name, before.numRegs, after.numRegs,
                microseconds(plain<VALUES, ROUNDS>, data),
                microseconds(traced<VALUES, ROUNDS>, data));
}

int main()
{
    float *data;
    cudaMalloc(&data, sizeof(float) * BLOCKS * THREADS);
    compare<1, 1>("brief", data);
    compare<16, 200>("medium", data);
    compare<80, 200>("long", data);
    return cudaDeviceSynchronize() != cudaSuccess;
}
