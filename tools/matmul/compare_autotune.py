"""Times `triton.autotune` and `occplan.triton.autotune` over 432 configs, with nothing compiled.

    python compare_autotune.py 2048x5120x2560 --parts 3

Triton takes one config after another, for minutes. With --parts its list is dealt out to several
processes, whose times are added up. They take turns on the GPU, and their waiting is not counted.
"""

import argparse
import fcntl
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import occplan.triton
import torch
import triton
from measure_kinds import Shape, shape_of
from triton.testing import do_bench
from triton_kernel import Config
from triton_kinds import configs, launcher, operands, pointer_arguments, pointer_matmul

KINDS = ("bf16_linear", "fp8_linear", "tf32_rowmajor")
ROUNDS = 7
TURN = Path(tempfile.gettempdir(), f"occplan-gpu-turn-{os.getuid()}")


class Tuning(NamedTuple):
    seconds: float
    best_milliseconds: float
    best: Config


@contextmanager
def turn_on_the_gpu() -> Iterator[None]:
    with TURN.open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def tune(kind: str, shape: Shape, listed: list[Config], with_occplan: bool) -> Tuning:
    waits = []

    def bench_in_turn(run: Callable[[], Any], **options: Any) -> Any:
        run()  # compiles
        start = time.perf_counter()
        with turn_on_the_gpu():
            waits.append(time.perf_counter() - start)
            return do_bench(run, **options)

    def grid(meta: dict[str, Any]) -> tuple[int]:
        return (triton.cdiv(shape[0], meta["BLOCK_M"]) * triton.cdiv(shape[1], meta["BLOCK_N"]),)

    ours = {
        triton.Config(dict(list(c.keywords().items())[:3]), c.num_warps, c.num_stages): c
        for c in listed
    }
    autotune = occplan.triton.autotune if with_occplan else triton.autotune
    kernel = autotune(list(ours), ["M", "N", "K"], do_bench=bench_in_turn)(pointer_matmul)
    arguments = pointer_arguments(*operands(kind, *shape))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.perf_counter()
        kernel[grid](*arguments)
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start - sum(waits)
    found = Tuning(seconds, kernel.configs_timings[kernel.best_config][0], ours[kernel.best_config])
    print(f"{kind}, {'occplan' if with_occplan else 'a part'}: {found}", file=sys.stderr)
    return found


def microseconds_in_turns(kind: str, shape: Shape, chosen: list[Config]) -> list[float]:
    """In turns, so that all see the same clocks."""
    tensors = operands(kind, *shape)
    runs = [launcher(kind, config, tensors) for config in chosen]
    with turn_on_the_gpu():
        rounds = [[do_bench(run, return_mode="median") for run in runs] for _ in range(ROUNDS)]
    return [1000 * statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", type=shape_of)
    parser.add_argument("--parts", type=int, default=1)
    arguments = parser.parse_args()
    shape, parts = arguments.shape, arguments.parts

    spawn = multiprocessing.get_context("spawn")
    fresh: dict[str, Any] = {"max_tasks_per_child": 1}  # needs Python 3.11, unlike the package
    with ProcessPoolExecutor(len(KINDS) * (parts + 1), spawn, **fresh) as pool:
        ours = [pool.submit(tune, kind, shape, configs(kind), True) for kind in KINDS]
        dealt = [
            [pool.submit(tune, k, shape, configs(k)[part::parts], False) for part in range(parts)]
            for k in KINDS
        ]
    for kind, own, futures in zip(KINDS, ours, dealt, strict=True):
        mine, theirs = own.result(), [future.result() for future in futures]
        seconds = sum(part.seconds for part in theirs)
        best = min(theirs, key=lambda part: part.best_milliseconds).best
        fastest, chosen = microseconds_in_turns(kind, shape, [best, mine.best])
        print(f"{kind}, triton: {seconds:.1f} s to tune, {fastest:.1f} us, {best}")
        print(f"{kind}, occplan: {mine.seconds:.1f} s to tune, {chosen:.1f} us, {mine.best}")


if __name__ == "__main__":
    main()
