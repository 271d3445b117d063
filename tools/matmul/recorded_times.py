"""Reads recorded matmul timings, and says how occplan is told about each kind."""

import csv
import gzip
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(__file__).resolve().parents[2] / "tests" / "data"
FITTING_FILES = (
    DATA / "triton" / "h100_times_fit.csv.gz",
    DATA / "triton" / "h100_kinds_times.csv.gz",
    DATA / "cutlass" / "rtx_2080_ti_times.csv.gz",
)
FIELDS = ("block_m", "block_n", "block_k", "num_warps", "num_stages")

_LINEAR = {"gpu": "h100-sxm", "layout": "rc", "cache": "cold"}
PROBLEMS: dict[str, dict[str, Any]] = {
    "fp16_rowmajor": {"gpu": "h100-sxm"},
    "bf16_linear": {**_LINEAR, "dtype": "bf16"},
    "fp8_linear": {**_LINEAR, "dtype": "fp8", "out_dtype": "bf16"},
    "int8_linear": {**_LINEAR, "dtype": "int8"},
    "tf32_rowmajor": {**_LINEAR, "dtype": "tf32", "layout": "rr"},
    "bf16_tma_persistent": {**_LINEAR, "dtype": "bf16", "loads": "tma", "persistent": True},
    "cutlass_2080_ti": {"gpu": "rtx-2080-ti", "style": "cutlass2", "layout": "rc"},
}

Config = tuple[int, ...]


class Recording(NamedTuple):
    kind: str
    shape: tuple[int, ...]
    times: dict[Config, float]

    def speed(self, picks: Iterable[Config]) -> float:
        """Of the fastest pick, against the best config. One with no time counts as the worst."""
        slowest = max(self.times.values())
        return min(self.times.values()) / min(self.times.get(pick, slowest) for pick in picks)


def read_rows(path: Path | str) -> list[dict[str, str]]:
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def config_of(row: Any) -> Config:
    return tuple(int(row[field]) for field in FIELDS)


def read_recordings(*paths: Path | str) -> list[Recording]:
    """A file without a `kind` column is from measure_times.py."""
    times: dict[tuple[str, tuple[int, ...]], dict[Config, float]] = defaultdict(dict)
    for row in (row for path in paths for row in read_rows(path)):
        key = row.get("kind", "fp16_rowmajor"), tuple(int(row[side]) for side in "mnk")
        times[key][config_of(row)] = float(row["microseconds"])
    return [Recording(*key, value) for key, value in times.items()]


def by_kind(recordings: Iterable[Recording]) -> dict[str, list[Recording]]:
    kinds = defaultdict(list)
    for recording in recordings:
        kinds[recording.kind].append(recording)
    return kinds


def offered_configs(kind: str) -> list[Config]:
    """All that an autotuner was given, with those that cannot launch or that spill."""
    if kind == "cutlass_2080_ti":
        return sorted({config_of(row) for row in read_rows(FITTING_FILES[2])})
    if kind == "fp16_rowmajor":
        return [config_of(row) for row in read_rows(DATA / "triton" / "h100_resources.csv")]
    rows = read_rows(DATA / "triton" / "h100_kinds_resources.csv")
    return [config_of(row) for row in rows if row["kind"] == kind]


def mean_speed(recordings: Sequence[Recording], picks: Iterable[Sequence[Config]]) -> float:
    """`picks` has a list for each recording."""
    return statistics.geometric_mean(r.speed(p) for r, p in zip(recordings, picks, strict=True))


def fixed_list(recordings: Sequence[Recording]) -> list[Config]:
    """Five configs that together do well on these shapes: each in turn is replaced by the best
    one for its place, until none changes."""
    configs = sorted({config for recording in recordings for config in recording.times})
    speeds = {config: [r.speed([config]) for r in recordings] for config in configs}

    def together(chosen: list[Config]) -> float:
        return statistics.geometric_mean(
            map(max, zip(*map(speeds.__getitem__, chosen), strict=True))
        )

    chosen: list[Config] = []
    previous = 0.0
    while True:
        for _ in range(5):
            chosen = [
                *chosen[-4:],
                max(configs, key=lambda config: together([*chosen[-4:], config])),
            ]
        if together(chosen) <= previous:
            return sorted(chosen, key=lambda config: -together([config]))
        previous = together(chosen)
