from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from . import _core
from ._gpu import Gpu, GpuName, choose
from ._record import Record, keywords_of, parse
from ._typing import Unpack

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

#: Bit i of a batch's `limiters` stands for RESOURCES[i].
RESOURCES = (
    "warps",
    "registers",
    "shared_memory",
    "blocks",
    "barriers",
    "cluster",
    "tensor_memory",
)

Dims = int | str | Sequence[int]


class Launch(TypedDict, total=False):
    threads: Dims | None
    regs: int | None
    smem: int | str | None
    static_smem: int | str | None
    smem_per_thread: int | str | None
    barriers: int | None
    carveout: int | None
    grid: Dims | None
    cluster: Dims | None
    cluster_policy: str | None
    cooperative: bool
    tmem_columns: int | None
    launch_bounds: int | None
    no_opt_in: bool


class Plan:
    """The plan keys as attributes. Those that take work are computed when first asked for."""

    __slots__ = (
        "_limiters",
        "_question",
        "_record",
        "blocks_per_sm",
        "concurrent_blocks",
        "launchable",
        "occupancy",
    )

    gpu: str
    api_blocks_per_sm: int
    threads: int
    max_threads_per_block: int
    waves: float | None
    carveout_bytes: int
    limits: Record
    headroom: Record
    gains: list[Record]
    findings: list[Record]

    def __init__(self, gpu: object, launch: Launch, target_blocks: int) -> None:
        self._question = gpu, launch, target_blocks
        self._record: Record | None = None
        (
            self.launchable,
            self.blocks_per_sm,
            self.concurrent_blocks,
            self.occupancy,
            self._limiters,
        ) = _core.residency(gpu, launch)

    @property
    def limiters(self) -> list[str]:
        return [name for bit, name in enumerate(RESOURCES) if self._limiters >> bit & 1]

    def as_dict(self) -> Record:
        """What `occplan --json` prints."""
        if self._record is None:
            self._record = parse(_core.plan(*self._question))
        return self._record

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.as_dict(), name)

    def __reduce__(self) -> tuple[type[Record], tuple[Record]]:
        return Record, (self.as_dict(),)

    def __repr__(self) -> str:
        names = ("gpu", "launchable", "blocks_per_sm", "concurrent_blocks", "occupancy", "limiters")
        return f"Plan({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def plan(
    gpu: Gpu | GpuName | None = None,
    *,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    target_blocks: int = 0,
    **launch: Unpack[Launch],
) -> Plan:
    """Plans a launch. One that cannot run is an answer, not an error."""
    return Plan(choose(gpu, arch, device, sms, mig), launch, target_blocks)


def corun(
    gpu: Gpu | GpuName | None = None,
    *,
    first: Launch,
    second: Launch,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
) -> Record:
    """Whether the second kernel can join the first on an SM."""
    result: Record = parse(
        _core.corun(
            choose(gpu, arch, device, sms, mig),
            keywords_of("first", first),
            keywords_of("second", second),
        )
    )
    return result


class Batch(NamedTuple):
    blocks_per_sm: NDArray[np.uint32]
    limiters: NDArray[np.uint32]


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
) -> Batch:
    """Blocks per SM and limiters for arrays of launches, which broadcast. Needs NumPy.

    `smem` is static plus dynamic bytes. A value out of range gives 0 blocks. Flat 32-bit arrays
    are used as they are; others are converted first, which takes longer than the answer.
    """
    import numpy as np

    handle = choose(gpu, arch, device, None, None)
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
