"""The time model proposes a matmul's configs, and the compiler says which of them fit."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from .._gpu import Gpu
from .._matmul import rank
from .._matmul_names import MatmulConfig
from ..results import RankedConfig
from ._matmul import Matmul
from ._trials import Trials

NOT_PLAIN = (
    "This kernel is not a plain matmul of two whole matrices, so the order of its configs is "
    "unmeasured."
)


class Ranking:
    """Configs that differ only in what the model does not see share one tile, and one fate."""

    def __init__(
        self, gpu: Gpu, matmul: Matmul, configs: Sequence[Any], tiles: Sequence[MatmulConfig]
    ) -> None:
        self._gpu, self._matmul = gpu, matmul
        alike: dict[str, tuple[MatmulConfig, list[Any]]] = {}
        for config, tile in zip(configs, tiles, strict=True):
            alike.setdefault(str(tile), (tile, []))[1].append(config)
        self._tiles, self._groups = map(list, zip(*alike.values(), strict=True))
        self.caveat: str | None = None if matmul.is_plain else NOT_PLAIN
        splits = any((tile.get("split_k") or 1) > 1 for tile in tiles)
        self.is_of_a_measured_kind = matmul.is_plain and not (splits or "b_dtype" in matmul.problem)

    def _order(self, tiles: Sequence[MatmulConfig]) -> list[RankedConfig]:
        """Where the layout is open, each one's order takes its turn."""
        orders = []
        for layout in self._matmul.layouts:
            problem = self._matmul.problem | {"layout": layout}
            ranked = rank(self._gpu, configs=tiles, **problem)
            self.caveat = self.caveat or ranked.caveat
            orders.append(ranked.configs)
        entries: dict[int, RankedConfig] = {}
        for entry in itertools.chain(*zip(*orders, strict=True)):
            entries.setdefault(entry.index, entry)
        return sorted(entries.values(), key=lambda entry: not entry.launchable)

    @cached_property
    def _ranked(self) -> list[RankedConfig]:
        return self._order(self._tiles)

    def microseconds(self) -> dict[Any, float]:
        """Of each config that the model expects to launch."""
        order = self._ranked
        return {c: e.microseconds for e in order for c in self._groups[e.index] if e.microseconds}

    def _settle_doubts(self, trials: Trials) -> list[Any]:
        """The model's sizes are a plain kernel's, and this one may need less. So a config that it
        finds too large is ranked as if it fitted, and compiled if it would then come first.
        Returns the configs that the model cannot rank even so."""
        order = self._ranked
        doubted = {entry.index for entry in order if not entry.launchable}
        room: MatmulConfig = {"smem": max((e.smem for e in order if e.launchable), default=1)}
        as_if = self._order([t | room if i in doubted else t for i, t in enumerate(self._tiles)])
        to_beat = order[0].microseconds or float("inf")
        ahead = [e.index for e in as_if if e.index in doubted and (e.microseconds or 0) < to_beat]
        trials.measure([config for index in ahead for config in self._groups[index]])
        for index in ahead:
            cells = (trials.cell(config) for config in self._groups[index])
            if sizes := [cell.smem or 1 for cell in cells if cell.launchable]:
                self._tiles[index] = self._tiles[index] | {"smem": min(sizes)}
        if ahead:
            self._ranked = self._order(self._tiles)
        return [c for entry in as_if if not entry.launchable for c in self._groups[entry.index]]

    def fastest_that_fit(self, trials: Trials, top_k: int) -> list[Any]:
        """The configs of `top_k` tiles, best first, and then any that could not be ranked."""
        unranked = self._settle_doubts(trials)
        waiting = [self._groups[entry.index] for entry in self._ranked]
        kept: list[list[Any]] = []
        while waiting and len(kept) < top_k:
            batch, waiting = waiting[: top_k - len(kept)], waiting[top_k - len(kept) :]
            trials.measure([*itertools.chain(*batch)])
            trials.build([*itertools.chain(*batch)])
            kept += filter(None, map(trials.not_refused, batch))
        best = [*itertools.chain(*kept)]
        trials.build(unranked)
        return best + [config for config in trials.not_refused(unranked) if config not in best]

    def possible(self, trials: Trials | None) -> list[Any]:
        """All but those that certainly cannot launch, best first. Without the compiler, that is
        the model's lower bound, which holds for a plain kernel whose loop has several steps."""
        order = [(e, c) for e in self._ranked for c in self._groups[e.index]]
        if trials:
            trials.measure([config for entry, config in order if not entry.launchable])
            return trials.not_refused([config for _, config in order])
        depth = self._matmul.shape[2]
        return [
            config
            for entry, config in order
            if not (entry.impossible and self._matmul.is_plain and entry.block_k < depth)
        ]

    def least_hopeless(self) -> Any:
        return self._groups[self._ranked[0].index][0]
