"""Takes over the choice of configs in one of Triton's autotuners."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from .._gpu import Gpu
from .._matmul_names import Names, Values
from ._call import Call, UnknownKernel
from ._live import launch_gpu
from ._matmul import read_matmul
from ._matmul_kernel import with_kernel
from ._ranking import Ranking
from ._stand_in import Target, target_of
from ._trials import Trials
from ._tuning import Timing, Tuning, timing_of


class Wishes(NamedTuple):
    top_k: int | None
    gpu: Gpu | None
    names: Names
    names_sizes: bool  # whoever names a size wants to hear of a mistake in it


class _Waiting(list[Any]):
    """Configs in Triton's hands. The call's tensors go with them if it finds a stored result."""

    trials: Trials


def _launch_target(named: Gpu | None) -> Target | None:
    """None where Triton builds for something other than an NVIDIA GPU."""
    from triton import knobs
    from triton.runtime import driver

    if knobs.runtime.interpret:
        return None
    if named:
        return target_of(named)
    if driver.active.get_current_target().backend != "cuda":
        return None
    return target_of(launch_gpu(driver.active.get_current_device()))


class Steering:
    """Triton prunes, looks for stored results, and then times each config that is left. So all are
    left, and the first request for a time starts the real work."""

    def __init__(self, tuner: Any, wishes: Wishes, warn: Callable[[str | None], None]) -> None:
        self._tuner, self._wishes, self._warn = tuner, wishes, warn
        self._own_pruning, self._own_bench = tuner.prune_configs, tuner._bench
        self._name: str = tuner.base_fn.__name__
        self._waiting: weakref.ref[_Waiting] | None = None
        self._timings: dict[Any, Timing] | None = None
        self._believed: dict[Any, float] = {}  # after the last search

    def prune(self, keywords: Values) -> list[Any]:
        given = list(self._own_pruning(keywords))
        self._waiting = self._timings = None
        try:
            if not (target := _launch_target(self._wishes.gpu)):
                return given
            trials = Trials(Call(self._tuner, (), {**self._tuner.nargs, **keywords}), target)
        except (UnknownKernel, ValueError) as error:  # such as a chip that is too new
            self._warn(f"All configs of {self._name} are timed. {error}")
            return given
        top_k = self._wishes.top_k
        if top_k and len(given) > top_k:
            if self._wishes.names_sizes:
                self._wishes.names.shape(trials.call.values)
            if not keywords.get("warmup", True):
                # Stored results go by this list, and must not pass for those of timing everything.
                waiting = _Waiting(given[::-1])
                waiting.trials, self._waiting = trials, weakref.ref(waiting)
                return waiting
            if (ranking := self._ranking(trials, given)) and ranking.is_of_a_measured_kind:
                kept = ranking.fastest_that_fit(trials, top_k)
                return self._keep(trials, given, kept, "those predicted fastest")
        trials.build(given)
        return self._keep(trials, given, trials.not_refused(given), "all that fit")

    def _report(self, trials: Trials, kept: int, given: int, reason: str) -> None:
        from triton import knobs

        if knobs.autotuning.print:
            print(f"occplan: {self._name} keeps {kept} of {given} configs: {reason}")
        for cell in trials.unbuilt()[:1]:
            self._warn(f"Triton cannot build some configs of {self._name}. {cell.reason}")

    def _keep(self, trials: Trials, given: list[Any], kept: list[Any], reason: str) -> list[Any]:
        self._report(trials, len(kept), len(given), reason)
        # With nothing to keep, Triton's own error is the one that callers expect.
        return kept or [min(given, key=trials.size)]

    def _ranking(self, trials: Trials, given: list[Any]) -> Ranking | None:
        """None unless the model describes the kernel."""
        names, values = self._wishes.names, trials.call.values
        try:
            matmul = read_matmul(names, values, self._tuner.use_cuda_graph)
            tiles = [names.describe(config, values) for config in given]
            matmul = with_kernel(matmul, trials, given, tiles)
            if matmul.unmodelled:
                return None
            ranking = Ranking(trials.target.gpu, matmul, given, tiles)
            ranking.microseconds()
        except ValueError:
            return None
        self._warn(ranking.caveat if ranking.is_of_a_measured_kind else None)
        return ranking

    def _tune(self, trials: Trials, given: list[Any], bench: Callable[[Any], Timing]) -> Tuning:
        tuning, ranking = Tuning(trials, given, bench), self._ranking(trials, given)
        reason = "those that a search chose"
        if ranking and ranking.is_of_a_measured_kind:
            if tuning.follow(ranking, self._wishes.top_k or 1):
                reason = "those predicted fastest"
            else:
                reason += ", after the first times contradicted the matmul model"
                tuning.search(ranking.microseconds())
        else:
            self._believed = tuning.search(ranking.microseconds() if ranking else self._believed)
        tuning.finish()
        self._report(trials, len(tuning.timings), len(given), reason)
        return tuning

    def bench(self, *args: Any, config: Any, **keywords: Any) -> Timing:
        def bench(config: Any) -> Timing:
            return self._own_bench(*args, config=config, **keywords)

        listed, self._waiting = self._waiting() if self._waiting else None, None
        if listed:
            self._timings = self._tune(listed.trials, listed[::-1], bench).timings
            # Triton is going through this list, and so goes on with only those that were timed.
            listed[1:] = self._timings
        return bench(config) if self._timings is None else timing_of(config, self._timings)
