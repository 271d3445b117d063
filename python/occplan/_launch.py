"""The keywords of a launch."""

from collections.abc import Sequence
from typing import TypedDict

Dims = int | str | Sequence[int]


class Launch(TypedDict, total=False):
    """The command's flags for a launch. `results.LaunchFigures` says what each one is."""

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
