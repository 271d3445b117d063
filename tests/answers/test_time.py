"""Where the elapsed time of a timeline went."""

import gzip
import json
import random
import re

import pytest
from timelines import (
    KERNELS,
    STEPS,
    Program,
    autotunes,
    autotunes_as_xla,
    kernel_span,
    loads_data,
    nsys_export,
    repeated,
    shares,
    span,
    torch_trace,
)

from support import DATA

RECORDINGS = DATA / "recordings"


def inspect(occplan, content, flags="--gpu a100"):
    return occplan.json(f"inspect {flags}", occplan.write("input", content))


@pytest.mark.parametrize("form", ["as_torch", "as_jax", "as_nsys"])
@pytest.mark.parametrize(("cause", "step"), [(c, s) for c, steps in STEPS.items() for s in steps])
def test_the_staged_cause_comes_first(occplan, form, cause, step):
    result = inspect(occplan, getattr(repeated(step), form)())
    assert result["time"]["shares"][0]["code"] == cause and result["time"]["start_up"] == 0
    assert sum(shares(result["time"]).values()) == pytest.approx(1)
    assert [each["code"] for each in result["suggestions"]][:1] == [cause] * (cause != "kernels")


@pytest.mark.parametrize("stage", ["kernels", "graph", "copies", "launch_bound", "round_trips"])
def test_a_cause_that_was_staged_on_a_gpu_comes_first(occplan, stage):
    result = occplan.json("inspect", RECORDINGS / f"waits/{stage}.json.gz")
    first = result["time"]["steady_shares"][0]
    assert first["code"] == stage.replace("graph", "kernels") and first["share"] > 0.8


def test_a_wait_costs_what_the_host_could_have_launched_meanwhile(occplan):
    def step(p, waits):
        for _ in range(20):
            p.work(20)
            p.launch(3)
        p.launch(1000, "long")
        if waits:
            p.wait()

    free, held = (
        shares(inspect(occplan, repeated(lambda p, w=waits: step(p, w)).as_torch())["time"])
        for waits in (False, True)
    )
    assert free["kernels"] > 0.95 and held["round_trips"] > 0.25 > 0.02 > held["launch_bound"]


def test_without_the_hosts_calls_a_wait_is_unknown(occplan):
    events = [event for event in repeated(loads_data).events if "device" in event["args"]]
    assert shares(inspect(occplan, torch_trace(events))["time"]).keys() == {
        "kernels",
        "unknown_wait",
    }


def test_work_that_was_queued_is_not_the_hosts_fault(occplan):
    p = Program()
    p.launch(100)
    p.free += 5000
    p.launch(100)
    result = inspect(occplan, p.as_torch())
    assert shares(result["time"])["unknown_wait"] > 0.95
    assert "launched long before" in result["suggestions"][0]["message"]


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_work_counts_once(occplan, seed):
    pick = random.Random(seed)
    events, kernels, copies = [], set(), set()
    for index in range(60):
        start = pick.randrange(2000)
        end = start + pick.randrange(1, 90)
        if index % 2:
            events.append(span("gpu_memset", "Memset", start, end, device=0))
        else:
            events.append(kernel_span("k", start, end))
        (copies if index % 2 else kernels).update(range(start, end))
    time = inspect(occplan, torch_trace(events))["time"]
    whole = max(kernels | copies) + 1 - min(kernels | copies)
    assert time["microseconds"] == pytest.approx(whole)
    assert shares(time)["kernels"] == pytest.approx(len(kernels) / whole)
    assert shares(time)["copies"] == pytest.approx(len(copies - kernels) / whole)


def test_times_since_1970_keep_their_nanoseconds(occplan):
    text = torch_trace([kernel_span("k", 0, 0.5), kernel_span("k", 1, 1.5)])
    text = text.replace('"ts": 0,', '"ts": 1790000000000000.001,')
    text = text.replace('"ts": 1,', '"ts": 1790000000000000.602,')
    assert inspect(occplan, text)["time"]["microseconds"] == pytest.approx(1.101)


def test_each_gpu_has_its_own_time(occplan):
    busy, idle = [(0, 100), (100, 200)], [(0, 10), (190, 200)]
    events = [kernel_span("k", *t, device=d) for d, ts in enumerate([busy, idle]) for t in ts]
    time = inspect(occplan, torch_trace(events))["time"]
    assert [(gpu["device"], shares(gpu)["kernels"]) for gpu in time["gpus"]] == [(0, 1), (1, 0.1)]
    assert (time["microseconds"], shares(time)["kernels"]) == (200, 0.55)


@pytest.mark.parametrize("form", ["as_torch", "as_jax", "as_nsys"])
def test_the_longest_wait_names_what_the_host_did(occplan, form):
    wait = inspect(occplan, getattr(repeated(loads_data), form)())["time"]["waits"][0]
    assert (wait["code"], wait["host"], wait["microseconds"]) == ("host_work", "next(loader)", 4505)


@pytest.mark.parametrize("start", [autotunes, autotunes_as_xla])
def test_a_start_up_is_kept_apart(occplan, start):
    p = Program()
    start(p)
    for _ in range(50):
        p.launch(100, "steady")
    p.wait()
    p.work(1500)
    p.launch(1, "checksum")
    result = inspect(occplan, p.as_torch())
    time = result["time"]
    assert 6500 < (1 - time["start_up"]) * time["microseconds"] < 8600
    assert result["suggestions"][0]["code"] == "start_up"
    assert all(each["share"] < 0.006 for each in result["suggestions"] if each["kernel"])


def test_the_profilers_own_stall_is_not_blamed_on_the_program(occplan):
    p = Program()
    p.launch(100)
    with p.inside("Activity Buffer Request", "overhead"):
        p.work(900)
    p.launch(100)
    result = inspect(occplan, p.as_torch())
    assert result["time"]["profiler_share"] == pytest.approx(0.8, abs=0.01)
    assert result["suggestions"] == []


def test_suggestions_are_ranked_by_the_elapsed_time(occplan):
    program = repeated(lambda p: (p.launch(1000, blocks=27), p.wait(), p.work(3000)))
    first, second = inspect(occplan, program.as_torch())["suggestions"]
    assert (first["code"], second["code"], second["kernel"]) == ("host_work", "small_grid", "k")
    assert second["share"] == pytest.approx(0.75 / 4, abs=0.01)


def test_a_real_loop_that_waits_for_its_host(occplan):
    path = RECORDINGS / "torch_waits_for_host.json.gz"
    result = occplan.json("inspect", path)
    assert result["time"]["shares"][0]["code"] == "host_work"
    assert shares(result["time"])["kernels"] == pytest.approx(0.10, abs=0.01)
    assert occplan.text("inspect", path).startswith("Kernels ran for 10% of 120 ms; the rest is")
    assert "idle: host" in occplan.text("inspect --format html", path).split("</svg>")[0]
    assert result["kernels"][0]["operator"] == "aten::linear"
    assert result["kernels"][0]["operators"][0]["input_shapes"] == [
        [4096, 1024],
        [1024, 1024],
        [1024],
    ]


def test_a_run_of_an_older_release_says_that_it_lacks_the_waits(occplan):
    assert occplan.json("inspect", DATA / "stored/v1/run.json")["time"] is None
    assert "GPU waited is unknown" in occplan.text("inspect", DATA / "stored/v1/run.json")


def test_xlas_autotuning_does_not_lead_a_run(occplan):
    result = occplan.json("inspect", RECORDINGS / "jax.run.json")
    assert result["suggestions"][0]["code"] == "start_up"
    assert not [lead for lead in result["leads"] if "stream_executor" in lead["name"]]


def test_the_operator_is_the_one_that_the_user_wrote(occplan):
    p = Program()
    with (
        p.inside("Backward"),
        p.inside("aten::cat", shapes=[[[2, 3], [4]], []]),
        p.inside("aten::copy_"),
    ):
        p.launch(30, "a")
    with p.inside("CompiledFunction"), p.inside("triton_add"):
        p.launch(20, "b")
    p.launch(10, "c")
    a, b, c = inspect(occplan, p.as_torch())["kernels"]
    assert (a["operator"], b["operator"], c.get("operator")) == ("aten::cat", "triton_add", None)
    assert a["operators"][0]["input_shapes"] == [[2, 3], [4]]


def test_operators_from_nvtx(occplan):
    p = Program()
    with p.inside("aten::mm, op_id = 7, sizes = [[2, 3], [], [3]], input_op_ids = [(1,0)]"):
        p.launch(30)
    (operator,) = inspect(occplan, p.as_nsys())["kernels"][0]["operators"]
    assert (operator["name"], operator["input_shapes"]) == ("aten::mm", [[2, 3], [3]])


def nsys_kernel(start, end, process=1):
    return (start, end, 1, process << 24, 0, 0, 864, 1, 1, 256, 1, 1, 32, 0, 0)


def test_a_graph_that_is_traced_whole_is_not_idle_time(occplan):
    tables = {
        "StringIds(id, value)": [(0, "k")],
        KERNELS: [nsys_kernel(0, 1000), nsys_kernel(99000, 100000)],
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, deviceId)": [(1000, 99000, 0)],
    }
    assert shares(inspect(occplan, nsys_export(tables))["time"]) == {"kernels": 1}


def test_each_process_numbers_its_own_gpus(occplan):
    tables = {
        "StringIds(id, value)": [(0, "k")],
        KERNELS: [nsys_kernel(0, 2000, process=5), nsys_kernel(0, 1000, process=6)],
        "TARGET_INFO_GPU(id, cuDevice, name)": [(0, 0, "Tesla T4"), (1, 1, "NVIDIA H200")],
        "TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid)": [(1, 0, 5), (0, 0, 6)],
    }
    result = inspect(occplan, nsys_export(tables), "")
    assert [k["recorded_gpu"] for k in result["kernels"]] == ["NVIDIA H200", "Tesla T4"]
    assert [gpu["microseconds"] for gpu in result["time"]["gpus"]] == [1, 2]


def test_a_trace_of_jax(occplan):
    first = occplan.json("inspect --gpu a10g", RECORDINGS / "synthetic_jax_trace.json")["kernels"][
        0
    ]
    assert (first["name"], first["format"], first["plan"]["blocks_per_sm"]) == (
        "fusion_3",
        "jax",
        2,
    )
    empty = json.dumps({"traceEvents": [{"ph": "X", "name": "fusion", "ts": 1, "dur": 1}]})
    assert "ProfilerActivity" not in occplan.error("inspect", occplan.write("tpu.json", empty))


def test_a_real_trace_of_jax(occplan):
    path = RECORDINGS / "jax_trace.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    times = [event["dur"] for event in events if "kernel_details" in event.get("args", ())]
    result = occplan.json("inspect --gpu h200", path)
    assert result["launches"] == len(times) == 200
    busy = shares(result["time"])["kernels"] * result["time"]["microseconds"]
    assert busy == pytest.approx(sum(times), rel=0.001)


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("fusion_12", "XLA"),
        ("loop_multiply_fusion", "XLA"),
        ("input_reduce_fusion_3", "XLA"),
        ("fusion_kernel", None),
        ("fusion_2(float*)", None),
    ],
)
def test_xlas_fusions_are_not_the_users_kernels(occplan, name, library):
    p = Program()
    p.launch(30, name)
    assert inspect(occplan, p.as_jax())["kernels"][0].get("library") == library


SUMMARY = (RECORDINGS / "synthetic_nsys_summary.txt").read_text()
SUMMARY_CSV = """Time (%),Total Time (ns),Instances,Avg (ns),GridXYZ,BlockXYZ,Name
80.0,400000,10,40000.0,   4    4    1,  32   32    1,"blend(float *, float *, int)"
20.0,100000,10,10000.0,   7    7    1, 256    1    1,"fold(float *, int)"
"""
MORE = "[6/7] Executing 'gpumemtimesum' stats report\n\n 100.0  5  1  5.0  memcpy\n"


@pytest.mark.parametrize("table", [SUMMARY, SUMMARY + MORE, SUMMARY_CSV])
def test_a_summary_of_nsys(occplan, table):
    blend, _ = inspect(occplan, table)["kernels"]
    assert (blend["share"], blend["launches"], blend["idle_sms"]) == (0.8, 10, 92)
    assert (blend["regs"], blend["waves"], blend["advice"]["code"]) == (None, None, "small_grid")


@pytest.mark.parametrize("regs", ["1,024", "32x", "32 64", 31.5])
def test_a_figure_is_read_whole_or_refused(occplan, regs):
    text = torch_trace([kernel_span("k", 0, 1, regs=regs)])
    assert f"registers per thread: '{regs}'" in occplan.error("inspect", occplan.write("in", text))


@pytest.mark.parametrize("wrong", ["regs:1,024", "regs:32x", "grid:864x2", "grid:864,1,1,2"])
def test_a_figure_of_jax_is_read_whole_or_refused(occplan, wrong):
    label = wrong.split(":")[0]
    text = re.sub(label + r":\S+", wrong, repeated(loads_data).as_jax())
    assert f"{label}: " in occplan.error("inspect", occplan.write("input", text))


def test_an_unescaped_quote_is_named(occplan):
    events = [span("python_function", "a QUOTEb", 0, 1), kernel_span("k", 0, 1)]
    text = torch_trace(events).replace('{"ph"', '\n{"ph"').replace("QUOTE", '"')
    error = occplan.error("inspect", occplan.write("input", text))
    assert "with_stack" in error and "line 2" in error


def test_long_metadata_may_come_first(occplan):
    text = json.dumps({"notes": "x" * 30000} | json.loads(repeated(loads_data).as_torch()))
    assert inspect(occplan, text)["launches"] == 30


def test_numbas_tags_are_left_out(occplan):
    symbol = "_ZN8__main__3addB2v1B12cw51cXTLSUwvE5ArrayIfLi1EE"
    (kernel,) = inspect(occplan, torch_trace([kernel_span(symbol, 0, 1)]))["kernels"]
    assert (kernel["name"], kernel["symbol"]) == ("__main__::add(Array<float, 1>)", symbol)
