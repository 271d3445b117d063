// Traces a kernel's blocks into trace.json, for `occplan explain --trace trace.json`.
//
//     nvcc -I../include traced.cu -o traced && ./traced
#include <occplan/tracer.cuh>

__global__ void scale(float *data)
{
    OCCPLAN_TRACE_BLOCK();
    float *own = data + blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < 10000; i++)
        *own = *own * 0.5f + 1;
}

int main()
{
    const int blocks = 2000, threads = 256;
    float *data;
    cudaMalloc(&data, sizeof(float) * blocks * threads);

    occplan::Tracer tracer(scale, blocks, threads);
    scale<<<blocks, threads>>>(data);
    if (tracer.save("trace.json"))
        return 0;
    std::puts(tracer.error());
    return 1;
}
