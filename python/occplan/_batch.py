"""Many launches in one call."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from . import _core, _notebook
from ._gpu import Gpu, GpuName, Path, choose
from ._plan import limiter_names

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Batch(NamedTuple):
    """Arrays of `blocks_per_sm` and of `limiters`, in which bit i stands for RESOURCES[i]."""

    blocks_per_sm: NDArray[np.uint32]
    limiters: NDArray[np.uint32]

    def __eq__(self, other: object) -> bool:
        import numpy as np

        if not isinstance(other, tuple):
            return NotImplemented
        return len(other) == len(self) and all(map(np.array_equal, self, other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _repr_html_(self) -> str:
        """How many launches have each outcome, since there may be millions."""
        import numpy as np

        outcomes = self.blocks_per_sm.astype(np.int64) << 32 | self.limiters
        values, counts = (array.tolist() for array in np.unique(outcomes, return_counts=True))
        rows = [(n, v >> 32, limiter_names(v)) for v, n in zip(values, counts, strict=True)]
        header = ["Launches", "Blocks per SM", "Limited by"]
        return _core.html("Batch", [_notebook.table(header, rows)])


def _as_int32(name: str, values: ArrayLike) -> NDArray[np.int32]:
    import numpy as np

    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name}: expected integers of at most 64 bits, not {array.dtype}")
    # What is out of range stays so, instead of wrapping round into a fit.
    if array.dtype == np.uint64:
        array = np.minimum(array, np.uint64(2**31))
    clipped: NDArray[np.int32] = np.clip(array.astype(np.int64), -2, 2**31 - 1).astype(np.int32)
    return clipped


def batch(
    gpu: Gpu | GpuName | None = None,
    *,
    threads: ArrayLike,
    regs: ArrayLike | None = None,
    smem: ArrayLike | None = None,
    barriers: ArrayLike | None = None,
    carveout: ArrayLike | None = None,
    arch: str | float | None = None,
    device: int | None = None,
    catalog: Path | None = None,
) -> Batch:
    """Blocks per SM and limiters for arrays of launches, which broadcast. Needs NumPy.

    `smem` is static plus dynamic bytes. A value out of range gives 0 blocks. Flat 32-bit arrays
    are used as they are; others are converted first, which takes longer than the answer.
    """
    import numpy as np

    handle = choose(gpu, arch, device, None, None, catalog)
    size = getattr(threads, "size", 0)
    blocks, limiters = np.empty(size, np.uint32), np.empty(size, np.uint32)
    if _core.batch(handle, threads, regs, smem, barriers, carveout, blocks, limiters):
        return Batch(blocks, limiters)
    given = {
        "threads": threads,
        "regs": regs,
        "smem": smem,
        "barriers": barriers,
        "carveout": carveout,
    }
    arrays = {name: _as_int32(name, values) for name, values in given.items() if values is not None}
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    flat = [
        np.broadcast_to(arrays[name], shape).flatten() if name in arrays else None for name in given
    ]
    blocks, limiters = np.empty(shape, np.uint32), np.empty(shape, np.uint32)
    if not _core.batch(handle, *flat, blocks.reshape(-1), limiters.reshape(-1)):
        raise ValueError("threads: is needed")
    return Batch(blocks, limiters)
