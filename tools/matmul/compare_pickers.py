"""Scores occplan, a fixed list and nvMatmulHeuristics on recorded times. No GPU needed.

python compare_pickers.py ../../tests/data/triton/h100_times_held_out.csv.gz
"""

import math
import statistics
import sys

import nvMatmulHeuristics as heuristics
import occplan
from fit_model import read_shapes
from triton_kernel import FIXED_LIST, STANDARD_CONFIGS, Config


def from_occplan(shape: list[int]) -> list[Config]:
    ranked = occplan.rank("h100-sxm", shape=shape, top=5).configs
    return [Config(*(entry[field] for field in Config._fields)) for entry in ranked]


def from_nvidia(shape: list[int], runnable: list[Config]) -> list[Config]:
    """Its picks use more stages, and split-K, so each becomes the nearest config that runs."""
    flags = heuristics.NvMatmulHeuristicsFlags.PERF_MODEL_BASED_AUTO_TUNING
    library = heuristics.NvMatmulHeuristicsInterface(
        heuristics.NvMatmulHeuristicsTarget.TRITON, "HSH", flags=flags
    )
    layout = heuristics.NvMatmulHeuristicsMatmulLayout.NN_ROW_MAJOR
    gpu = library.createHardwareDescriptor()
    library.setHardwarePredefinedGpu(gpu, heuristics.NvMatmulHeuristicsNvidiaGpu.H100_SXM)
    library.loadInternalDiscoverySet(layout, gpu)
    kernels = [entry["kernel"] for entry in library.get_with_mnk(*shape, layout, 32, gpu)]
    library.handle = None  # version 0.1.0.27 crashes when it frees itself
    picks = []
    for k in sorted(kernels, key=lambda kernel: kernel.split_k > 1):
        warps = k.cta_tile_m * k.cta_tile_n / (k.warp_tile_m * k.warp_tile_n)
        wanted = (k.cta_tile_m, k.cta_tile_n, k.cta_tile_k, warps, min(k.stages, 5))
        distances = [
            sum(abs(math.log(a / b)) for a, b in zip(c, wanted, strict=True)) for c in runnable
        ]
        picks.append(runnable[distances.index(min(distances))])
    return list(dict.fromkeys(picks))[:5]


def main() -> None:
    speeds: dict[str, list[list[float]]] = {
        "occplan": [],
        "fixed list": [],
        "nvMatmulHeuristics": [],
    }
    for recorded in read_shapes(sys.argv[1]):
        shape = recorded.sides.tolist()
        times = {
            Config(*c[:5]): t
            for c, t in zip(recorded.configs.tolist(), recorded.times, strict=True)
        }
        runnable = [config for config in STANDARD_CONFIGS if config in times]
        for name, picks in zip(
            speeds, (from_occplan(shape), FIXED_LIST, from_nvidia(shape, runnable)), strict=True
        ):
            speeds[name].append([min(times.values()) / times[pick] for pick in picks])
    for name, rows in speeds.items():
        first, five = (
            statistics.geometric_mean(max(row[:count]) for row in rows) for count in (1, 5)
        )
        print(f"{name}: first pick {first:.3f}, best of five {five:.3f}")


if __name__ == "__main__":
    main()
