"""Kernels of the sorts that people write, and tensors that need neither PyTorch nor a GPU."""

import itertools
import math

import triton
import triton.language as tl


class Tensor:
    def __init__(self, dtype, *shape, strides=None, address=0):
        self.dtype, self.shape, self.address = dtype, shape, address
        self.strides = strides or tuple(math.prod(shape[at + 1 :]) for at in range(len(shape)))
        self.cleared = 0

    def stride(self):
        return self.strides

    def data_ptr(self):
        return self.address

    def zero_(self):
        self.cleared += 1

    @property
    def T(self):
        return Tensor(self.dtype, *self.shape[::-1], strides=self.strides[::-1])


def tiles(*choices, **options):
    """Every combination of BLOCK_M, BLOCK_N, BLOCK_K, warps and stages."""
    return [
        triton.Config({"BLOCK_M": m, "BLOCK_N": n, "BLOCK_K": k}, warps, stages, **options)
        for m, n, k, warps, stages in itertools.product(*choices)
    ]


def one_block_a_tile(meta):
    return (triton.cdiv(meta["M"], meta["BLOCK_M"]) * triton.cdiv(meta["N"], meta["BLOCK_N"]),)


def linear_arguments(m=4096, n=2048, k=1024, a=tl.bfloat16, b=tl.bfloat16, pack=1):
    weights = Tensor(b, n, k // pack).T
    return Tensor(a, m, k), weights, Tensor(a, m, n), m, n, k, *weights.stride()


@triton.jit
def linear(
    a,
    b,
    c,
    M,
    N,
    K,
    stride_bk,
    stride_bn,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    PRECISION: tl.constexpr = "tf32",
    PIPELINE: tl.constexpr = None,
    GROUP: tl.constexpr = 1,
):
    tl.static_assert(GROUP > 0, "a group cannot be empty")
    rows = tl.program_id(0) // tl.cdiv(N, BLOCK_N) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(0) % tl.cdiv(N, BLOCK_N) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in tl.range(0, K, BLOCK_K, num_stages=PIPELINE):
        depth = start + tl.arange(0, BLOCK_K)
        x = tl.load(a + rows * K + depth[None, :], rows < M, 0.0)
        y = tl.load(b + depth[:, None] * stride_bk + columns * stride_bn)
        total = tl.dot(x, y.to(x.dtype), total, input_precision=PRECISION)
    tl.store(c + rows * N + columns, total.to(c.dtype.element_ty), rows < M)


@triton.jit
def described(
    a, b, c, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    for tile in tl.range(tl.program_id(0), M // BLOCK_M * (N // BLOCK_N), tl.num_programs(0)):
        top, left = tile // (N // BLOCK_N) * BLOCK_M, tile % (N // BLOCK_N) * BLOCK_N
        total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for start in range(0, K, BLOCK_K):
            total = tl.dot(a.load([top, start]), b.load([left, start]).T, total)
        c.store([top, left], total.to(c.dtype))


def set_boxes(values):
    m, n, k = (values[f"BLOCK_{side}"] for side in "MNK")
    values["a"].block_shape, values["b"].block_shape = [m, k], [n, k]
    values["c"].block_shape = [m, n]


@triton.jit
def attention(
    q, k, v, out, length, HEAD: tl.constexpr, BLOCK_Q: tl.constexpr, BLOCK_KV: tl.constexpr
):
    across = tl.arange(0, HEAD)[None, :]
    own = (tl.program_id(0) * BLOCK_Q + tl.arange(0, BLOCK_Q))[:, None] * HEAD + across
    queries = tl.load(q + own)
    total, weight = tl.zeros((BLOCK_Q, HEAD), tl.float32), tl.zeros((BLOCK_Q,), tl.float32)
    for start in range(0, length, BLOCK_KV):
        others = (start + tl.arange(0, BLOCK_KV))[:, None] * HEAD + across
        scores = tl.exp(tl.dot(queries, tl.load(k + others).T) / HEAD)
        weight += tl.sum(scores, 1)
        total = tl.dot(scores.to(queries.dtype), tl.load(v + others), total)
    tl.store(out + own, (total / weight[:, None]).to(out.dtype.element_ty))


@triton.jit
def scale(x, count, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + places, tl.load(x + places, places < count) * 2, places < count)
