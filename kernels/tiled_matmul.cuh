// C = A x B^T with wmma, tiled as in the Titan RTX report: a 128x112 output tile, K in steps of
// 112, 8 warps of 16 rows each, and 32 B of skew per staged row. The staging area is reused for C.
#pragma once

#include "workloads.h"

#include <mma.h>

constexpr int STAGED_ROW = MATMUL_TILE_K + MATMUL_SKEW_HALVES;

__device__ inline void stage(half *to, const half *from, int rows)
{
    constexpr int VECTORS = MATMUL_TILE_K / 8;
    for (int i = threadIdx.x; i < rows * VECTORS; i += MATMUL_THREADS)
        ((uint4 *)(to + i / VECTORS * STAGED_ROW))[i % VECTORS] =
            ((const uint4 *)(from + i / VECTORS * MATMUL_K))[i % VECTORS];
}

__device__ inline void matmul(const workload_arguments &arguments)
{
    using namespace nvcuda::wmma;
    constexpr int ACROSS = MATMUL_TILE_N / 16;
    extern __shared__ __align__(32) unsigned char shared[];
    half *staged_a = (half *)shared;
    half *staged_b = staged_a + MATMUL_TILE_M * STAGED_ROW;
    int first_row = blockIdx.x % MATMUL_TILES_DOWN * MATMUL_TILE_M;
    int first_column = blockIdx.x / MATMUL_TILES_DOWN % MATMUL_TILES_ACROSS * MATMUL_TILE_N;
    int warp_row = threadIdx.x / 32 * 16;

    fragment<accumulator, 16, 16, 16, float> sums[ACROSS];
    for (auto &sum : sums)
        fill_fragment(sum, 0.0f);
#pragma unroll 1
    for (int depth = 0; depth < MATMUL_K; depth += MATMUL_TILE_K) {
        stage(staged_a, (const half *)arguments.a + first_row * MATMUL_K + depth, MATMUL_TILE_M);
        stage(staged_b, (const half *)arguments.b + first_column * MATMUL_K + depth, MATMUL_TILE_N);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < MATMUL_TILE_K; k += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> a;
            load_matrix_sync(a, staged_a + warp_row * STAGED_ROW + k, STAGED_ROW);
#pragma unroll
            for (int n = 0; n < ACROSS; n++) {
                fragment<matrix_b, 16, 16, 16, half, col_major> b;
                load_matrix_sync(b, staged_b + n * 16 * STAGED_ROW + k, STAGED_ROW);
                mma_sync(sums[n], a, b, sums[n]);
            }
        }
        __syncthreads();
    }

    float *staged_c = (float *)shared;
#pragma unroll
    for (int n = 0; n < ACROSS; n++)
        store_matrix_sync(staged_c + warp_row * MATMUL_TILE_N + n * 16, sums[n], MATMUL_TILE_N,
                          mem_row_major);
    __syncthreads();
    constexpr int WIDTH = MATMUL_TILES_ACROSS * MATMUL_TILE_N;
    float *c = (float *)arguments.memory + first_row * WIDTH + first_column;
    for (int i = threadIdx.x; i < MATMUL_TILE_M * MATMUL_TILE_N; i += MATMUL_THREADS)
        c[i / MATMUL_TILE_N * WIDTH + i % MATMUL_TILE_N] = staged_c[i];
}
