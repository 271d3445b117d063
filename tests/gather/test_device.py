"""The commands that measure, on the synthetic GPU of tests/mocks/runtime.c.

This shows that src/device asks for and reads the right things. Only tests/gpu shows what GPUs do.
"""

import json

import pytest
from declared import assert_declared
from released import hold, json_keys

from support import BUILD, Command, codes, rows

TITAN_CASE = "--threads 256 --smem 61440"


@pytest.fixture
def occplan(tmp_path, with_cuda):
    return Command(tmp_path, gpu=False, program=BUILD / "tests/occplan_on_mock")


def test_the_drivers_figures_describe_the_gpu(occplan):
    plan = occplan.json(TITAN_CASE)
    assert (plan["gpu_id"], plan["concurrent_blocks"]) == ("titan-rtx", 72)
    (gpu,) = json.loads(occplan.text("capture"))["gpus"]
    figures = gpu["clock_mhz"], gpu["memory_bandwidth_gbs"], gpu["l2_bytes"]
    assert figures == (1770, 672, 6 << 20)
    assert "this machine has 1" in occplan.error("--threads 32 --device 1", status=3)


def test_a_probe_agrees_and_replays(occplan):
    live = occplan.json(f"probe {TITAN_CASE} --save-trace t.json")
    assert live["agrees"] and live["measured"] == live["predicted"]
    assert live["measured"]["concurrent_blocks"] == 72
    assert occplan.json("probe --trace t.json") == live


def test_a_probe_is_compiled_with_what_was_asked_for(occplan):
    occplan.environment["SYNTHETIC_GPU"] = "hopper"
    result = occplan.json("probe --threads 32 --regs 37 --static-smem 1001 --barriers 16")
    assert (result["launch"]["regs"], result["launch"]["static_smem"]) == (37, 1001)
    assert result["agrees"] and result["measured"]["blocks_per_sm"] == 4


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--threads 1025", "cudaErrorInvalidValue"),
        ("--threads 128 --smem 300000", "cudaErrorInvalidValue"),
        ("--threads 128 --smem 50000 --no-opt-in", "cudaErrorInvalidValue"),
        ("--threads 256 --launch-bounds 128", "cudaErrorInvalidValue"),
        ("--threads 1024 --grid 73 --cooperative", "cudaErrorCooperativeLaunchTooLarge"),
        ("--threads 32 --regs 256", "no kernel can be compiled"),
    ],
)
def test_a_predicted_refusal_agrees(occplan, flags, error):
    result = occplan.json(f"probe {flags}", status=1)
    assert result["agrees"] and result["launch_error"].startswith(error)


def test_a_refusal_by_the_compiler_keeps_its_first_line(occplan):
    occplan.environment["SYNTHETIC_FAULT"] = "cuLibraryLoadData"
    result = occplan.json("probe --threads 32", status=1)
    assert not result["agrees"] and result["launch_error"].endswith(": a made-up complaint")


def test_a_gpu_that_differs_from_the_model_is_caught(occplan):
    occplan.environment["SYNTHETIC_FAULT"] = "one_more"
    result = occplan.json(f"probe {TITAN_CASE}", status=1)
    assert (result["agrees"], result["measured"]["concurrent_blocks"]) == (False, 144)
    result = occplan.json("verify --launches 20", status=1)
    assert result["model_mismatches"] == 20 - result["refused"] > 0
    assert not occplan.json(result["mismatches"][0].removeprefix("occplan "), status=1)["agrees"]


def test_random_launches_agree_and_are_saved(occplan):
    result = occplan.json("verify --launches 200 --seed 3 --save all.csv")
    assert (result["launches"], result["model_mismatches"], result["disturbed"]) == (200, 0, 0)
    saved = rows(occplan.folder / "all.csv")
    assert len(saved) == 200 and sum(row["measured"] == "0" for row in saved) == result["refused"]


def test_cluster_groups_are_found_by_launching(occplan):
    occplan.environment["SYNTHETIC_GPU"] = "hopper"
    (gpu,) = json.loads(occplan.text("capture"))["gpus"]
    assert gpu["cluster_groups"] == [list(range(first, first + 10)) for first in (0, 10, 20)]
    result = occplan.json("probe --threads 128 --smem 200K --cluster 4")
    assert result["agrees"] and result["measured"]["concurrent_blocks"] == 24


def test_two_kernels_are_counted_apart(occplan):
    """The synthetic GPU runs each as if it were alone, which no real one does."""
    result = occplan.json("corun --probe --first threads=256 --second threads=256", status=(0, 1))
    assert (result["second_blocks_per_sm"], result["measured"]["second_blocks_per_sm"]) == (3, 4)
    assert not result["agrees"]


@pytest.mark.parametrize(
    ("fault", "in_one_tpc", "cause"),
    [("", 100, "as_expected"), ("shared_tpc", 200, "tpc_contention")],
)
def test_a_sweep_finds_the_steps_and_what_blocks_share(occplan, fault, in_one_tpc, cause):
    occplan.environment["SYNTHETIC_FAULT"] = fault
    (row,) = occplan.json(f"sweep {TITAN_CASE} --workload fp32 --save-trace t.json")["workloads"]
    times = [row[f"{where}_microseconds"] for where in ("one_sm", "two_tpcs", "one_tpc")]
    assert (times, codes(row)[0]) == ([100, 100, in_one_tpc], cause)
    assert row["steps_after"][0] == (36 if fault else 72)
    assert codes(occplan.json("explain --trace t.json"))[0] == cause


@pytest.mark.parametrize(("fault", "error"), [("", "inf"), ("zero_product", "1")])
def test_a_wrong_product_is_not_timed(occplan, fault, error):
    occplan.environment["SYNTHETIC_FAULT"] = fault
    assert f"the CPU's by {error}\n" in occplan.error("sweep --workload matmul", status=3)


def test_pipes_turn_cycles_into_rates(occplan):
    rates = occplan.json("pipes")["rates"]
    # A round is 256 instructions of each of 16 warps, in 1,024 cycles.
    assert rates["fp32"]["measured_fma_per_clock"] == 4 * 32
    assert rates["tensor_fp16_acc32"]["measured_fma_per_clock"] == 4 * 128
    occplan.environment["SYNTHETIC_FAULT"] = "one_sm"
    assert "not spread evenly" in occplan.error("pipes", status=3)


@pytest.mark.parametrize("command", ["probe --threads 32", "sweep --workload fp32", "pipes"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("cudaGetDeviceCount", "driver for CUDA 12.8"),
        ("cudaGetDeviceProperties", "cudaGetDeviceProperties failed"),
        ("cuGetProcAddress", "the driver lacks"),
        ("cuCtxCreate", "busy with other work"),
        ("cudaMalloc", "cudaMalloc failed"),
        ("cudaFuncGetAttributes", "failed: a made-up error"),
        ("cudaStreamQuery", "the kernel failed"),
        ("cudaMemcpy", "cudaMemcpy failed"),
    ],
)
def test_a_failed_call_is_reported_and_leaks_nothing(occplan, command, fault, words):
    occplan.environment["SYNTHETIC_FAULT"] = fault
    assert words in occplan.error(command, status=3)


def test_json_keys(occplan):
    lines = {
        "verify --launches 20": "Verification",
        "verify --pairs 1": "Verification",
        "sweep --workload fp32": "Sweep",
        "pipes": "Pipes",
        "corun --probe --first threads=256 --second threads=256": "ProbedCorun",
    }
    for line, kind in lines.items():
        assert_declared(occplan.json(line, status=(0, 1)), kind)
    hold("json_keys_live", json_keys(occplan, lines))
