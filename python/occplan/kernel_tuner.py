"""Keeps Kernel Tuner from compiling configs that cannot launch, and from timing all the rest.

tune_kernel(..., restrictions=occplan.kernel_tuner.restriction(tune_params, min_occupancy=0.25))
tune_kernel(..., strategy=occplan.kernel_tuner.Strategy())
"""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ._gpu import Gpu, GpuName
from ._plan import plan
from ._search import MOST_CONFIGS, Search, launch_of

Amount = int | Callable[[Mapping[str, Any]], int] | None
BLOCK_SIZE_NAMES = ("block_size_x", "block_size_y", "block_size_z")


def restriction(
    tune_params: Iterable[str],
    gpu: Gpu | GpuName | None = None,
    *,
    smem: Amount = None,
    static_smem: Amount = None,
    regs: Amount = None,
    min_blocks: int = 1,
    min_occupancy: float = 0.0,
    block_size_names: Sequence[str] = BLOCK_SIZE_NAMES,
) -> Callable[..., bool]:
    """Each amount is a number, or a function of the parameters. The default GPU is device 0."""
    names = list(tune_params)
    if not set(block_size_names) & set(names):
        raise ValueError(f"none of {', '.join(block_size_names)} is tuned; pass block_size_names")
    chosen = gpu if isinstance(gpu, Gpu) else Gpu(gpu)

    # Kernel Tuner passes a dict, keywords, or the values in order, depending on the step.
    def is_worth_trying(*values: Any, **keywords: Any) -> bool:
        given_dict = len(values) == 1 and isinstance(values[0], Mapping)
        parameters = values[0] if given_dict else keywords or dict(zip(names, values, strict=True))
        result = plan(
            chosen,
            threads=[parameters.get(name, 1) for name in block_size_names],
            **launch_of(parameters, smem=smem, static_smem=static_smem, regs=regs),
        )
        return (
            result.launchable
            and result.blocks_per_sm >= min_blocks
            and result.occupancy >= min_occupancy
        )

    return is_worth_trying


def _as_time(cost: Any) -> float | None:
    """A failure costs the largest float, and a rate is negated."""
    if isinstance(cost, Sequence):
        raise ValueError("objective: occplan's search takes only one")
    return None if not 0 < abs(cost) < 1e300 else float(cost if cost > 0 else -1 / cost)


class Strategy:
    """`occplan.search` as a `strategy`. The amounts are as for `restriction`."""

    def __init__(
        self,
        gpu: Gpu | GpuName | None = None,
        *,
        blocks: Amount = None,
        smem: Amount = None,
        regs: Amount = None,
        block_size_names: Sequence[str] = BLOCK_SIZE_NAMES,
        seed: int = 0,
    ) -> None:
        self._gpu, self._sides, self._seed = gpu, block_size_names, seed
        self._amounts = {"grid": blocks, "smem": smem, "regs": regs}

    def tune(self, searchspace: Any, runner: Any, tuning_options: Any) -> list[dict[str, Any]]:
        from kernel_tuner.strategies.common import CostFunc
        from kernel_tuner.util import StopCriterionReached

        points = sorted(searchspace.list, key=repr)
        if len(points) > MOST_CONFIGS:
            points = random.Random(self._seed).sample(points, MOST_CONFIGS)
        configs = [dict(zip(searchspace.tune_params, point, strict=True)) for point in points]
        sides = [name for name in self._sides if name in searchspace.tune_params]
        launches = [
            launch_of(c, **self._amounts, threads=math.prod(map(c.__getitem__, sides)))
            for c in configs
        ]
        budget = tuning_options.strategy_options.get("max_fevals")
        search = Search(configs, launches, self._gpu, budget=budget, seed=self._seed)
        cost = CostFunc(searchspace, tuning_options, runner, snap=False)
        with suppress(StopCriterionReached):
            while batch := search.ask():
                values = cost.eval_all([points[index] for index in batch], check_restrictions=False)
                for index, value in zip(batch, values, strict=True):
                    search.tell(index, _as_time(value))
        return list(cost.results)
