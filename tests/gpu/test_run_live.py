"""`occplan run` on real programs, against PyTorch's profiler, Nsight Compute and the driver."""

import collections
import importlib.util
import json
import os
import signal
import subprocess
import sys

import pytest

from support import (
    BINARY,
    REFUSED,
    ROOT,
    causes_of,
    codes,
    compiled,
    cuda_tool,
    gencode,
    heed_signals,
    output_of,
)

PROGRAMS = ROOT / "tests/gpu/programs"
pytestmark = pytest.mark.usefixtures("hopper")
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def built(*flags):
    return compiled((PROGRAMS / "guest.cu").read_text(), *flags)[0]


@pytest.fixture(scope="module")
def guest():
    return built("-arch=sm_90")


def record(occplan, flags, *program, status=0):
    done = occplan.run(f"run --json --output out.json {flags} --", *program, status=status)
    return json.loads((occplan.folder / "out.json").read_text()), done.stdout


def launches(result, name):
    return sum(k["launches"] for k in result["kernels"] if name in k["name"])


def figures(result):
    counts = collections.Counter()
    for k in result["kernels"]:
        shape = (*k["grid"], *k["threads"], k["regs"], k["smem"] + k["static_smem"])
        counts[shape] += k.get("launches", 1)
    return counts


def figures_of_trace(path):
    """Read here, and not by occplan."""
    events = json.loads(path.read_text())["traceEvents"]
    return collections.Counter(
        (*a["grid"], *a["block"], a["registers per thread"], a["shared memory"])
        for a in (event["args"] for event in events if event.get("cat") == "kernel")
    )


def test_cuda_program_equals_nsight_compute(occplan, guest):
    result, printed = record(occplan, "--save run.json", guest, "variety")
    assert printed == output_of(guest, "variety")
    assert (result["refused"], result["findings"], result["launches"]) == ([], [], 17)
    assert occplan.json("inspect run.json")["kernels"] == result["kernels"]
    by_name = {k["name"].split("(")[0]: k for k in result["kernels"]}
    assert by_name["stacked"]["stack"] == 256
    assert by_name["named_barriers"]["plan"]["limiters"] == ["barriers"]
    assert by_name["hinted"]["plan"]["launch"]["carveout"] == 25
    assert by_name["paired"]["cluster"] == [2, 1, 1]

    sections = ["--section=LaunchStats", "--section=Occupancy", "--clock-control=none"]
    done = subprocess.run(
        [cuda_tool("ncu"), *sections, "--csv", "--page=raw", guest, "variety"],
        capture_output=True,
        text=True,
        check=False,
    )
    if "launch__" not in done.stdout:
        pytest.skip("Nsight Compute cannot profile here")
    profile = occplan.json("inspect", occplan.write("profile.csv", done.stdout))
    assert figures(result) == figures(profile)
    blocks = [
        {(*k["grid"], *k["threads"], k["plan"]["blocks_per_sm"]) for k in each["kernels"]}
        for each in (result, profile)
    ]
    assert blocks[0] == blocks[1]


@needs_torch
@pytest.mark.parametrize("program", [["train.py", "3"], ["tiles.py"]], ids=lambda words: words[0])
def test_python_program_equals_pytorchs_profiler(occplan, program):
    command = [sys.executable, PROGRAMS / program[0], *program[1:]]
    trace = occplan.folder / "trace.json"
    expected = exact_results(*command, trace)
    result, printed = record(occplan, "", *command)
    assert [word for word in printed.split() if "0x" in word] == expected != []
    assert figures(result) == figures_of_trace(trace) == figures(occplan.json("inspect", trace))
    assert all(k["plan"]["launchable"] and not k["untimed"] for k in result["kernels"])


@needs_torch
@pytest.mark.parametrize(
    "stage", ["kernels", "graph", "copies", "launch_bound", "round_trips", "host_work"]
)
def test_the_staged_cause_comes_first_in_a_run_and_in_a_trace(occplan, stage):
    program = [sys.executable, PROGRAMS / "waits.py", stage]
    output_of(*program, occplan.folder / "trace.json")
    results = record(occplan, "", *program)[0], occplan.json("inspect trace.json")
    causes = [result["time"]["steady_shares"][0]["code"] for result in results]
    assert causes == [stage.replace("graph", "kernels")] * 2


def exact_results(*command):
    return [word for word in output_of(*command).split() if word.lstrip("-").startswith("0x")]


def test_each_refusal_gets_its_cause(occplan, guest):
    result, printed = record(occplan, "", guest, "refused", status=1)
    assert printed.startswith("cudaSuccess")
    assert causes_of(result) == REFUSED
    assert [k["name"] for k in result["kernels"]] == ["brief(float*, int)"]


def test_a_kernel_without_an_image_is_named(occplan):
    result, _ = record(occplan, "", built(*gencode("sm_100")), "threads", status=1)
    assert causes_of(result) == [("scale", "no_image")]
    assert result["refused"][0]["launches"] == 4000


def test_graphs_and_threads(occplan, guest):
    result, _ = record(occplan, "", guest, "graph")
    assert (launches(result, "stacked"), launches(result, "scale")) == (7, 8)
    assert {k["stack"] for k in result["kernels"]} == {0, 256} and result["findings"] == []
    result, _ = record(occplan, "", guest, "threads")
    assert [(k["launches"], k["untimed"]) for k in result["kernels"]] == [(4000, 0)]


@needs_torch
def test_torchrun(occplan):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    result, _ = record(occplan, "", *torchrun, PROGRAMS / "ranks.py")
    assert launches(result, "cos_kernel") == 22 and result["findings"] == []


@needs_torch
def test_a_program_with_a_profiler_of_its_own(occplan):
    result, _ = record(
        occplan, "", sys.executable, PROGRAMS / "train.py", 1, "trace.json", status=(0, 3)
    )
    assert "other_profiler" in codes(result)
    assert figures_of_trace(occplan.folder / "trace.json").total() > 100


@pytest.mark.parametrize(
    ("how", "ending", "timed"),
    [
        ("abort", signal.SIGABRT, True),
        ("kill", signal.SIGKILL, False),
        ("fault", signal.SIGABRT, False),
    ],
)
def test_launches_survive_a_crash(occplan, guest, how, ending, timed):
    result, _ = record(occplan, "", guest, how, status=-ending)
    assert launches(result, "scale") == 10 and "partly_recorded" in codes(result)
    assert not timed or result["kernels"][0]["untimed"] == 0
    assert causes_of(result) == ([("scale", "earlier_fault")] if how == "fault" else [])


def test_ctrl_c(occplan, guest):
    command = [BINARY, "run", "--json", "--", guest, "wait"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=heed_signals, **pipes
    ) as running:
        assert running.stdout.readline() == b"waiting\n"
        os.killpg(running.pid, signal.SIGINT)
        result = json.loads(running.stderr.read())
    assert running.returncode == -signal.SIGINT
    assert [(k["launches"], k["untimed"]) for k in result["kernels"]] == [(10, 0)]


def test_a_million_launches_take_no_more_memory(occplan, guest):
    peaks = []
    for count in (100_000, 1_000_000):
        result, printed = record(occplan, "", guest, "many", count, 100)
        assert (result["launches"], len(result["kernels"]), result["findings"]) == (count, 100, [])
        peaks.append(int(printed.split()[-1]))
    assert peaks[1] - peaks[0] < 32 * 1024


def traced(occplan, pattern, *program):
    result, printed = record(
        occplan, f"--trace-kernel {pattern} --save-trace blocks.json", *program
    )
    again = occplan.json("explain --trace blocks.json")
    assert again["findings"] == result["trace"]["findings"]
    return result["trace"], printed


@pytest.mark.parametrize(
    ("pattern", "blocks"), [("tiled<1024>", 3), ("named_barriers", 8), ("scale", 1)]
)
def test_traced_blocks_per_sm(occplan, guest, pattern, blocks):
    trace, printed = traced(occplan, pattern, guest, "variety")
    assert trace["measured"]["blocks_per_sm"] == blocks
    assert printed == output_of(guest, "variety")


@needs_torch
@pytest.mark.parametrize("pattern", ["nvjet", "f32f32"])
def test_cublas_holds_the_planned_blocks(occplan, pattern):
    program = [sys.executable, PROGRAMS / "tiles.py"]
    trace, printed = traced(occplan, pattern, *program)
    assert trace["measured"]["blocks_per_sm"] == trace["blocks_per_sm"]
    assert "trace_distorted" in [finding["code"] for finding in trace["ruled_out"]]
    assert printed.split() == exact_results(*program)


def test_distortion_is_reported(occplan, guest):
    trace, _ = traced(occplan, "brief", guest, "brief")
    first = trace["findings"][0]
    assert (first["code"], first["confidence"]) == ("trace_distorted", "measured")


def test_tracing_beside_graphs_and_threads(occplan, guest):
    for mode in ("graph", "threads"):
        assert traced(occplan, "scale", guest, mode)[1] == output_of(guest, mode)
    result, _ = record(occplan, "--trace-kernel stacked", guest, "graph", status=1)
    assert result["trace"] is None and "not_traced" in codes(result)


def test_missing_libraries_are_reported(occplan, guest):
    occplan.environment["OCCPLAN_NVIDIA_PATH"] = str(occplan.folder)
    result, printed = record(occplan, "--trace-kernel scale", guest, "graph", status=3)
    assert codes(result) == ["not_recorded", "not_traced"] and printed.startswith("cudaSuccess")


@pytest.mark.parametrize(("threads", "named"), [(32, True), (1024, False)])
def test_a_kernel_that_sits_on_the_block_rate(occplan, threads, named):
    source = """#include <cstdlib>
        __global__ void fill(float *d) { d[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
        int main(int, char **words) {
            float *d; int n = 1 << 26, threads = atoi(words[1]); cudaMalloc(&d, 4L * n);
            for (int i = 0; i < 5; i++) fill<<<n / threads, threads>>>(d);
            return cudaDeviceSynchronize(); }"""
    result, _ = record(occplan, "", compiled(source, "-arch=sm_90")[0], threads)
    assert ((result["kernels"][0]["advice"] or {}).get("code") == "block_rate") == named
