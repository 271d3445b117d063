"""Runs triton.autotune with a cold cache: with occplan, a fixed list, and all 480 configs.

python compare_autotune.py 2048x5120x2560
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import occplan.triton
import torch
import triton
from measure_times import launch, microseconds, operands
from triton_kernel import FIXED_LIST, STANDARD_CONFIGS, Config, matmul

ROUNDS = 15


def tune(method: str, shape: list[int]) -> tuple[float, Config]:
    """In a process of its own, so that nothing is compiled yet."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        configs = {
            triton.Config(dict(list(c.keywords().items())[:3]), c.num_warps, c.num_stages): c
            for c in (FIXED_LIST if method == "fixed list" else STANDARD_CONFIGS)
        }
        pruning = occplan.triton.prune_configs_by() if method == "occplan" else None
        kernel = triton.autotune(list(configs), key=["M", "N", "K"], prune_configs_by=pruning)(
            matmul
        )
        a, b, c = operands(*shape)

        def grid(meta: dict[str, Any]) -> tuple[int]:
            return (
                triton.cdiv(shape[0], meta["BLOCK_M"]) * triton.cdiv(shape[1], meta["BLOCK_N"]),
            )

        start = time.perf_counter()
        kernel[grid](a, b, c, *shape)
        torch.cuda.synchronize()
        return time.perf_counter() - start, configs[kernel.best_config]


def main() -> None:
    shape = [int(side) for side in sys.argv[1].split("x")]
    results = {}
    for method in ("occplan", "fixed list", "all configs"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results[method] = pool.submit(tune, method, shape).result()
        print(f"{method}: tuned in {results[method][0]:.1f} s", file=sys.stderr)
    # In turns, so that all three see the same clocks.
    a, b, c = operands(*shape)
    runs = [partial(launch, a, b, c, config) for _, config in results.values()]
    rounds = [[microseconds(run) for run in runs] for _ in range(ROUNDS)]
    for (method, (seconds, config)), times in zip(
        results.items(), zip(*rounds, strict=True), strict=True
    ):
        print(f"{method}: {seconds:.1f} s to tune, {statistics.median(times):.1f} us, {config}")


if __name__ == "__main__":
    main()
