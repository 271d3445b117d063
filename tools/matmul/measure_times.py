"""Times the reference Triton matmul on the live GPU, for each standard config and shape, as CSV.

    python measure_times.py 1024x1024x1024 64x4096x4096 > times.csv

A time is the median of 3 graph replays of 5 launches, with L2 warm. Configs that cannot launch or
spill heavily have no row.
"""

import csv
import multiprocessing
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import torch
import triton
from triton_kernel import STANDARD_CONFIGS, Config, matmul

MOST_SPILLED_REGISTERS = 64


def operands(m: int, n: int, k: int) -> tuple[Any, Any, Any]:
    a, b = (torch.randn(size, device="cuda", dtype=torch.float16) for size in ((m, k), (k, n)))
    return a, b, torch.empty((m, n), device="cuda", dtype=torch.float16)


def launch(a: Any, b: Any, c: Any, config: Config) -> Any:
    (m, k), n = a.shape, b.shape[1]
    grid = (triton.cdiv(m, config.block_m) * triton.cdiv(n, config.block_n),)
    return matmul[grid](a, b, c, m, n, k, **config.keywords())


def microseconds(run: Callable[[], Any]) -> float:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        run()
        graph.capture_begin()
        for _ in range(5):
            run()
        graph.capture_end()
        times = []
        for _ in range(4):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end) * 1e3 / 5)
    return float(statistics.median(times[1:]))


def compile_into_cache(config: Config) -> None:
    matmul.warmup(*[torch.float16] * 3, 256, 256, 256, grid=(1,), **config.keywords())


def compile_all() -> None:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        list(pool.map(compile_into_cache, STANDARD_CONFIGS[::-1]))


def is_usable(config: Config) -> bool:
    try:
        return bool(launch(*operands(256, 256, 256), config).n_spills <= MOST_SPILLED_REGISTERS)
    except triton.OutOfResources:
        return False


def main() -> None:
    compile_all()
    configs = list(filter(is_usable, STANDARD_CONFIGS))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["m", "n", "k", *Config._fields, "microseconds"])
    for text in sys.argv[1:]:
        shape = [int(side) for side in text.split("x")]
        a, b, c = operands(*shape)
        expected = (a @ b).float()
        for config in configs:
            c.zero_()
            time = microseconds(partial(launch, a, b, c, config))
            if (c.float() - expected).norm() > 1e-2 * expected.norm():
                sys.exit(f"{config} gives a wrong result for {text}")
            writer.writerow([*shape, *config, f"{time:.2f}"])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
