"""Recorded times of whole spaces of configs, and what a search finds in them."""

import math
import random
import statistics
from collections import defaultdict
from typing import NamedTuple

import occplan
from recorded_times import DATA, FIELDS, read_recordings, read_rows


class Space(NamedTuple):
    configs: list
    times: dict  # by the values of a config; one that cannot run has none
    blocks: dict

    def search(self, noise=0.0, **keywords):
        """The speed that it finds, against the best; and the result."""
        pick = random.Random(0)

        def measure(batch):
            times = [self.times.get(tuple(config.values())) for config in batch]
            return [time and time * pick.lognormvariate(0, noise) for time in times]

        facts = {"gpu": "h200", "blocks": lambda config: self.blocks[tuple(config.values())]}
        found = occplan.search(self.configs, measure, **facts | keywords)
        return min(self.times.values()) / self.times[tuple(found.best.values())], found


def recorded_spaces(name):
    spaces = defaultdict(lambda: Space([], {}, {}))
    for row in read_rows(DATA / f"triton/h200_{name}.csv.gz"):
        space = spaces[row["kernel"], row["shape"]]
        config = {name: int(v) for name, v in (word.split("=") for word in row["config"].split())}
        space.configs.append(config)
        space.blocks[tuple(config.values())] = int(row["blocks"])
        if row["us"]:
            space.times[tuple(config.values())] = float(row["us"])
    return spaces


def five_kernels():
    return recorded_spaces("spaces")


def held_out_matmuls(whole=False):
    """Unless they are whole, each is cut to about 100 configs at random."""
    pick = random.Random(0)
    for kind, (m, n, _), times in read_recordings(DATA / "triton/h100_kinds_held_out.csv.gz"):
        for place, count in enumerate(() if whole else (3, 3, 2, 2, 3)):
            values = sorted({config[place] for config in times})
            kept = values[pick.randint(0, max(len(values) - count, 0)) :][:count]
            times = {config: time for config, time in times.items() if config[place] in kept}
        most = 132 if "persistent" in kind else math.inf
        blocks = {c: min(math.ceil(m / c[0]) * math.ceil(n / c[1]), most) for c in times}
        yield Space([dict(zip(FIELDS, config, strict=True)) for config in times], times, blocks)


def score(spaces, seeds, **keywords):
    """The mean speed, its 5th percentile, and the mean number of configs that were timed."""
    runs = [space.search(seed=seed, **keywords) for space in spaces for seed in range(seeds)]
    speeds = [speed for speed, _ in runs]
    timed = statistics.mean(len(found.tried) for _, found in runs)
    return statistics.mean(speeds), statistics.quantiles(speeds, n=20)[0], timed
