"""One Triton matmul with a switch for each thing that changes its shared memory."""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton_kernel import POINTER_TYPES, Config


class Variant(NamedTuple):
    """Named as in `occplan matmul`."""

    dtype: str
    b_dtype: str
    layout: str
    loads: str
    persistent: int


@triton.jit  # type: ignore[untyped-decorator]
def load_tile(  # type: ignore[no-untyped-def]
    matrix,
    top,
    left,
    height,
    width,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BY_ROWS: tl.constexpr,
    TMA: tl.constexpr,
):
    if TMA:
        tile = matrix.load([top, left]) if BY_ROWS else matrix.load([left, top]).T
    else:
        rows = top + tl.arange(0, ROWS)[:, None]
        columns = left + tl.arange(0, COLUMNS)[None, :]
        offsets = rows * width + columns if BY_ROWS else rows + columns * height
        tile = tl.load(matrix + offsets, (rows < height) & (columns < width), 0.0)
    return tile


@triton.jit  # type: ignore[untyped-decorator]
def multiply_tile(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    tile,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    A_BY_ROWS: tl.constexpr,
    B_BY_ROWS: tl.constexpr,
    TMA: tl.constexpr,
    OPERAND: tl.constexpr,
    PRECISION: tl.constexpr,
):
    top = tile // tl.cdiv(N, BLOCK_N) * BLOCK_M
    left = tile % tl.cdiv(N, BLOCK_N) * BLOCK_N
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.int32 if tl.int8 == OPERAND else tl.float32)
    for step in range(tl.cdiv(K, BLOCK_K)):
        x = load_tile(a, top, step * BLOCK_K, M, K, BLOCK_M, BLOCK_K, A_BY_ROWS, TMA)
        y = load_tile(b, step * BLOCK_K, left, K, N, BLOCK_K, BLOCK_N, B_BY_ROWS, TMA)
        total = tl.dot(x, y.to(OPERAND), total, input_precision=PRECISION, out_dtype=total.dtype)
    if TMA:
        c.store([top, left], total.to(c.dtype))
    else:
        rows = top + tl.arange(0, BLOCK_M)[:, None]
        columns = left + tl.arange(0, BLOCK_N)[None, :]
        tl.store(c + rows * N + columns, total.to(c.dtype.element_ty), (rows < M) & (columns < N))


@triton.jit  # type: ignore[untyped-decorator]
def any_matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    A_BY_ROWS: tl.constexpr,
    B_BY_ROWS: tl.constexpr,
    TMA: tl.constexpr,
    OPERAND: tl.constexpr,
    PRECISION: tl.constexpr,
    PERSISTENT: tl.constexpr,
):
    # fmt: off
    if PERSISTENT:
        tiles = tl.cdiv(M, BLOCK_M) * tl.cdiv(N, BLOCK_N)
        for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=True):
            multiply_tile(a, b, c, M, N, K, tile, BLOCK_M, BLOCK_N, BLOCK_K,
                          A_BY_ROWS, B_BY_ROWS, TMA, OPERAND, PRECISION)
    else:
        multiply_tile(a, b, c, M, N, K, tl.program_id(0), BLOCK_M, BLOCK_N, BLOCK_K,
                      A_BY_ROWS, B_BY_ROWS, TMA, OPERAND, PRECISION)
    # fmt: on


def compile_variant(sm: int, variant: Variant, config: Config) -> Any:
    """Compiles for any target, without a GPU. Before 8.9, fp8 is the e5m2 form."""

    def pointer_to(dtype: str, role: int) -> str:
        return "*fp8e5" if (dtype, role) == ("fp8", 0) and sm < 89 else POINTER_TYPES[dtype][role]

    def argument(pointer: str, rows: int, columns: int, by_rows: bool) -> str:
        sides = [rows, columns] if by_rows else [columns, rows]
        return f"tensordesc<{pointer[1:]}{sides}>" if variant.loads == "tma" else pointer

    m, n, k = config[:3]
    a_by_rows, b_by_rows = (letter == "r" for letter in variant.layout)
    constants = {
        "BLOCK_M": m,
        "BLOCK_N": n,
        "BLOCK_K": k,
        "A_BY_ROWS": a_by_rows,
        "B_BY_ROWS": b_by_rows,
        "TMA": variant.loads == "tma",
        "OPERAND": tl.str_to_ty(pointer_to(variant.dtype, 0)[1:], None),
        "PRECISION": "ieee" if variant.dtype == "fp32" else "tf32",
        "PERSISTENT": bool(variant.persistent),
    }
    signature = {
        "a": argument(pointer_to(variant.dtype, 0), m, k, a_by_rows),
        "b": argument(pointer_to(variant.b_dtype, 0), k, n, b_by_rows),
        "c": argument(pointer_to(variant.dtype, 1), m, n, True),
        **dict.fromkeys("MNK", "i32"),
        **dict.fromkeys(constants, "constexpr"),
    }
    aligned = range(3 if variant.loads == "tma" else 0, 6)
    return triton.compile(
        triton.compiler.ASTSource(
            any_matmul, signature, constants, {(i,): [["tt.divisibility", 16]] for i in aligned}
        ),
        target=GPUTarget("cuda", sm, 32),
        options={"num_warps": config.num_warps, "num_stages": config.num_stages},
    )
