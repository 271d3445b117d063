"""Compiling many jobs on all cores."""

import gc
import math
import multiprocessing
import os
import statistics
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed, wait
from concurrent.futures.process import BrokenProcessPool

from ._call import Job
from ._compiler import Allocation, Outcome, Refusal, allocate, key_of, recall, remember
from ._progress import Progress

Finished = Iterator[tuple[str, Outcome]]
TOO_SLOW = Refusal("It compiles for far longer than the others.", False)

# Set in each worker process. Kernels cannot be pickled, so they are inherited through fork.
_inherited: Mapping[str, Job] = {}


def cores() -> int:
    return len(os.sched_getaffinity(0))


def _start_worker(jobs: Mapping[str, Job]) -> None:
    global _inherited
    _inherited = jobs
    gc.freeze()  # collecting the parent's garbage could call CUDA, which a child must not
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # a failed compile prints all of its code
        os.dup2(nowhere, stream)


def _work(key: str, stop_early: bool) -> Outcome:
    return allocate(_inherited[key], stop_early)


def _in_processes(jobs: Mapping[str, Job], stop_early: bool) -> Finished:
    left = dict(jobs)
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(cores(), len(jobs)), fork, _start_worker, (jobs,))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            keys = {pool.submit(_work, key, stop_early): key for key in jobs}
        for future in as_completed(keys):
            if not isinstance(future.exception(), BrokenProcessPool):
                yield keys[future], future.result()
                del left[keys[future]]
    except BrokenProcessPool:
        pass
    finally:
        pool.shutdown(cancel_futures=True)
    # A crash ends the whole pool. Halving what is left finds the job that caused it.
    rest = list(left.items())
    if len(jobs) == 1:
        yield from ((key, Refusal("The compiler crashed.", False)) for key in left)
    else:
        for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
            yield from _in_processes(dict(half), stop_early)


class Patience:
    """How long a compile may take, going by those before it."""

    LEAST_SECONDS, TIMES_THE_USUAL = 10.0, 6
    CACHED_SECONDS = 0.1  # a shorter one says nothing of the others

    def __init__(self) -> None:
        self._seconds: list[float] = []

    def note(self, seconds: float) -> None:
        if seconds > self.CACHED_SECONDS:
            self._seconds.append(seconds)

    def is_over(self, seconds: float) -> bool:
        return len(self._seconds) > 1 and seconds > max(
            self.LEAST_SECONDS, self.TIMES_THE_USUAL * statistics.median(self._seconds)
        )


def _in_threads(jobs: Mapping[str, Job], stop_early: bool, patience: Patience | None) -> Finished:
    """A thread cannot be stopped, so one that takes too long is left to finish by itself."""
    starts: dict[str, float] = {}

    def work(key: str) -> Outcome:
        starts[key] = time.monotonic()
        outcome = allocate(jobs[key], stop_early)
        if patience:
            patience.note(time.monotonic() - starts[key])
        return outcome

    pool = ThreadPoolExecutor(cores())
    try:
        # Triton swaps the warning filters as it goes, which threads would leave in a muddle.
        with warnings.catch_warnings():
            keys = {pool.submit(work, key): key for key in jobs}
            while keys:
                wait(keys, timeout=0.1)
                for future, key in list(keys.items()):
                    seconds = time.monotonic() - starts.get(key, math.inf)
                    if future.done() or (patience and patience.is_over(seconds)):
                        yield keys.pop(future), future.result() if future.done() else TOO_SLOW
    finally:
        pool.shutdown(wait=not patience, cancel_futures=True)


def _with_progress(finished: Finished, total: int) -> Finished:
    progress = Progress()
    for count, result in enumerate(finished, 1):
        progress.show(f"compiled {count} of {total}")
        yield result
    progress.end()


def measure(
    jobs: Sequence[Job | Refusal],
    full_compile: bool = False,
    progress: bool = False,
    may_fork: bool = True,
    patience: Patience | None = None,
) -> list[Outcome]:
    """Compiles as little as gives the sizes, and remembers them."""
    keys = [key_of(job) if isinstance(job, Job) else "" for job in jobs]
    known: dict[str, Outcome] = {}
    wanted: dict[str, Job] = {}
    for key, job in zip(keys, jobs, strict=True):
        if isinstance(job, Job):
            if recalled := None if full_compile else recall(key):
                known[key] = recalled
            else:
                wanted[key] = job
    if wanted:
        forks = may_fork and not multiprocessing.current_process().daemon
        finished = (
            _in_processes(wanted, not full_compile)
            if forks
            else _in_threads(wanted, not full_compile, patience)
        )
        for key, outcome in _with_progress(finished, len(wanted)) if progress else finished:
            known[key] = outcome
            if isinstance(outcome, Allocation):
                remember(key, outcome)
    return [
        known[key] if isinstance(job, Job) else job for key, job in zip(keys, jobs, strict=True)
    ]
