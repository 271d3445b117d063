"""The two ways into `triton.autotune`."""

import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .._gpu import Gpu, GpuName, list_gpus
from .._matmul_names import BLOCK_K, BLOCK_M, BLOCK_N, Names, Size, Values
from ._call import Call, require_triton
from ._live import launch_gpu
from ._matmul import read_matmul
from ._matmul_kernel import with_kernel
from ._ranking import Ranking
from ._stand_in import target_of
from ._trials import Trials
from ._tuner import Steering, Wishes

Warn = Callable[[str | None], None]


def _require_top_k(top_k: int | None) -> None:
    if top_k is not None and top_k < 1:
        raise ValueError(f"top_k: {top_k} is less than 1")


def _warning_once() -> Warn:
    given: set[str] = set()

    def warn(message: str | None) -> None:
        if message and message not in given:
            given.add(message)
            warnings.warn(f"occplan: {message}", stacklevel=2)

    return warn


def autotune(
    configs: Sequence[Any],
    key: Sequence[str],
    *arguments: Any,
    top_k: int | None = 5,
    gpu: Gpu | GpuName | None = None,
    dtype: str | None = None,
    m: Size | None = None,
    n: Size | None = None,
    k: Size | None = None,
    block_m: Size = BLOCK_M,
    block_n: Size = BLOCK_N,
    block_k: Size = BLOCK_K,
    split_k: str = "SPLIT_K",
    **options: Any,
) -> Callable[[Any], Any]:
    """`triton.autotune`, which then times only a few of the configs that launch.

    Of a plain matmul it times the `top_k` that are predicted fastest, and otherwise it searches.
    With `top_k=None` it times all. The keywords after `gpu` say where a matmul's sizes are, if
    their names are unusual. All other arguments are Triton's.
    """
    import triton

    require_triton()
    _require_top_k(top_k)
    shape = (m or ("M", "m"), n or ("N", "n"), k or ("K", "k"))
    names = Names("autotune", *shape, block_m, block_n, block_k, split_k, dtype)
    wishes = Wishes(top_k, list_gpus(gpu)[0] if gpu else None, names, bool(m or n or k))

    def decorate(function: Any) -> Any:
        tuner = triton.autotune(configs, key, *arguments, **options)(function)
        steering = Steering(tuner, wishes, _warning_once())
        tuner.prune_configs, tuner._bench = steering.prune, steering.bench
        return tuner

    return decorate


def _calling_tuner() -> Any:
    """Triton does not hand the kernel to `early_config_prune`, so it is found among the callers."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name in ("prune_configs", "after_own_pruning"):
            caller = frame.f_locals.get("self")
            if tuner := getattr(caller, "tuner", caller):
                return tuner
    return None


def _trials_for(values: Values, configs: Sequence[Any], gpu: Gpu) -> Trials | None:
    """None where the compiler cannot be asked."""
    try:
        call = Call(_calling_tuner(), (), values)
        call.require_all_arguments(configs)
    except (TypeError, RuntimeError, ImportError):
        return None
    trials = Trials(call, target_of(gpu))
    return trials if trials.dots(configs) else None


def prune_configs_by(
    top_k: int | None = 5,
    *,
    gpu: Gpu | GpuName | None = None,
    dtype: str | None = None,
    m: Size = "M",
    n: Size = "N",
    k: Size = "K",
    block_m: Size = BLOCK_M,
    block_n: Size = BLOCK_N,
    block_k: Size = BLOCK_K,
    split_k: str = "SPLIT_K",
) -> dict[str, Any]:
    """Keeps the `top_k` configs of a matmul that are predicted fastest, and never none.

    With `top_k=None` it drops only those that certainly cannot launch. The GPU, the types and the
    layout are by default those of the kernel's tensors; the other keywords name its arguments.
    """
    _require_top_k(top_k)
    names = Names("prune_configs_by", m, n, k, block_m, block_n, block_k, split_k, dtype)
    warn = _warning_once()

    def prune(configs: Sequence[Any], named_args: Values, **keywords: Any) -> list[Any]:
        values = {**named_args, **keywords}
        matmul = read_matmul(names, values, getattr(_calling_tuner(), "use_cuda_graph", False))
        tiles = [names.describe(config, values) for config in configs]
        chosen = list_gpus(gpu)[0] if gpu else launch_gpu(matmul.device)
        if trials := _trials_for(values, configs, chosen):
            matmul = with_kernel(matmul, trials, configs, tiles)
        ranking = Ranking(chosen, matmul, configs, tiles)
        kept = (
            ranking.fastest_that_fit(trials, top_k)
            if trials and top_k
            else ranking.possible(trials)
        )
        warn(ranking.caveat if top_k else None)
        return kept[:top_k] or [ranking.least_hopeless()]

    return {"early_config_prune": prune}
