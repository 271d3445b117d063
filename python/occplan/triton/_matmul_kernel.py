"""Corrects what a matmul's arguments suggest by what its code and its grid really do."""

import math
from collections.abc import Sequence
from typing import Any

from .._matmul import MatmulConfig
from ._call import Call
from ._matmul import Matmul, dtype_named
from ._trials import Trials


def _blocks_per_tile(call: Call, config: Any, tile: MatmulConfig, shape: Sequence[int]) -> float:
    """1 for a plain matmul, less for a persistent one, and more for a batch."""
    if (grid := call.values.get("grid")) is None:
        return 1
    blocks: int = math.prod(grid(call.values_with(config)) if callable(grid) else grid)
    tiles = math.ceil(shape[0] / tile["block_m"]) * math.ceil(shape[1] / tile["block_n"])
    return blocks / (tiles * (tile.get("split_k") or 1))


def with_kernel(
    matmul: Matmul, trials: Trials, configs: Sequence[Any], tiles: Sequence[MatmulConfig]
) -> Matmul:
    dots = trials.dots(configs)
    if not dots or not dots.total:
        return matmul._replace(is_plain=False, unmodelled="no tl.dot was found in it")
    problem, is_plain = matmul.problem.copy(), matmul.is_plain and dots.total == 1
    multiplied = dtype_named(dots.operand_type or "")
    if multiplied and multiplied != problem["dtype"].replace("fp32", "tf32"):
        problem.setdefault("b_dtype", problem["dtype"])
        problem["dtype"], is_plain = multiplied, False
    if multiplied == "tf32":
        problem["dtype"] = "tf32" if dots.allows_tf32 else "fp32"
    if dots.by_descriptors:
        problem["loads"], problem["unaligned"] = "tma", False
    shares = [
        _blocks_per_tile(trials.call, config, tile, matmul.shape)
        for config, tile in zip(configs, tiles, strict=True)
    ]
    problem["persistent"] = min(shares) < 1
    if max(shares) > 1 and not problem["persistent"]:
        return matmul._replace(
            problem=problem, is_plain=False, unmodelled="its grid has more blocks than tiles"
        )
    return matmul._replace(problem=problem, is_plain=is_plain and bool(multiplied))
