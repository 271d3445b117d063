import sys
from collections.abc import Iterable, Sequence
from typing import TypedDict

from . import _core
from ._gpu import Gpu, GpuName, choose
from ._record import Record, keywords_of, parse
from ._typing import Unpack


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


class Settings(Problem, MatmulConfig, total=False):
    pass


def matmul(
    gpu: Gpu | GpuName | None = None,
    *,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    **settings: Unpack[Settings],
) -> Record:
    """Plans one config: `matmul("a100", tile=(128, 128, 64), warps=4, stages=3)`."""
    result: Record = parse(_core.matmul(choose(gpu, arch, device, sms, mig), settings))
    return result


def rank(
    gpu: Gpu | GpuName | None = None,
    *,
    configs: Iterable[MatmulConfig] | None = None,
    top: int | None = None,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    **problem: Unpack[Problem],
) -> Record:
    """Ranks the given configs, or the usual ones. The result's `configs` has the best first."""
    if top is not None and top < 1:
        raise ValueError(f"top: {top} is less than 1")
    listed = None if configs is None else [keywords_of("configs[i]", config) for config in configs]
    for keywords, allowed in ((problem, Problem), *((c, MatmulConfig) for c in listed or ())):
        if misplaced := keywords.keys() - allowed.__annotations__.keys():
            raise ValueError(f"{', '.join(sorted(misplaced))}: not a key of a {allowed.__name__}")
    handle = choose(gpu, arch, device, sms, mig)
    result: Record = parse(_core.rank(handle, problem, listed, top or sys.maxsize))
    return result
