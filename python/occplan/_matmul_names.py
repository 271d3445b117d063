"""The keywords of a matmul, and what a Triton kernel calls them. It needs no Triton."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

Values = Mapping[str, Any]
#: A size: an argument's name, names to try, the number, or a function of the arguments.
Size = str | Sequence[str] | int | Callable[[Values], int]


class Problem(TypedDict, total=False):
    style: str
    dtype: str
    accumulate: str | None
    out_dtype: str | None
    shape: str | Sequence[int] | None
    schedule: str | None
    no_c: bool
    unaligned: bool
    layout: str | None
    b_dtype: str | None
    loads: str | None
    persistent: bool
    cache: str | None


class MatmulConfig(TypedDict, total=False):
    tile: str | Sequence[int]
    block_m: int
    block_n: int
    block_k: int
    warps: int | None
    num_warps: int | None
    stages: int | None
    num_stages: int | None
    skew: int | None
    split_k: int | None
    cluster: int | str | Sequence[int] | None
    regs: int | None
    smem: int | str | None


class NotAMatmul(ValueError):
    """The arguments do not say what the time model needs."""


def is_tensor(value: object) -> bool:
    return hasattr(value, "data_ptr")


def _spellings(side: str) -> tuple[str, ...]:
    """The usual names of a tile's side."""
    names = [f"{start}{side}" for start in ("BLOCK_", "BLOCK_SIZE_", "B", "BLK_", "TILE_")]
    return (*names, *map(str.lower, names))


BLOCK_M, BLOCK_N, BLOCK_K = map(_spellings, "MNK")


class Names(NamedTuple):
    owner: str  # the function that takes these as keywords
    m: Size
    n: Size
    k: Size
    block_m: Size
    block_n: Size
    block_k: Size
    split_k: str
    dtype: str | None

    def size(self, keyword: str, values: Values) -> int:
        given = getattr(self, keyword)
        if isinstance(given, Sequence):
            choices = [given] if isinstance(given, str) else given
            name = next((name for name in choices if name in values), None)
            if name is None:
                raise NotAMatmul(
                    f"occplan found no {' or '.join(choices[:2])} among {', '.join(values)}; "
                    f"pass its name as {self.owner}({keyword}=...)"
                )
            given = getattr(values[name], "value", values[name])
        else:
            name, given = keyword, given(values) if callable(given) else given
        if is_tensor(given) or not hasattr(given, "__index__"):
            raise NotAMatmul(
                f"{name} is a {type(given).__name__}, not a size; pass the size, its name or a "
                f"function of the arguments as {self.owner}({keyword}=...)"
            )
        return max(operator.index(given), 1)

    def shape(self, values: Values) -> tuple[int, int, int]:
        return self.size("m", values), self.size("n", values), self.size("k", values)

    def describe(self, config: Any, arguments: Values) -> MatmulConfig:
        values = {**arguments, **config.kwargs}
        return {
            "block_m": self.size("block_m", values),
            "block_n": self.size("block_n", values),
            "block_k": self.size("block_k", values),
            "num_warps": config.num_warps,
            "num_stages": max(config.num_stages, 1),
            "split_k": values.get(self.split_k),
            "cluster": config.num_ctas,
        }
