"""Reads a matmul's problem and configs from the arguments of its kernel."""

import math
import re
from typing import Any, NamedTuple

from .._matmul_names import Names, NotAMatmul, Problem, Values, is_tensor
from ._call import is_descriptor

_DTYPES = {
    r"(float|fp|f)8.*": "fp8",
    r"(u?int|i)8": "int8",
    r"(bfloat|bf)16": "bf16",
    r"(float|fp|f)16": "fp16",
    r"(float|fp|f)32": "tf32",
}
_OUT_DTYPES = {"tf32": "fp32"}


def dtype_named(name: str) -> str | None:
    """Our name for a type of PyTorch, Triton or its compiler."""
    return next((ours for theirs, ours in _DTYPES.items() if re.fullmatch(theirs, name)), None)


class Operand(NamedTuple):
    tensor: Any
    sides: tuple[int, ...] | None  # rows and columns, where the tensor tells them
    strides: tuple[int, ...]
    is_descriptor: bool

    @property
    def dtype(self) -> str | None:
        return dtype_named(str(self.tensor.dtype).split(".")[-1])

    def may_be(self, rows: int, columns: int) -> bool:
        return self.sides in (None, (rows, columns), (columns, rows))

    def layouts(self, rows: int, columns: int) -> str:
        """r, c, or both for a square that may stand for its transpose, as weights do."""
        flipped = self.strides[-1:] != (1,) and self.strides[-2:-1] == (1,)
        if self.sides and rows == columns and not flipped:
            return "rc"
        # Packed weights keep only their N.
        transposed = self.sides is not None and self.sides[0] == columns != self.sides[1]
        return "c" if flipped != transposed else "r"

    def is_aligned(self, contiguous_side: int) -> bool:
        strides = sorted(self.strides)
        multiples = (self.tensor.data_ptr(), contiguous_side, *(s for s in strides if s != 1))
        return self.is_descriptor or (strides[:1] == [1] and not any(x % 16 for x in multiples))


def _operand(value: Any) -> Operand:
    described = is_descriptor(value)
    tensor = value.base if described else value
    strides = value.strides if described else getattr(tensor, "stride", lambda: [1])()
    shape = tuple(getattr(value, "shape", ()))
    sides = (math.prod(shape[:-1]), shape[-1]) if len(shape) > 1 else None
    return Operand(tensor, sides, tuple(strides), described)


def _take(tensors: list[Operand], rows: int, columns: int) -> Operand | None:
    """The first of these sides, or else the first matrix: scales and biases may stand between."""
    fitting = (
        *(at for at, t in enumerate(tensors) if t.sides and t.may_be(rows, columns)),
        *(at for at, t in enumerate(tensors) if t.sides and 1 not in t.sides),
        *range(len(tensors)),
    )
    return tensors.pop(fitting[0]) if fitting else None


def _layout_by_strides(values: Values, matrix: str, rows: str, columns: str) -> str | None:
    """Arguments such as stride_bk are what the kernel really goes by."""
    for layout, side in (("r", columns), ("c", rows)):
        pattern = rf"(stride_?({matrix})_?|({matrix})_(stride_)?){side}"
        for name, value in values.items():
            if re.fullmatch(pattern, name, re.I) and type(value) is int and value == 1:
                return layout
    return None


class Matmul(NamedTuple):
    shape: tuple[int, int, int]
    problem: Problem
    layouts: list[str]  # more than one where the arguments leave it open
    is_plain: bool  # the operands are whole matrices of known types
    device: int | None
    unmodelled: str | None = None  # why the time model does not describe the kernel


def read_matmul(names: Names, values: Values, timed_in_graph: bool) -> Matmul:
    m, n, k = shape = names.shape(values)
    tensors = [_operand(v) for v in values.values() if is_tensor(v) or is_descriptor(v)]
    a = _take(tensors, m, k)
    b = _take(tensors, k, n) or a
    out = next((t for t in tensors if t.sides == (m, n)), None)
    dtype = names.dtype or (a and a.dtype) or (b and b.dtype)
    if not dtype:
        raise NotAMatmul(
            f"occplan cannot tell the operands' type; pass it as {names.owner}(dtype=...)"
        )
    cache = "warm" if timed_in_graph else "cold"  # otherwise Triton flushes L2 before each launch
    problem: Problem = {"shape": shape, "dtype": dtype, "cache": cache, "unaligned": True}
    if not a or not b:
        return Matmul(shape, problem, ["rr"], False, None)
    if b.dtype and b.dtype != a.dtype:
        problem["b_dtype"] = b.dtype
    if out and out.dtype:
        problem["out_dtype"] = _OUT_DTYPES.get(out.dtype, out.dtype)
    if a.is_descriptor and b.is_descriptor:
        problem["loads"] = "tma"
    of_a = _layout_by_strides(values, "a|x", "m", "k") or a.layouts(m, k)[0]
    of_b = _layout_by_strides(values, "b|w", "k", "n") or b.layouts(k, n)
    problem["unaligned"] = not (
        a.is_aligned(k if of_a == "r" else m) and b.is_aligned(n if of_b[0] == "r" else k)
    )
    is_plain = all((a.dtype, b.dtype, a.may_be(m, k), b.may_be(k, n)))
    device = getattr(getattr(a.tensor, "device", None), "index", None)
    return Matmul(shape, problem, [of_a + layout for layout in of_b], is_plain, device)
