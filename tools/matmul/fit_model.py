"""Fits data/matmul_model.json to measured times, and scores it on others. Needs NumPy and SciPy.

ninja -C build tools/libtrial_model.so
python fit_model.py build FIT.csv [HELD_OUT.csv...]
"""

import csv
import ctypes
import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Floats = NDArray[np.float64]
MODEL = Path(__file__).resolve().parents[2] / "data" / "matmul_model.json"
CONFIG_WORDS = 16
SHARES = ("hidden_share", "dram_share", "l2_share", "wgmma_lag")

# Configs predicted within about this share of the first count as picked too.
PICK_SOFTNESS = 0.025


class Shape(NamedTuple):
    sides: NDArray[np.uint32]
    configs: NDArray[np.uint32]
    times: Floats


def read_shapes(path: str) -> list[Shape]:
    rows = defaultdict(list)
    with (gzip.open if path.endswith(".gz") else open)(path, "rt") as file:
        for row in list(csv.reader(file))[1:]:
            rows[tuple(row[:3])].append([float(value) for value in row[3:9]])
    shapes = []
    for sides, values in rows.items():
        table = np.array(values)
        configs = np.zeros((len(table), CONFIG_WORDS), np.uint32)
        configs[:, :5] = table[:, :5]
        shapes.append(Shape(np.array(sides, np.uint32), configs, table[:, 5]))
    return shapes


def predict(library: ctypes.CDLL, constants: Floats, shape: Shape) -> Floats:
    times = np.empty(len(shape.times))
    count = ctypes.c_size_t(len(times))
    if not library.trial_times(
        constants.ctypes, shape.sides.ctypes, shape.configs.ctypes, count, times.ctypes
    ):
        sys.exit(f"cannot rank the configs of {shape.sides}")
    return times


def loss(predicted: Floats, measured: Floats) -> float:
    """What the first pick loses, plus the time error of the configs near the best."""
    behind = np.log(measured / measured.min())
    picked = np.exp(-np.log(predicted / predicted.min()) / PICK_SOFTNESS)
    error = np.sqrt(np.log(predicted / measured) ** 2 + 1e-3)
    return float(
        np.average(behind, weights=picked) + np.average(error, weights=np.exp(-2 * behind))
    )


def score(predicted: Floats, measured: Floats) -> tuple[float, float, float]:
    speeds = measured.min() / measured[np.argsort(predicted, kind="stable")]
    errors = abs(predicted / measured - 1)[measured < 2 * measured.min()]
    return speeds[0], speeds[:5].max(), float(np.median(errors))


def main() -> None:
    build, fit_path, *held_out = sys.argv[1:]
    library = ctypes.CDLL(f"{build}/tools/libtrial_model.so")
    library.trial_times.restype = ctypes.c_bool
    model = json.loads(MODEL.read_text())
    entries = model["constants"]
    shapes = read_shapes(fit_path)

    def mean_loss(logs: Floats) -> float:
        return float(np.mean([loss(predict(library, np.exp(logs), s), s.times) for s in shapes]))

    start = np.log([entry["value"] for entry in entries.values()])
    bounds = [
        (at - 2, 0 if name in SHARES else at + 2) for name, at in zip(entries, start, strict=True)
    ]
    best = minimize(mean_loss, start, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60})
    for entry, value in zip(entries.values(), np.exp(best.x), strict=True):
        entry["value"] = float(f"{value:.3g}")
    MODEL.write_text(json.dumps(model, indent=2) + "\n")

    constants = np.array([entry["value"] for entry in entries.values()])
    for path in (fit_path, *held_out):
        scores = [score(predict(library, constants, s), s.times) for s in read_shapes(path)]
        first, five, error = np.exp(np.log(scores).mean(axis=0))
        print(f"{path}: first pick {first:.3f}, best of five {five:.3f}, median error {error:.1%}")


if __name__ == "__main__":
    main()
