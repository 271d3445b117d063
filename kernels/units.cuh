// One instruction for each arithmetic unit, on enough independent chains to hide its latency.
#pragma once

#include <cstdint>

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

// Each result feeds the next, so the warp waits between instructions, as in most real code.
struct Chain : Fp32 {
    __device__ void issue(int)
    {
        Fp32::issue(0);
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

// Hopper's asynchronous form: four warps start a 64x64x16 product and go on. Elsewhere it is empty.
struct Wgmma {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    float d[32] = {};
    unsigned a[4];
    uint64_t descriptor;

    __device__ Wgmma()
    {
        __shared__ __align__(128) unsigned b[64 * 16 / 2];
        b[threadIdx.x % 512] = 0;
        // 8x8 pieces of 128 B, two deep and eight across; the fields count 16 B.
        descriptor = __cvta_generic_to_shared(b) >> 4 & 0x3fff | 8ULL << 16 | 16ULL << 32;
        for (int i = 0; i < 4; i++)
            a[i] = small_halves() + i;
    }

#define EIGHT(i)                                                                                   \
    "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]),    \
        "+f"(d[i + 6]), "+f"(d[i + 7])
    __device__ void begin_round()
    {
        asm volatile("wgmma.fence.sync.aligned;"
                     : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)::"memory");
    }

    __device__ void issue(int)
    {
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, "
            "%7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
            "%24, %25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
            : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor));
    }

    __device__ void end_round()
    {
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)::"memory");
    }
#undef EIGHT

    __device__ void keep(float *sink) const
    {
        float total = 0;
        for (float sum : d)
            total += sum;
        keep_value(sink, total);
    }
#else
    __device__ void issue(int)
    {
    }
    __device__ void begin_round()
    {
    }
    __device__ void end_round()
    {
    }
    __device__ void keep(float *) const
    {
    }
#endif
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
