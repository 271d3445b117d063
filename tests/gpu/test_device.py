"""The model, the probes and the readers against a live GPU."""

import ctypes
import json
import re

import occplan as package
import pytest
from doc_examples import command_lines, lay_out_files

from support import BINARY, DATA, ROOT, build, codes, cuda_tool, output_of


def test_probe_agrees_and_replays(occplan):
    live = occplan.json("probe --threads 256 --smem 40000 --regs 37 --save-trace t.json")
    assert live["agrees"] and live["measured"] == live["predicted"]
    assert live["launch"]["regs"] == 37
    assert occplan.json("probe --trace t.json") == live


@pytest.mark.parametrize("regs", [24, 25, 63, 129, 255])
def test_probe_has_the_registers_asked_for(occplan, regs):
    result = occplan.json(f"probe --threads 64 --regs {regs} --static-smem 1001 --barriers 3")
    assert result["agrees"]
    assert (result["launch"]["regs"], result["launch"]["static_smem"]) == (regs, 1001)


@pytest.mark.parametrize(
    "flags",
    [
        "--threads 1025",
        "--threads 1x1x65",
        "--threads 512 --regs 162",
        "--threads 128 --smem 300000",
        "--threads 128 --smem 50000 --no-opt-in",
        "--threads 128 --grid 4x65600x1",
        "--threads 1024 --grid 10000 --cooperative",
        "--threads 256 --launch-bounds 128",
        "--threads 128 --cluster 4 --grid 6",
        "--threads 128 --cluster 12 --no-opt-in",
        "--threads 128 --cluster 17",
    ],
)
def test_refusal_is_the_one_predicted(occplan, hopper, flags):
    result = occplan.json(f"probe {flags}", status=1)
    assert result["agrees"]
    assert result["launch_error"].split()[0] in result["findings"][0]["cuda_error"]


def test_cooperative_limit_is_the_apis(occplan, hopper):
    launch = "--threads 32 --regs 32 --smem 2000 --carveout 10 --cooperative"
    plan = occplan.json(launch)
    most = plan["api_blocks_per_sm"] * plan["sms"]
    assert plan["blocks_per_sm"] > plan["api_blocks_per_sm"]
    assert occplan.json(f"probe {launch} --grid {most}")["agrees"]
    assert occplan.json(f"probe {launch} --grid {most + 1}", status=1)["agrees"]


def test_a_report_names_the_driver(occplan):
    assert "with a driver for CUDA 1" in occplan.text(
        "explain --threads 256 --observed-blocks 9 --format markdown"
    )


def test_random_launches(occplan, hopper):
    result = occplan.json("verify --launches 300 --seed 99")
    assert (result["launches"], result["model_mismatches"]) == (300, 0)


def test_random_pairs(occplan, hopper):
    result = occplan.json("verify --pairs 200 --seed 99", status=(0, 1))
    assert result["pairs"] == 200 and result["model_mismatches"] <= 2


def test_captured_gpu_plans_like_the_live_one(occplan, hopper):
    occplan.run("capture --output gpu.json")
    launch = "--threads 128 --smem 100K --cluster 6"
    planned = occplan.json(f"--gpu gpu.json {launch}")["concurrent_blocks"]
    assert planned == occplan.json(f"probe {launch}")["measured"]["concurrent_blocks"]


def test_the_block_rate_is_that_of_the_tables(occplan, hopper):
    (gpu,) = json.loads(occplan.text("capture"))["gpus"]
    assert gpu["block_start_ps"] == pytest.approx(600, rel=0.1)


def test_tracer_costs_little(tmp_path):
    lines = output_of(build(tmp_path, ROOT / "tests/gpu/tracer_cost.cu"))
    print(lines)
    _, regs, traced_regs, time, traced_time = lines.splitlines()[-1].split()
    assert int(traced_regs) - int(regs) <= 8
    assert float(traced_time) < 1.05 * float(time)


@pytest.mark.parametrize("flags", [[], ["-rdc=true"]])
def test_binary_reader_agrees_with_the_runtime(occplan, tmp_path, flags):
    program = build(tmp_path, DATA / "kernels.cu", *flags)
    kernels = occplan.json("inspect --threads 64", program)["kernels"]
    read = {re.sub(r"^void |\(.*", "", kernel["name"]): kernel for kernel in kernels}
    lines = output_of(program).splitlines()
    assert len(kernels) == len(lines) == 7
    for name, *figures in map(str.split, lines):
        kernel = read[name]
        cluster = kernel["cluster"][0] if kernel["cluster"] else 0
        ours = [
            kernel["regs"],
            kernel["static_smem"],
            kernel["plan"]["max_threads_per_block"],
            cluster,
        ]
        assert ours == list(map(int, figures)), name


def test_sweep_finds_only_writes_and_spills_contending_on_hopper(occplan, hopper):
    results = {
        row["workload"]: row for row in occplan.json("sweep --threads 256 --smem 200K")["workloads"]
    }
    assert results["matmul"]["relative_error"] < 1e-4
    assert results["idle"]["steps_after"][0] == results["idle"]["concurrent_blocks"]
    assert codes(results["l2-write"])[0] == "gpu_contention"
    assert codes(results["spill"])[0] == "local_memory"
    assert codes(results["fp32"])[0] == "as_expected"
    for row in results.values():
        assert row["one_tpc_microseconds"] < 1.2 * row["two_tpcs_microseconds"], row["workload"]


def test_pipes_reach_most_of_each_peak(occplan):
    rates = occplan.json("pipes")["rates"]
    for unit in ("fp32", "fp16", "tensor_fp16_acc32"):
        assert (
            0.45 < rates[unit]["measured_fma_per_clock"] / rates[unit]["peak_fma_per_clock"] <= 1.01
        )


def test_corun_probe(occplan, hopper):
    first = "corun --probe --second threads=256,regs=32,smem=32K "
    first += "--first threads=256,regs=32,smem=16K"
    assert occplan.json(first, status=1)["measured"]["corun"] is False
    assert occplan.json(first + ",carveout=100")["agrees"]


def test_tensor_instruction_count_is_the_profilers(occplan, tmp_path):
    metric = "sm__inst_executed_pipe_tensor_op_hmma.sum"
    profiler = [
        cuda_tool("ncu"),
        "--clock-control",
        "none",
        "--metrics",
        metric,
        "-k",
        "workload_matmul",
    ]
    text = output_of(
        *profiler,
        "-c",
        "1",
        "--csv",
        BINARY,
        "sweep",
        "--workload",
        "matmul",
        "--output",
        tmp_path / "o",
    )
    counted = json.loads(re.search(rf'"{metric}","inst","([\d,]+)"', text)[1].replace(",", ""))
    # The first launch is the check against the CPU: 12 x 12 tiles, 16 steps deep.
    config = "matmul --style wmma --tile 128x112x112 --warps 8 --skew 32 --shape 1536x1344x1792"
    assert counted == occplan.json(config)["tensor_instructions"]


def test_examples_of_the_docs(occplan, tmp_path):
    lay_out_files(tmp_path)
    # test_run_live.py has the programs that `run` needs.
    for line in (line for line in command_lines() if not line.startswith("run ")):
        occplan.run(
            line,
            status=(0, 1)
            if line.startswith(("inspect", "check", "corun")) or "trace.json" in line
            else 0,
        )
    output_of(build(tmp_path, ROOT / "examples/traced.cu"), cwd=tmp_path)
    assert codes(occplan.json("explain --trace trace.json")) == ["as_expected"]


def test_a_probe_leaves_the_callers_context_alone():
    torch = pytest.importorskip("torch")
    driver = ctypes.CDLL("libcuda.so.1")

    def current_context():
        context = ctypes.c_void_p()
        assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    ones = torch.ones(100, device="cuda")
    before = current_context()
    assert package.probe(threads=256, smem=40000).agrees
    assert package.probe(threads=2048).launch_error
    assert (current_context(), ones.sum().item()) == (before, 100)


def test_a_busy_gpu_is_reported(occplan):
    torch = pytest.importorskip("torch")
    torch.cuda._sleep(8_000_000_000)
    result = occplan.json("probe --threads 1024 --smem 40000 --grid 20000", status=1)
    torch.cuda.synchronize()
    assert result["disturbed"]


def test_default_carveouts(occplan, hopper, tmp_path):
    occplan.run("run --save run.json --", build(tmp_path, ROOT / "tests/gpu/carveouts.cu"), 2, 5000)
    table = "threads,regs,static_smem,smem,barriers,recorded_bytes\n"
    for k in json.loads((tmp_path / "run.json").read_text())["launches"]:
        barriers = re.findall(r"Li(\d+)E", k["symbol"])[2]
        figures = [k["threads"][0], k["regs"], k["static_smem"], k["smem"], barriers]
        table += ",".join(map(str, [*figures, k["executed_carveout"]])) + "\n"
    plans = occplan.json("batch", occplan.write("carveouts.csv", table))["plans"]
    wrong = [p for p in plans if p["carveout_bytes"] != int(p["input"]["recorded_bytes"])]
    assert len(plans) > 4900 and len(wrong) <= 0.005 * len(plans)
