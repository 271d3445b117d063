// One instruction for each arithmetic unit, on enough independent chains to hide its latency.
#pragma once

constexpr int CHAINS = 8;

// The operands are made at run time and the result may be stored, so nothing can be folded away.
__device__ inline void keep_value(float *sink, float value)
{
    if (value == -12345.0f)
        *sink = value;
}

__device__ inline unsigned small_halves()
{
    return 0x14001400 + threadIdx.x * 0x00010001;
}

struct Fp32 {
    float sums[CHAINS];
    float factor = 0.5f + 1e-4f * threadIdx.x;

    __device__ Fp32()
    {
        for (int i = 0; i < CHAINS; i++)
            sums[i] = factor + i;
    }

    __device__ void issue(int chain)
    {
        asm volatile("fma.rn.f32 %0, %0, %1, 0f3f800000;" : "+f"(sums[chain]) : "f"(factor));
    }

    __device__ void keep(float *sink) const
    {
        for (float sum : sums)
            keep_value(sink, sum);
    }
};

struct Fp16 {
    unsigned sums[CHAINS];
    unsigned factor = small_halves();

    __device__ Fp16()
    {
        for (int i = 0; i < CHAINS; i++)
            sums[i] = factor + i;
    }

    __device__ void issue(int chain)
    {
        asm volatile("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(sums[chain]) : "r"(factor));
    }

    __device__ void keep(float *sink) const
    {
        for (unsigned sum : sums)
            keep_value(sink, __uint_as_float(sum));
    }
};

// mma.sync on fp16 with fp32 sums, in the largest shape that the chip has.
struct Tensor {
    float sums[CHAINS][4];
    unsigned operand = small_halves();

    __device__ Tensor()
    {
        for (int i = 0; i < 4 * CHAINS; i++)
            sums[i / 4][i % 4] = i;
    }

    __device__ void issue(int chain)
    {
        float *d = sums[chain];
#if __CUDA_ARCH__ >= 800
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                     "{%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
#else
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                     "{%4, %4}, {%4}, {%0, %1, %2, %3};"
#endif
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "r"(operand));
    }

    __device__ void keep(float *sink) const
    {
        for (const float *d : sums)
            keep_value(sink, d[0] + d[1] + d[2] + d[3]);
    }
};
