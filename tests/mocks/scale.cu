// What the synthetic driver runs, written in the ways that decide which other launches are safe.
__constant__ float factor;

#define KERNEL(name) extern "C" __global__ void name(float **in, float *out, int n)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define EACH(i) for (int i = INDEX; i < n; i += blockDim.x * gridDim.x)

__device__ __noinline__ int lane()
{
    return threadIdx.x;
}

KERNEL(scale)
{
    int i = INDEX;
    if (i < n)
        out[i] = (*in)[i] * factor;
}

KERNEL(unguarded)
{
    out[INDEX] = (*in)[INDEX] * factor;
}

KERNEL(writes_before_guard)
{
    out[INDEX] = 0;
    if (INDEX < n)
        out[INDEX] = (*in)[INDEX] * factor;
}

KERNEL(reads_total)
{
    if (INDEX < n)
        out[INDEX] = (*in)[INDEX] / (gridDim.x * blockDim.x);
}

KERNEL(fixed_block)
{
    out[blockIdx.x * 256 + threadIdx.x] = factor;
}

KERNEL(reads_thread)
{
    out[INDEX] = (*in)[threadIdx.x];
}

KERNEL(reads_block)
{
    out[INDEX] = blockIdx.x ? 1 : 2;
}

KERNEL(calls_for_thread)
{
    out[INDEX] = lane();
}

KERNEL(shuffles)
{
    out[INDEX] = __shfl_down_sync(~0u, (*in)[INDEX], 1);
}

KERNEL(synchronises)
{
    out[INDEX] = factor;
    __syncthreads();
    (*in)[INDEX] = out[INDEX ^ 1];
}

KERNEL(stride)
{
    EACH(i) out[i] = (*in)[i] * factor;
}

KERNEL(stride_unrolled)
{
#pragma unroll 4
    EACH(i) out[i] = (*in)[i] * factor;
}

KERNEL(stride_by_rows)
{
    for (int row = blockIdx.x; row < n / 256; row += gridDim.x)
        out[row * 256 + threadIdx.x] = factor;
}

KERNEL(stride_with_sum_per_thread)
{
    float sum = 0;
    EACH(i) sum += (*in)[i];
    out[INDEX] = sum;
}

KERNEL(stride_with_sum_per_block)
{
    EACH(i) atomicAdd(&out[blockIdx.x], (*in)[i]);
}

KERNEL(stride_with_size_in_result)
{
    EACH(i) out[i] = gridDim.x;
}

KERNEL(stride_of_fixed_length)
{
    for (int i = INDEX; i < n; i += 10240)
        out[i] = factor;
}

KERNEL(stride_in_chunks)
{
    int chunk = n / gridDim.x;
    for (int i = threadIdx.x; i < chunk; i += blockDim.x)
        out[blockIdx.x * chunk + i] = factor;
}
