"""Other people's kernels, each timed in many forms, and what occplan's tries did to them."""

import csv
import gzip
import itertools
import re
from statistics import geometric_mean

import occplan

NOTABLE = 1.03


class Form:
    def __init__(self, row):
        self.name = row["form"]
        for key in ("grid", "threads", "regs", "static_smem", "smem", "words_differing"):
            setattr(self, key, int(row[key]))
        self.spills = int(row["spill_stores"] or 0)
        self.blocks_per_sm = int(row["blocks_per_sm"] or 0)
        self.number = int((re.findall(r"_(\d+)$", self.name) or [0])[0])
        self.time = float(row["us_again"])
        self.wrote = int(row["words_written"]) > 0

    def plan(self):
        keys = ("grid", "threads", "regs", "static_smem", "smem")
        return occplan.plan(gpu="h100", **{key: getattr(self, key) for key in keys})


def kernels(path):
    """Of those that repeat their own results, the forms that gave the same; the original first."""
    with gzip.open(path, "rt") as file:
        rows = list(csv.DictReader(file))
    for _, group in itertools.groupby(rows, lambda row: (row["program"], row["kernel"])):
        original, again, *others = map(Form, group)
        if original.wrote and not again.words_differing:
            original.time = (original.time + again.time) / 2
            yield [original, *(f for f in others if not f.words_differing and f.time > 0)]


def named(forms, prefix):
    return [form for form in forms if re.fullmatch(prefix + r"_?[\dx]*", form.name)]


def form_for(change, forms):
    """The timed form that is nearest to a try; None if there is none."""
    if change.min_blocks:
        bounded = [form for form in named(forms, "bounds") if form.number]
        fitting = [f for f in bounded if f.regs <= change.regs]
        return min(fitting, key=lambda f: abs(f.number - change.min_blocks), default=None)
    if change.threads:
        shapes = [forms[0], *named(forms, "block")]
        return next((form for form in shapes if form.threads == change.threads), None)
    return next((f for f in named(forms, "waves") if f.grid == change.blocks), None)


def speedups(start, forms, chosen):
    timed = (form_for(change, forms) for change in chosen(start.plan().tries))
    return [start.time / form.time for form in timed if form]


def of_kind(kind):
    return lambda tries: [change for change in tries if change.kind == kind]


def first_tries(path):
    return [s for forms in kernels(path) for s in speedups(forms[0], forms, lambda t: t[:1])]


def larger_blocks(forms):
    """Few kernels came with small blocks, so their smaller forms are starting points too."""
    starts = [forms[0], *(form for form in named(forms, "block") if form.threads <= 128)]
    return [s for start in starts for s in speedups(start, forms, of_kind("larger_blocks"))]


def next_step_up(forms):
    fills = forms[0].grid > 132 * forms[0].blocks_per_sm
    more = [f for f in named(forms, "bounds") if fills and f.blocks_per_sm > forms[0].blocks_per_sm]
    return sorted(more, key=lambda form: form.number)[:1]


def half_the_blocks(forms):
    padded = named(forms, "padded_small_l1")
    fills = forms[0].grid > 132 * forms[0].blocks_per_sm
    halves = [f for f in padded if fills and 2 * f.blocks_per_sm == padded[0].blocks_per_sm]
    return [half.time / padded[0].time for half in halves[:1]]


TRIALS = {
    "smaller blocks": lambda forms: speedups(forms[0], forms, of_kind("smaller_blocks")),
    "larger blocks": larger_blocks,
    "free registers": lambda forms: speedups(forms[0], forms, of_kind("more_registers")),
    "giving up a block": lambda forms: [
        f.time / forms[0].time for f in next_step_up(forms) if f.spills
    ],
    "fewer registers": lambda forms: [
        forms[0].time / f.time for f in next_step_up(forms) if not f.spills
    ],
    "a full grid": lambda forms: speedups(forms[0], forms, of_kind("grid")),
    "a larger L1 cache": lambda forms: [
        f.time / forms[0].time for f in named(forms, "padded_small_l1")[:1]
    ],
    "twice the blocks": half_the_blocks,
}


def tally(ratios):
    """Launches, those that got faster, those that got slower, and the geometric mean."""
    faster = sum(ratio >= NOTABLE for ratio in ratios)
    slower = sum(ratio <= 1 / NOTABLE for ratio in ratios)
    return len(ratios), faster, slower, round(geometric_mean(ratios), 2)


def trial(name, *paths):
    return tally([s for path in paths for forms in kernels(path) for s in TRIALS[name](forms)])
