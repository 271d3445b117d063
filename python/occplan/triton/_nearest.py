"""The nearest config that fits, when none of the given ones does."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from ._cells import Compiler, Question, answer
from ._report import Cell

MOST_STEPS = 8
SMALLEST_TILE_SIDE = 16
MOST_THREADS = 1024
TMEM_COLUMN_BYTES = 512

_TILE_SIDE = re.compile(r"(?i:block|tile|blk)|^B[A-Z]{1,2}$")
# A block that spans a head, a row or a group of scales must keep its size.
_FIXED_SIDE = re.compile(r"(?i)head|dim|model|dpe|page|group|quant|(^b|_)dv?$|^block(_size)?$")


def is_tile_side(name: str, value: object) -> bool:
    is_size = type(value) is int and value > 0 and value.bit_count() == 1
    return is_size and bool(_TILE_SIDE.search(name)) and not _FIXED_SIDE.search(name)


def size_of(cell: Cell) -> tuple[bool, int]:
    """For sorting, the closest to fitting first."""
    memory = (cell.smem or 0) + TMEM_COLUMN_BYTES * (cell.tmem_columns or 0)
    return (cell.threads or 0) > MOST_THREADS, memory


def _changed(config: Any, **changes: Any) -> Any:
    changed = copy.copy(config)
    vars(changed).update(changes)
    return changed


def _one_step_smaller(cell: Cell) -> Iterator[Any]:
    config = cell.config
    if (cell.threads or 0) > MOST_THREADS and config.num_warps > 1:
        yield _changed(config, num_warps=config.num_warps // 2)
    for stages in range(config.num_stages - 1, 0, -1):
        yield _changed(config, num_stages=stages)
    for name, value in config.kwargs.items():
        if is_tile_side(name, value) and value > SMALLEST_TILE_SIDE:
            yield _changed(config, kwargs={**config.kwargs, name: value // 2})


def nearest(question: Question, start: Cell, compiler: Compiler) -> Cell | None:
    """Each step is compiled, since sizes do not follow from one config to the next."""
    for _ in range(MOST_STEPS):
        steps = [question._replace(config=config) for config in _one_step_smaller(start)]
        cells = [cell for cell in answer(steps, compiler) if cell.smem is not None]
        # Fewer stages come first, because they cannot change the kernel's results.
        if fitting := next((cell for cell in cells if cell.launchable), None):
            return fitting
        if not cells:
            break
        start = min(cells, key=size_of)
    return None
