import sys
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from . import _core
from ._gpu import Gpu, GpuName, Path, choose
from ._matmul_names import BLOCK_K, BLOCK_M, BLOCK_N, MatmulConfig, Names, NotAMatmul, Problem
from ._record import keywords_of, parse
from ._typing import Unpack
from .results import MatmulPlan, Ranking


@runtime_checkable
class TritonConfig(Protocol):
    """A triton.Config."""

    kwargs: dict[str, Any]
    num_warps: int


class Settings(Problem, MatmulConfig, total=False):
    pass


def matmul(
    gpu: Gpu | GpuName | None = None,
    *,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
    **settings: Unpack[Settings],
) -> MatmulPlan:
    """Plans one config: `matmul("a100", tile=(128, 128, 64), warps=4, stages=3)`."""
    return parse(MatmulPlan, _core.matmul(choose(gpu, arch, device, sms, mig, catalog), settings))


def _keywords(config: MatmulConfig | TritonConfig, index: int) -> dict[str, object]:
    if not isinstance(config, TritonConfig):
        return keywords_of(f"configs[{index}]", config)
    names = Names("rank", 0, 0, 0, BLOCK_M, BLOCK_N, BLOCK_K, "SPLIT_K", None)
    try:
        return dict(names.describe(config, {}))
    except NotAMatmul:
        raise ValueError(
            f"configs[{index}]: expected sizes named like BLOCK_M, BLOCK_N and BLOCK_K, and found "
            f"{config.kwargs}; for other names, pass a dict with block_m, block_n and block_k"
        ) from None


def rank(
    gpu: Gpu | GpuName | None = None,
    *,
    configs: Iterable[MatmulConfig | TritonConfig] | None = None,
    top: int | None = None,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
    **problem: Unpack[Problem],
) -> Ranking:
    """Ranks the given configs, or the usual ones. The result's `configs` has the best first.

    A config is a dict of keywords or a triton.Config.
    """
    if top is not None and top < 1:
        raise ValueError(f"top: {top} is less than 1")
    listed = None if configs is None else [_keywords(c, at) for at, c in enumerate(configs)]
    for keywords, allowed in ((problem, Problem), *((c, MatmulConfig) for c in listed or ())):
        if misplaced := keywords.keys() - allowed.__annotations__.keys():
            raise ValueError(f"{', '.join(sorted(misplaced))}: not a key of a {allowed.__name__}")
    handle = choose(gpu, arch, device, sms, mig, catalog)
    return parse(Ranking, _core.rank(handle, problem, listed, top or sys.maxsize))
