"""Fits data/matmul_model.json to the recorded times in tests/data. Needs NumPy and SciPy.

    ninja -C build tools/libtrial_model.so
    python fit_model.py build
    python fit_model.py build --folds 4

With --folds it writes nothing, and scores each shape with constants fitted without it.
"""

import argparse
import ctypes
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from recorded_times import (
    FITTING_FILES,
    PROBLEMS,
    Config,
    Recording,
    by_kind,
    fixed_list,
    mean_speed,
    offered_configs,
    read_recordings,
)
from scipy.optimize import minimize

Floats = NDArray[np.float64]
MODEL = Path(__file__).resolve().parents[2] / "data" / "matmul_model.json"
CONFIG_WORDS = 16
RANK = np.dtype([("index", "u4"), ("flags", "u4"), ("smem", "u8"), ("microseconds", "f8")])

# Configs predicted within about this share of the first count as picked too.
PICK_SOFTNESS = 0.025


class Trial:
    """Ranks one recording's configs with the library's own code."""

    def __init__(self, library: ctypes.CDLL, recording: Recording, configs: Sequence[Config]):
        settings = {**PROBLEMS[recording.kind], "shape": "x".join(map(str, recording.shape))}
        self.library, self.gpu = library, settings.pop("gpu").encode()
        words = [str(word).lower().encode() for pair in settings.items() for word in pair]
        self.settings = (ctypes.c_char_p * (len(words) + 1))(*words)
        self.configs = np.zeros((len(configs), CONFIG_WORDS), np.uint32)
        self.configs[:, :5] = configs
        self.measured = np.array([recording.times.get(config, np.nan) for config in configs])

    def ranks(self, constants: Floats) -> NDArray[Any]:
        ranks = np.empty(len(self.configs), RANK)
        count = ctypes.c_size_t(len(ranks))
        if not self.library.trial_ranks(
            constants.ctypes, self.gpu, self.settings, self.configs.ctypes, count, ranks.ctypes
        ):
            raise SystemExit(f"cannot rank the configs of {list(self.settings)}")
        return ranks[ranks["microseconds"] > 0]

    def loss(self, constants: Floats) -> float:
        """What the first pick loses, plus the time error of the configs near the best. An error
        that they all share changes no order, and counts for less."""
        ranks = self.ranks(constants)
        predicted, measured = np.log(ranks["microseconds"]), np.log(self.measured[ranks["index"]])
        behind = measured - measured.min()
        near = np.exp(-3 * behind) + 0.01
        near /= near.sum()
        shared = near @ (predicted - measured)
        error = near @ np.hypot(predicted - measured - shared, 0.02) + 0.3 * np.hypot(shared, 0.03)
        picked = np.exp((predicted[0] - predicted) / PICK_SOFTNESS)
        return float(error + picked @ behind / picked.sum())


def worth_fitting(recording: Recording) -> list[Config]:
    """The fast configs, and enough slow ones to keep them from looking fast."""
    limit = 1.8 * min(recording.times.values())
    return [c for i, (c, time) in enumerate(recording.times.items()) if time < limit or i % 5 == 0]


def fit(library: ctypes.CDLL, entries: list[Any], recordings: list[Recording]) -> Floats:
    trials = [Trial(library, recording, worth_fitting(recording)) for recording in recordings]
    constants = np.array([entry["value"] for entry in entries], float)
    free = np.array(["held" not in entry for entry in entries])

    def mean_loss(logs: Floats) -> float:
        constants[free] = np.exp(logs)
        return float(np.mean([trial.loss(constants) for trial in trials]))

    start = np.log(constants[free])
    bounds = [(at - 2, at + 2) for at in start]
    best = minimize(mean_loss, start, method="L-BFGS-B", bounds=bounds, options={"maxiter": 50})
    constants[free] = [float(f"{value:.3g}") for value in np.exp(best.x)]
    return constants


def cross_validate(library: ctypes.CDLL, entries: list[Any], folds: int) -> None:
    kinds = by_kind(read_recordings(*FITTING_FILES))
    offered = {kind: offered_configs(kind) for kind in kinds}
    results: dict[str, list[tuple[Recording, list[Config], list[Config]]]] = {k: [] for k in kinds}
    for fold in range(folds):
        kept = {k: [r for i, r in enumerate(rs) if i % folds != fold] for k, rs in kinds.items()}
        constants = fit(library, entries, [r for recordings in kept.values() for r in recordings])
        for kind, recordings in kinds.items():
            fixed = fixed_list(kept[kind])
            for recording in recordings[fold::folds]:
                order = Trial(library, recording, offered[kind]).ranks(constants)["index"]
                results[kind].append((recording, [offered[kind][i] for i in order[:5]], fixed))
    for kind, rows in results.items():
        left_out, picks, fixed_lists = zip(*rows, strict=True)
        print(
            f"{kind}: first pick {mean_speed(left_out, (each[:1] for each in picks)):.3f}, "
            f"best of five {mean_speed(left_out, picks):.3f}, "
            f"a fixed list of five {mean_speed(left_out, fixed_lists):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path)
    parser.add_argument("--folds", type=int)
    arguments = parser.parse_args()
    library = ctypes.CDLL(str(arguments.build.resolve() / "tools" / "libtrial_model.so"))
    library.trial_ranks.restype = ctypes.c_bool
    model = json.loads(MODEL.read_text())
    entries = list(model["constants"].values())
    if arguments.folds:
        cross_validate(library, entries, arguments.folds)
        return
    values = fit(library, entries, read_recordings(*FITTING_FILES))
    for entry, value in zip(entries, values, strict=True):
        entry["value"] = float(value)
    MODEL.write_text(json.dumps(model, indent=2) + "\n")


if __name__ == "__main__":
    main()
