"""Five kinds of matmul as people write them: their kernels, configs and operands."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernel import Config

Operands = tuple[Any, Any, Any]


class Kind(NamedTuple):
    operand: Any
    result: Any
    linear: bool  # B is stored N by K, as a linear layer's weights are
    depths: tuple[int, ...]
    persistent: bool = False


KINDS = {
    "bf16_linear": Kind(torch.bfloat16, torch.bfloat16, True, (32, 64, 128)),
    "fp8_linear": Kind(torch.float8_e4m3fn, torch.bfloat16, True, (64, 128, 256)),
    "int8_linear": Kind(torch.int8, torch.int32, True, (64, 128, 256)),
    "tf32_rowmajor": Kind(torch.float32, torch.float32, False, (16, 32, 64)),
    "bf16_tma_persistent": Kind(torch.bfloat16, torch.bfloat16, True, (32, 64, 128), True),
}


@triton.jit
def place(tile, tiles_down, tiles_across):  # type: ignore[no-untyped-def]
    """Goes down eight rows of tiles before going across, so that neighbours share operands."""
    first = tile // (8 * tiles_across) * 8
    height = min(tiles_down - first, 8)
    return first + tile % (8 * tiles_across) % height, tile % (8 * tiles_across) // height


@triton.jit  # type: ignore[untyped-decorator]
def pointer_matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    b_stride_k,
    b_stride_n,
    SUM: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    down, across = place(tl.program_id(0), tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N))
    rows = down * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = across * BLOCK_N + tl.arange(0, BLOCK_N)
    depth = tl.arange(0, BLOCK_K)
    a_tile = a + (rows % M)[:, None] * K + depth[None, :]
    b_tile = b + depth[:, None] * b_stride_k + (columns % N)[None, :] * b_stride_n
    total = tl.zeros((BLOCK_M, BLOCK_N), SUM)
    for step in range(tl.cdiv(K, BLOCK_K)):
        x = tl.load(a_tile, depth[None, :] < K - step * BLOCK_K, 0.0)
        y = tl.load(b_tile, depth[:, None] < K - step * BLOCK_K, 0.0)
        total = tl.dot(x, y, total, out_dtype=SUM)
        a_tile += BLOCK_K
        b_tile += BLOCK_K * b_stride_k
    tl.store(
        c + rows[:, None] * N + columns[None, :],
        total.to(c.dtype.element_ty),
        (rows[:, None] < M) & (columns[None, :] < N),
    )


@triton.jit  # type: ignore[untyped-decorator]
def persistent_matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    SMS: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    tiles_down, tiles_across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    for tile in tl.range(tl.program_id(0), tiles_down * tiles_across, SMS, flatten=True):
        down, across = place(tile, tiles_down, tiles_across)
        total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for step in range(tl.cdiv(K, BLOCK_K)):
            x = a.load([down * BLOCK_M, step * BLOCK_K])
            y = b.load([across * BLOCK_N, step * BLOCK_K])
            total = tl.dot(x, y.T, total)
        c.store([down * BLOCK_M, across * BLOCK_N], total.to(c.dtype))


def configs(kind: str) -> list[Config]:
    """All 432 whose sums take at most 128 registers of a thread."""
    values = itertools.product(
        (16, 32, 64, 128, 256), (32, 64, 128, 256), KINDS[kind].depths, (4, 8), (2, 3, 4, 5)
    )
    return [c for c in map(Config._make, values) if c.block_m * c.block_n <= 4096 * c.num_warps]


def operands(kind: str, m: int, n: int, k: int) -> Operands:
    """A is M by K and B is K by N, whichever way B is stored."""
    operand, result, linear, *_ = KINDS[kind]

    def draw(*sides: int) -> Any:
        scale = 20 if operand == torch.int8 else 1
        return (torch.randn(*sides, device="cuda") * scale).clamp(-100, 100).to(operand)

    a, b = draw(m, k), draw(n, k).T if linear else draw(k, n)
    return a, b, torch.empty(m, n, device="cuda", dtype=result)


def pointer_arguments(a: Any, b: Any, c: Any) -> tuple[Any, ...]:
    """Those of `pointer_matmul` that come before the tile."""
    sums = tl.int32 if a.dtype == torch.int8 else tl.float32
    return a, b, c, a.shape[0], b.shape[1], a.shape[1], *b.stride(), sums


def launcher(
    kind: str, config: Config, tensors: Operands, only_compile: bool = False
) -> Callable[[], Any]:
    """The call returns the compiled kernel."""
    a, b, c = tensors
    (m, k), n = a.shape, b.shape[1]
    block_m, block_n, block_k, warps, stages = config
    blocks = triton.cdiv(m, block_m) * triton.cdiv(n, block_n)
    kernel, arguments = pointer_matmul, pointer_arguments(a, b, c)
    if KINDS[kind].persistent:
        sms = torch.cuda.get_device_properties(0).multi_processor_count
        boxes = (a, [block_m, block_k]), (b.T, [block_n, block_k]), (c, [block_m, block_n])
        descriptors = [TensorDescriptor.from_tensor(tensor, box) for tensor, box in boxes]
        kernel, arguments, blocks = (
            persistent_matmul,
            (*descriptors, m, n, k, sms),
            min(blocks, sms),
        )
    options = {"num_warps": warps, "num_stages": stages, "grid": (blocks,), "warmup": only_compile}
    return partial(kernel.run, *arguments, block_m, block_n, block_k, **options)
