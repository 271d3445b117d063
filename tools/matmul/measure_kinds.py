"""Times each kind of triton_kinds.py on the live GPU, for each config and shape, as CSV.

    python measure_kinds.py --compile-only
    python measure_kinds.py --kind fp8_linear --shape 64x4096x4096 512x768x1024 > times.csv
    python measure_kinds.py --random 12 --seed 3 > times.csv

A time is the median of 7 launches, with L2 flushed before each as `triton.autotune` does. Configs
that cannot launch, spill heavily or give a wrong result have no row. Sides are multiples of 16.
"""

import argparse
import csv
import multiprocessing
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import triton
from triton_kernel import Config
from triton_kinds import KINDS, configs, launcher, operands

Shape = tuple[int, int, int]

LAUNCHES = 7
FLUSHED_WORDS = 1 << 27
TOO_MANY_SPILLS = 64
HEIGHTS = (16, 32, 64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 4096)
WIDTHS = (768, 1024, 1536, 2560, 3584, 4096, 6144, 8192)
DEPTHS = (512, 1024, 2048, 3072, 4096, 7168)


def shape_of(text: str) -> Shape:
    m, n, k = map(int, text.split("x"))
    if any(side < 16 or side % 16 for side in (m, n, k)):
        raise argparse.ArgumentTypeError(f"{text}: each side must be a multiple of 16")
    return m, n, k


def random_shapes(kind: str, count: int, seed: int) -> list[Shape]:
    """Each height in turn, so that twelve shapes cover them all."""
    draw = random.Random(f"{kind} {seed}")
    return [
        (HEIGHTS[i % len(HEIGHTS)], draw.choice(WIDTHS), draw.choice(DEPTHS)) for i in range(count)
    ]


def compiled(kind: str, config: Config) -> Any:
    return launcher(kind, config, operands(kind, 512, 512, 512), only_compile=True)()


def compile_into_cache(kind: str, config: Config) -> None:
    compiled(kind, config)


def is_usable(kind: str, config: Config) -> bool:
    kernel = compiled(kind, config)
    try:
        kernel._init_handles()
    except triton.OutOfResources:
        return False
    return bool(kernel.n_spills < TOO_MANY_SPILLS)


def cold_microseconds(run: Callable[[], Any], flushed: Any) -> float:
    """`flushed` is a tensor much larger than L2."""
    marks = [(torch.cuda.Event(True), torch.cuda.Event(True)) for _ in range(LAUNCHES)]
    for start, end in marks:
        flushed.zero_()
        start.record()
        run()
        end.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) for start, end in marks) * 1000)


def measure(kind: str, shapes: list[Shape], writer: Any) -> None:
    flushed = torch.empty(FLUSHED_WORDS, dtype=torch.int, device="cuda")
    usable = [config for config in configs(kind) if is_usable(kind, config)]
    for shape in shapes:
        a, b, c = tensors = operands(kind, *shape)
        expected = a.float() @ b.float()
        for config in usable:
            c.zero_()
            microseconds = cold_microseconds(launcher(kind, config, tensors), flushed)
            if (c.float() - expected).norm() / expected.norm() < 2e-2:
                writer.writerow([kind, *shape, *config, f"{microseconds:.2f}"])
            else:
                print(f"wrong result: {kind} {shape} {config}", file=sys.stderr)
        sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kind", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--shape", nargs="+", type=shape_of, default=[], metavar="MxNxK")
    parser.add_argument("--random", type=int, default=0, help="draw so many shapes for each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--processes", type=int, default=min(os.cpu_count() or 1, 15))
    parser.add_argument("--compile-only", action="store_true", help="fill Triton's disk cache")
    arguments = parser.parse_args()
    if not (arguments.shape or arguments.random or arguments.compile_only):
        parser.error("give --shape, --random or --compile-only")

    start = time.monotonic()
    if arguments.processes:
        jobs = [(kind, config) for kind in arguments.kind for config in configs(kind)]
        with multiprocessing.get_context("spawn").Pool(arguments.processes) as pool:
            pool.starmap(compile_into_cache, jobs, 4)
        print(f"compiled after {time.monotonic() - start:.0f} s", file=sys.stderr)
    if arguments.compile_only:
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["kind", "m", "n", "k", *Config._fields, "microseconds"])
    for kind in arguments.kind:
        measure(
            kind, arguments.shape + random_shapes(kind, arguments.random, arguments.seed), writer
        )
        print(f"{kind} timed after {time.monotonic() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
