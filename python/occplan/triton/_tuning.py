"""Timing the configs of one call: the few that the matmul model picks, or those of a search."""

import math
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .._gpu import WARP_SIZE
from .._search import Search
from ._call import Call
from ._progress import Progress
from ._ranking import Ranking
from ._trials import Trials

Timing = Any  # Triton's: the median and two other quantiles, in ms, unless `do_bench` is the user's
MOST_BLOCKS = 2**31 - 1

# A brief run is usually within 2% of a full one. After a pause, the GPU needs to warm up.
BRIEF_MS, WARM_UP_MS = 5, 25
FINALISTS, CLOSE = 3, 1.03

# On the shapes that the model was fitted on, one in 25 is further off than one of these.
MOST_DISORDER, MOST_ERROR = 1.25, 1.35


def _median(timing: Timing) -> float:
    return float(timing[0] if isinstance(timing, Sequence) else timing)


def timing_of(config: Any, timings: dict[Any, Timing]) -> Timing:
    """For one that was not timed, infinity in a form that Triton can compare with the others."""
    best = min(timings.values(), key=_median)
    never = type(best)([math.inf] * len(best)) if isinstance(best, list | tuple) else math.inf
    return timings.get(config, never)


def _launch_of(call: Call, config: Any) -> dict[str, Any]:
    try:
        blocks = min(call.block_count(config) or 0, MOST_BLOCKS)
    except Exception:  # the user's grid, which fails again if this config is ever launched
        blocks = 0
    return {"grid": blocks or None, "threads": config.num_warps * WARP_SIZE}


class Tuning:
    """`bench` is Triton's own, so hooks and `restore_value` work as they do without occplan."""

    def __init__(self, trials: Trials, configs: list[Any], bench: Callable[[Any], Timing]) -> None:
        self._trials, self._configs, self._bench = trials, configs, bench
        self._tuner = trials.call.tuner
        self._progress = Progress()
        self.timings: dict[Any, Timing] = {}

    def _best(self) -> float:
        return min(map(_median, self.timings.values()), default=math.inf)

    def _bench_briefly(self, config: Any, warmup: int) -> Timing:
        if self._tuner._do_bench:  # the user's own has no way to be asked for a short run
            return self._bench(config)
        usual = self._tuner.do_bench
        self._tuner.do_bench = partial(usual, warmup=warmup, rep=BRIEF_MS)
        try:
            return self._bench(config)
        finally:
            self._tuner.do_bench = usual

    def _time(self, configs: Sequence[Any]) -> None:
        for place, config in enumerate(configs):
            self.timings[config] = self._bench_briefly(config, 1 if place else WARM_UP_MS)
            done = f"{len(self.timings)} of the {len(self._configs)} configs"
            self._progress.show(f"timed {done} of {self._trials.call.name}")

    def _time_the_leaders(self) -> None:
        """At Triton's usual length, until no brief time is ahead of theirs."""
        best = math.inf
        leaders = sorted(self.timings, key=lambda config: _median(self.timings[config]))
        for place, config in enumerate(leaders):
            if _median(self.timings[config]) >= best * (CLOSE if place < FINALISTS else 1):
                break
            self.timings[config] = self._bench(config)
            best = min(best, _median(self.timings[config]))

    def _contradicts(self, ranking: Ranking) -> bool:
        estimates = ranking.microseconds()
        fastest: dict[float, float] = {}  # of the configs that the model cannot tell apart
        for config, timing in self.timings.items():
            if estimate := estimates.get(config):
                fastest[estimate] = min(1000 * _median(timing), fastest.get(estimate, math.inf))
        ratios = [time / estimate for estimate, time in fastest.items()]
        if not ratios or not 0 < min(ratios) <= max(ratios) <= MOST_DISORDER * min(ratios):
            return True
        has_unit = not self._tuner._do_bench
        return has_unit and not 1 / MOST_ERROR < statistics.median(ratios) < MOST_ERROR

    def follow(self, ranking: Ranking, top_k: int) -> bool:
        """False if the times contradict the model."""
        self._time(ranking.fastest_that_fit(self._trials, top_k))
        return not self._contradicts(ranking)

    def _tell(self, search: Search, indexes: Sequence[int]) -> None:
        for index in indexes:
            time = _median(self.timings.get(self._configs[index], math.inf))
            search.tell(index, max(time, sys.float_info.min))

    def search(self, believed: dict[Any, float]) -> dict[Any, float]:
        """Returns the times that are believed afterwards."""
        trials, configs = self._trials, self._configs
        search = Search(
            [config.all_kwargs() for config in configs],
            [_launch_of(trials.call, config) for config in configs],
            trials.target.gpu,
            [believed.get(config) for config in configs],
        )
        self._tell(search, [at for at, config in enumerate(configs) if config in self.timings])
        while indexes := search.ask():
            batch = [configs[index] for index in indexes]
            trials.measure(batch)
            self._time(trials.build_in_time(batch))
            self._tell(search, indexes)
        if self._best() == math.inf:
            self._time([c for c in trials.not_refused(configs) if c not in self.timings])
        return dict(zip(configs, search.estimates(), strict=True))

    def finish(self) -> None:
        """If nothing ran, the smallest wins, so that Triton raises its usual error."""
        if not self._tuner._do_bench:
            self._time_the_leaders()
        self._progress.end()
        if self._best() == math.inf:
            self.timings = {min(self._configs, key=self._trials.size): [sys.float_info.max]}
