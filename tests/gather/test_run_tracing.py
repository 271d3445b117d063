"""`occplan run --trace-kernel` on a synthetic Compute Sanitizer, whose traces are made up."""

import json

import pytest
from declared import assert_declared
from released import hold, key_paths

from support import causes_of, codes

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind", "with_cuda")

TWO_WAVES = "blocks=1296"


@pytest.fixture
def trace(record):
    """The program fails unless the recorder gave all back, and patched that many launches."""

    def run(script, flags="", patched=1, status=0):
        script += (
            f"\nif (counter('held'), counter('patched_launches')) != (0, {patched}): os._exit(99)"
        )
        return record(script, f"--trace-kernel work {flags}", status=status)

    return run


def why_not(result):
    assert result["trace"] is None
    return next(f["message"] for f in result["findings"] if f["code"] == "not_traced")


@pytest.mark.parametrize("name", ["cuLaunchKernel", "cudaLaunchKernelExC_v11060"])
def test_a_trace_shows_the_blocks_and_can_be_explained_again(occplan, trace, name):
    script = f"launch(kernel='other'); call('{name}', {TWO_WAVES})"
    result = trace(script, "--save-trace blocks.json")
    assert_declared(result, "Run")
    seen = result["trace"]
    assert (seen["kernel"], seen["blocks_per_sm"], seen["microseconds"]) == ("work()", 6, 250)
    assert (seen["measured"]["blocks_per_sm"], seen["measured"]["concurrent_blocks"]) == (6, 648)
    assert (result["launches"], seen["untraced_microseconds"]) == (2, None)
    assert occplan.json("explain --trace blocks.json")["findings"] == seen["findings"]


def test_a_cold_launch_gives_way_to_a_warm_one(trace):
    result = trace(f"for _ in range(9): launch({TWO_WAVES}); launch(blocks=1)", patched=2)
    assert (result["launches"], result["trace"]["untraced_microseconds"]) == (18, 250)
    assert codes(result["trace"]) == ["as_expected"]
    outline = {**result, "kernels": None, "findings": None, "trace": dict.fromkeys(result["trace"])}
    hold("json_keys_run", key_paths(outline))


def test_a_chosen_launch_stays(occplan, trace):
    trace("launch(2, blocks=1); launch(9, blocks=20)", "--trace-skip 2 --save-trace t.json")
    assert len(json.loads((occplan.folder / "t.json").read_text())["blocks"]) == 20


def test_launches_of_other_threads_wait(trace):
    script = """import threading
threads = [threading.Thread(target=launch, args=[200]) for _ in range(4)]
launch()
for thread in threads: thread.start()
for thread in threads: thread.join()"""
    result = trace(script, patched=2)
    assert (result["launches"], result["trace"]["measured"]["concurrent_blocks"]) == (801, 54)


def test_only_the_first_process_traces(record):
    script = """first = os.fork() == 0
if not first: os.wait()
cuda.mock_start()
launch(blocks=10 if first else 20)"""
    result = record(script, "--trace-kernel work", start=False)
    assert (result["launches"], result["trace"]["measured"]["concurrent_blocks"]) == (2, 10)


@pytest.mark.parametrize(
    ("script", "flags"),
    [
        ("launch(kernel='other')", ""),
        ("launch(3)", "--trace-skip 3"),
        ("launch(kernel='other'); call('cuStreamBeginCapture', stream=8); launch(stream=8)", ""),
    ],
)
def test_nothing_to_trace(trace, script, flags):
    assert "No launch matched" in why_not(trace(script, flags, patched=0, status=1))


def test_the_traced_launch_is_refused(trace):
    result = trace("launch(threads=2000)", patched=0, status=1)
    assert "CUDA refused" in why_not(result) and causes_of(result) == [("work", "block_size")]


@pytest.mark.parametrize(
    ("fault", "patched"),
    [
        ("sanitizerSubscribe", 0),
        ("sanitizerAddPatchesFromFile", 0),
        ("sanitizerAlloc", 0),
        ("sanitizerAllocHost", 0),
        ("sanitizerPatchInstructions", 0),
        ("sanitizerPatchModule", 0),
        ("sanitizerMemset", 1),
        ("sanitizerSetLaunchCallbackData", 1),
        ("sanitizerStreamSynchronize", 1),
        ("sanitizerMemcpyDeviceToHost", 1),
        ("last_block", 1),
    ],
)
def test_a_failed_step_gives_no_trace_and_spares_the_program(occplan, trace, fault, patched):
    occplan.environment["SYNTHETIC_FAULT"] = fault
    result = trace("launch()", patched=patched, status=(1, 3))
    assert "could not trace" in why_not(result)
    assert (result["launches"], result["exit_status"]) == (1, 0)


def test_without_the_sanitizer_launches_are_still_timed(occplan, trace, mock):
    (occplan.folder / "libcupti.so.13").symlink_to(mock / "libcuda.so.1")
    occplan.environment["OCCPLAN_NVIDIA_PATH"] = str(occplan.folder)
    result = trace("launch(2)", patched=0, status=(1, 3))
    assert "was not found" in why_not(result) and result["microseconds"] == 20


def test_the_sanitizer_is_found_where_pip_puts_it(occplan, record, mock):
    del occplan.environment["OCCPLAN_NVIDIA_PATH"]
    folder = occplan.folder / "venv/lib/python3.12/site-packages/nvidia/cu13/compute-sanitizer"
    folder.mkdir(parents=True)
    (folder / "libsanitizer-public.so").symlink_to(mock / "libcuda.so.1")
    occplan.environment["VIRTUAL_ENV"] = str(occplan.folder / "venv")
    assert record("launch()", "--trace-kernel work")["trace"]["kernel"] == "work()"
