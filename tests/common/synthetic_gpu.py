"""Launches of Triton kernels that take made-up times."""

import math
from types import SimpleNamespace
from unittest import mock

import triton
from triton.backends.compiler import GPUTarget
from triton.runtime import JITFunction


def launch(tuner, time_of, *arguments, grid, **keywords):
    """Returns the keywords of each launch. `time_of` gives the milliseconds for such keywords."""
    launches, compile_only, brief = [], JITFunction.run, []

    def run(function, *given, warmup, **settings):
        if warmup:
            return compile_only(function, *given, warmup=warmup, **settings)
        launch.latest = settings | {"brief": brief == [True]}
        launches.append(launch.latest)

    def do_bench(call, quantiles, warmup=25, rep=100):
        brief[:] = [rep < 100]
        call()
        return [time_of(launch.latest)] * len(quantiles)

    target = GPUTarget("cuda", 90, 32)
    active = SimpleNamespace(get_benchmarker=lambda: do_bench, get_current_target=lambda: target)
    vars(tuner).pop("do_bench", None)
    with (
        mock.patch.object(JITFunction, "run", run),
        mock.patch.object(triton.runtime.autotuner, "driver", SimpleNamespace(active=active)),
    ):
        tuner[grid](*arguments, **keywords)
    return launches


def timed(tuner):
    return [config for config, times in tuner.configs_timings.items() if times[0] < math.inf]
