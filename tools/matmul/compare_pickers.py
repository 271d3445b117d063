"""Scores occplan on recorded times, kind by kind, beside a fixed list of five. No GPU needed.

    python compare_pickers.py times.csv

The file is from measure_kinds.py or measure_times.py. A figure is the speed against the best
config, as a geometric mean over shapes. The fixed list is chosen on the model's fitting shapes.
"""

import argparse
import math
import statistics
from collections.abc import Sequence

import occplan
from recorded_times import (
    FIELDS,
    FITTING_FILES,
    PROBLEMS,
    Config,
    Recording,
    by_kind,
    config_of,
    fixed_list,
    mean_speed,
    offered_configs,
    read_recordings,
)


def from_occplan(recording: Recording, offered: Sequence[Config]) -> list[Config]:
    configs = [dict(zip(FIELDS, config, strict=True)) for config in offered]
    keywords = {**PROBLEMS[recording.kind], "configs": configs}
    return [
        config_of(entry) for entry in occplan.rank(shape=recording.shape, top=5, **keywords).configs
    ]


def from_nvidia(recording: Recording) -> list[Config]:
    """Its picks use more stages, and split-K, so each becomes the nearest config that runs."""
    import nvMatmulHeuristics as heuristics

    flags = heuristics.NvMatmulHeuristicsFlags.PERF_MODEL_BASED_AUTO_TUNING
    library = heuristics.NvMatmulHeuristicsInterface(
        heuristics.NvMatmulHeuristicsTarget.TRITON, "HSH", flags=flags
    )
    layout = heuristics.NvMatmulHeuristicsMatmulLayout.NN_ROW_MAJOR
    gpu = library.createHardwareDescriptor()
    library.setHardwarePredefinedGpu(gpu, heuristics.NvMatmulHeuristicsNvidiaGpu.H100_SXM)
    library.loadInternalDiscoverySet(layout, gpu)
    kernels = [entry["kernel"] for entry in library.get_with_mnk(*recording.shape, layout, 32, gpu)]
    library.handle = None  # version 0.1.0.27 crashes when it frees itself
    runnable = sorted(recording.times)
    picks = []
    for k in sorted(kernels, key=lambda kernel: kernel.split_k > 1):
        warps = k.cta_tile_m * k.cta_tile_n / (k.warp_tile_m * k.warp_tile_n)
        wanted = (k.cta_tile_m, k.cta_tile_n, k.cta_tile_k, warps, min(k.stages, 5))
        distances = [
            sum(abs(math.log(a / b)) for a, b in zip(c, wanted, strict=True)) for c in runnable
        ]
        picks.append(runnable[distances.index(min(distances))])
    return list(dict.fromkeys(picks))[:5]


def first_and_five(recordings: Sequence[Recording], picks: Sequence[list[Config]]) -> list[float]:
    return [mean_speed(recordings, (each[:count] for each in picks)) for count in (1, 5)]


def print_row(name: str, shapes: int, figures: Sequence[float]) -> None:
    print(f"| {name} | {shapes} |", *(f"{figure:.3f} |" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+")
    parser.add_argument("--nvidia", action="store_true", help="add nvMatmulHeuristics, for fp16")
    arguments = parser.parse_args()
    fitting = by_kind(read_recordings(*FITTING_FILES))
    scored = read_recordings(*arguments.files)

    print("| Kind | Shapes | First pick | Best of five | A fixed list of five |")
    print("| --- | --- | --- | --- | --- |")
    table = []
    for kind, recordings in by_kind(scored).items():
        offered = offered_configs(kind)
        figures = first_and_five(recordings, [from_occplan(r, offered) for r in recordings])
        figures.append(mean_speed(recordings, [fixed_list(fitting[kind])] * len(recordings)))
        print_row(f"`{kind}`", len(recordings), figures)
        table.append(figures)
        if arguments.nvidia and kind == "fp16_rowmajor":
            theirs = first_and_five(recordings, [from_nvidia(r) for r in recordings])
            print_row("The same, by nvMatmulHeuristics", len(recordings), theirs)
    if len(table) > 1:
        print_row(
            "All", len(scored), [statistics.geometric_mean(c) for c in zip(*table, strict=True)]
        )
    if seen := [r for r in scored if any(r.shape == f.shape for f in fitting[r.kind])]:
        print(f"\n{len(seen)} of these {len(scored)} shapes were used for fitting.")


if __name__ == "__main__":
    main()
