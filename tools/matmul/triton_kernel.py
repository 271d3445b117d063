"""The reference Triton matmul: row-major operands, masked pointer loads, groups of 8 tile rows."""

import itertools
from typing import Any, NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

POINTER_TYPES = {
    "fp16": ("*fp16", "*fp16"),
    "bf16": ("*bf16", "*bf16"),
    "tf32": ("*fp32", "*fp32"),
    "fp32": ("*fp32", "*fp32"),
    "fp8": ("*fp8e4nv", "*fp16"),
    "int8": ("*i8", "*i32"),
}


class Config(NamedTuple):
    block_m: int
    block_n: int
    block_k: int
    num_warps: int
    num_stages: int

    def keywords(self) -> dict[str, int]:
        return {
            "BLOCK_M": self.block_m,
            "BLOCK_N": self.block_n,
            "BLOCK_K": self.block_k,
            "num_warps": self.num_warps,
            "num_stages": self.num_stages,
        }


STANDARD_CONFIGS = [
    Config(*values)
    for values in itertools.product(
        (16, 32, 64, 128, 256), (32, 64, 128, 256), (32, 64, 128), (4, 8), (2, 3, 4, 5)
    )
]


# Triton reads a kernel's annotations, so only the constants have them.
@triton.jit  # type: ignore[untyped-decorator]
def matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    IEEE: tl.constexpr = False,
):
    tiles_down = tl.cdiv(M, BLOCK_M)
    group_tiles = 8 * tl.cdiv(N, BLOCK_N)
    first_row = tl.program_id(0) // group_tiles * 8
    group_rows = min(tiles_down - first_row, 8)
    place = tl.program_id(0) % group_tiles
    rows = (first_row + place % group_rows) * BLOCK_M + tl.arange(0, BLOCK_M)
    columns = place // group_rows * BLOCK_N + tl.arange(0, BLOCK_N)
    depth = tl.arange(0, BLOCK_K)
    a_tile = a + rows[:, None] * K + depth[None, :]
    b_tile = b + depth[:, None] * N + columns[None, :]
    total = tl.zeros(
        (BLOCK_M, BLOCK_N), dtype=tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32
    )
    for step in range(0, tl.cdiv(K, BLOCK_K)):
        left = K - step * BLOCK_K
        x = tl.load(a_tile, mask=(rows[:, None] < M) & (depth[None, :] < left), other=0.0)
        y = tl.load(b_tile, mask=(depth[:, None] < left) & (columns[None, :] < N), other=0.0)
        total = tl.dot(
            x, y, total, input_precision="ieee" if IEEE else "tf32", out_dtype=total.dtype
        )
        a_tile += BLOCK_K
        b_tile += BLOCK_K * N
    inside = (rows[:, None] < M) & (columns[None, :] < N)
    tl.store(c + rows[:, None] * N + columns[None, :], total.to(c.dtype.element_ty), mask=inside)


def compile_for(sm: int, dtype: str, config: Config, aligned: bool = True) -> Any:
    """Compiles the kernel for any target, without a GPU."""
    operand, result = POINTER_TYPES[dtype]
    constants = dict(
        zip(("BLOCK_M", "BLOCK_N", "BLOCK_K"), config[:3], strict=True), IEEE=dtype == "fp32"
    )
    signature = {"a": operand, "b": operand, "c": result, "M": "i32", "N": "i32", "K": "i32"}
    signature.update(dict.fromkeys(constants, "constexpr"))
    hints = {(index,): [["tt.divisibility", 16]] for index in range(6 if aligned else 0)}
    return triton.compile(
        triton.compiler.ASTSource(matmul, signature, constants, hints),
        target=GPUTarget("cuda", sm, 32),
        options={"num_warps": config.num_warps, "num_stages": config.num_stages},
    )
