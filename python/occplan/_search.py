"""Finding the fastest config from a few timings."""

import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import _core
from ._gpu import WARP_SIZE, Gpu, GpuName, choose

MOST_CONFIGS = 100_000
Config = TypeVar("Config", bound=Mapping[str, Any])
Figure = Callable[[Config], Any] | int | None
_ABSENT = object()


def _column(values: Sequence[Any]) -> tuple[list[float], bool]:
    """The values as numbers, and whether those are only labels."""
    if all(isinstance(v, numbers.Real) and abs(v) < 1e300 for v in values):  # type: ignore[operator]
        return [float(value) for value in values], False
    labels: dict[str, int] = {}
    return [labels.setdefault(repr(value), len(labels)) for value in values], True


def _require_whole(name: str, value: int, least: int) -> int:
    if not least <= operator.index(value) < 2**32:
        raise ValueError(f"{name}: expected a whole number from {least} to {2**32 - 1}")
    return value


class Search:
    """<occplan/search.h>, on dicts. `launches` has keywords for each config."""

    def __init__(
        self,
        configs: Sequence[Mapping[str, Any]],
        launches: Sequence[Mapping[str, Any]],
        gpu: Gpu | GpuName | None,
        estimates: Iterable[float | None] | None = None,
        budget: int | None = None,
        seed: int = 0,
    ) -> None:
        names = dict.fromkeys(name for config in configs for name in config)
        columns = [_column([config.get(name, _ABSENT) for config in configs]) for name in names]
        self._count = len(configs)
        self.times: dict[int, float | None] = {}
        self._search = _core.search(
            None if gpu is None else choose(gpu, None, None, None, None, None),
            [values[index] for index in range(self._count) for values, _ in columns],
            [is_label for _, is_label in columns],
            list(launches),
            [] if estimates is None else [time or 0 for time in estimates],
            0 if budget is None else _require_whole("budget", budget, 1),
            _require_whole("seed", seed, 0),
        )

    def ask(self) -> list[int]:
        return list(memoryview(_core.search_ask(self._search, self._count)).cast("I"))

    def tell(self, index: int, time: float | None) -> None:
        """None, infinity and NaN stand for a config that cannot run."""
        if time is not None and not hasattr(time, "__float__"):
            raise TypeError(f"configs[{index}]: expected a number or None, not {time!r:.60}")
        known = math.inf if time is None or math.isnan(time) else float(time)
        _core.search_tell(self._search, index, known)
        self.times[index] = known if known < math.inf else None

    def best(self) -> int | None:
        ran = {index: time for index, time in self.times.items() if time}
        return min(ran, key=ran.__getitem__, default=None)

    def estimates(self) -> list[float]:
        return list(memoryview(_core.search_estimates(self._search, self._count)).cast("d"))


@dataclass(frozen=True)
class Found(Generic[Config]):
    """It is false, and `best` is None, if no config ran."""

    best: Config | None
    tried: list[Config]
    times: list[float | None]
    estimates: list[float]

    def __bool__(self) -> bool:
        return self.best is not None

    def __repr__(self) -> str:
        return f"Found(best={self.best!r}, from {len(self.tried)} of {len(self.estimates)} configs)"


def launch_of(config: Config, **figures: Figure[Config]) -> dict[str, Any]:
    return {name: given(config) if callable(given) else given for name, given in figures.items()}


def _tritons_threads(config: Mapping[str, Any]) -> int | None:
    warps = config.get("num_warps")
    return (
        int(warps) * WARP_SIZE if isinstance(warps, numbers.Integral) and int(warps) > 0 else None
    )


def search(
    configs: Iterable[Config],
    measure: Callable[[list[Config]], Iterable[float | None]],
    gpu: Gpu | GpuName | None = None,
    *,
    blocks: Figure[Config] = None,
    threads: Figure[Config] = _tritons_threads,
    smem: Figure[Config] = None,
    regs: Figure[Config] = None,
    estimates: Iterable[float | None] | None = None,
    budget: int | None = None,
    seed: int = 0,
) -> Found[Config]:
    """Finds a fast config by timing a few. `measure` gets a list of them, and returns their times,
    with None for one that cannot run.

    The figures of the launch are numbers, or functions of a config. `estimates` are believed times,
    such as those that the search for another problem size ended with.
    """
    listed = list(itertools.islice(configs, MOST_CONFIGS + 1))
    if not 0 < len(listed) <= MOST_CONFIGS:
        count = "too many" if listed else 0
        raise ValueError(f"configs: there are {count}; expected from 1 to {MOST_CONFIGS}")
    for index, config in enumerate(listed):
        if not isinstance(config, Mapping):
            raise TypeError(f"configs[{index}]: expected a dict, not {config!r:.60}")
    launches = [launch_of(c, grid=blocks, threads=threads, smem=smem, regs=regs) for c in listed]
    state = Search(listed, launches, gpu, estimates, budget, seed)
    while batch := state.ask():
        given = measure([listed[index] for index in batch])
        times = list(given) if isinstance(given, Iterable) else None
        if times is None or len(times) != len(batch):
            raise ValueError(f"measure: expected a list of {len(batch)} times, not {given!r:.60}")
        for index, time in zip(batch, times, strict=True):
            state.tell(index, time)
    best = state.best()
    return Found(
        None if best is None else listed[best],
        [listed[index] for index in state.times],
        list(state.times.values()),
        state.estimates(),
    )
