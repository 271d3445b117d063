"""Corrects what a matmul's arguments suggest by what its code and its grid really do."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from .._matmul_names import MatmulConfig
from ._matmul import Matmul, dtype_named
from ._trials import Trials


def _tile_count(shape: Sequence[int], tile: MatmulConfig) -> int:
    down, across = math.ceil(shape[0] / tile["block_m"]), math.ceil(shape[1] / tile["block_n"])
    return down * across * (tile.get("split_k") or 1)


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
    needed = [_tile_count(matmul.shape, tile) for tile in tiles]
    blocks = [trials.call.block_count(c) or n for c, n in zip(configs, needed, strict=True)]
    if any(map(operator.lt, blocks, needed)):
        problem["persistent"] = True
        is_plain = is_plain and max(blocks) <= (trials.target.sms or 0)
    elif blocks != needed:
        return matmul._replace(
            problem=problem, is_plain=False, unmodelled="its grid has more blocks than tiles"
        )
    return matmul._replace(problem=problem, is_plain=is_plain and bool(multiplied))
