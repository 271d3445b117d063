"""`occplan run` as a host, and its recorder on a synthetic driver. tests/gpu has a real one."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from support import BINARY, causes_of, codes, heed_signals, output_of

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind")


def counts(result):
    return [(k["plan"]["gpu_id"], k["launches"], k["microseconds"]) for k in result["kernels"]]


def test_streams_and_status_pass_through(occplan):
    script = 'cat; echo "$1" "$2" >&2; exit 7'
    done = occplan.run(
        "run --output report sh -c", script, "sh", "--json", "--", stdin="in", status=7
    )
    assert (done.stdout, done.stderr) == ("in", "--json --\n")
    assert "exit status was 7" in (occplan.folder / "report").read_text()


def test_nothing_recorded_is_no_success(occplan):
    occplan.write("run.json", "earlier")
    done = occplan.run("run --save run.json -- true", status=3)
    assert (
        done.stdout == ""
        and done.stderr.startswith("Nothing was recorded")
        and "Fix:" in done.stderr
    )
    assert (occplan.folder / "run.json").read_text() == "earlier"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run", "needs -- PROGRAM"),
        ("run --", "needs -- PROGRAM"),
        ("run -- no-such-program", "cannot run no-such-program: No such file"),
        ("run --save missing/run.json -- touch ran", "--save: cannot write"),
        ("run --output . -- touch ran", "--output: needs the name of a file"),
        ("run --save a --output a -- touch ran", "the same file"),
        ("run --save-trace a -- touch ran", "needs --trace-kernel"),
        ("run --trace-kernel k --trace-skip x -- touch ran", "--trace-skip"),
        ("run --threads 1 -- touch ran", "does not apply to run"),
    ],
)
def test_bad_flags_are_refused_before_the_program_starts(occplan, words, cause):
    assert cause in occplan.error(words)
    assert not (occplan.folder / "ran").exists()


def test_another_tool_is_not_displaced(occplan):
    occplan.environment["CUDA_INJECTION64_PATH"] = "other.so"
    assert "another tool" in occplan.error("run -- true")


def test_the_program_inherits_descriptors_and_ignored_signals(occplan):
    look = "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    start = 'trap "" HUP; exec 9</dev/null; exec "$@"'
    seen = [
        subprocess.run(
            ["sh", "-c", start, "sh", *host, "sh", "-c", look],
            env=occplan.environment,
            capture_output=True,
            check=False,
        ).stdout
        for host in ([], [BINARY, "run"])
    ]
    assert seen[0] == seen[1] and b"\n9\n" in seen[0]


def started(occplan, script, **keywords):
    return subprocess.Popen(
        [BINARY, "run", "--json", "--", sys.executable, "-u", "-c", script],
        env=occplan.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **{"preexec_fn": heed_signals, **keywords},
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_reaches_the_program_and_comes_back(occplan, number):
    with started(occplan, "import time; print(); time.sleep(500)") as running:
        running.stdout.readline()
        running.send_signal(number)
        assert json.loads(running.stderr.read())["signal"] == number
    assert running.returncode == -number


def test_ctrl_c_at_a_terminal_arrives_once(occplan):
    script = """import signal
waited = {signal.SIGINT, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, waited)
print()
while True:
    number = signal.sigwait(waited)
    print(number.name)
    if number == signal.SIGUSR1: exit(5)"""
    keyboard, terminal = pty.openpty()

    def take_terminal():
        heed_signals()
        os.setsid()
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    with started(occplan, script, preexec_fn=take_terminal) as running:
        running.stdout.readline()
        os.write(keyboard, b"\x03")
        assert running.stdout.readline() == b"SIGINT\n"
        running.send_signal(signal.SIGUSR1)
        assert running.stdout.read() == b"SIGUSR1\n"
    assert running.returncode == 5


def test_killing_the_command_kills_the_program(occplan, tmp_path):
    occplan.environment["TMPDIR"] = str(tmp_path)
    with started(occplan, "import time; print(); time.sleep(500)") as running:
        running.stdout.readline()
        running.kill()
        assert running.stdout.read() == b""


def test_alike_gpus_are_one_and_others_are_apart(record):
    result = record("launch(3, device=0); launch(4, device=1); launch(2, device=2)")
    assert counts(result) == [("a100-sxm-80gb", 7, 70), ("t4", 2, 20)]
    assert [k["idle_sms"] for k in result["kernels"]] == [54, 0] and result["findings"] == []


def test_threads_and_processes_add_up(record):
    result = record(
        """
import threading
for _ in range(3):
    if os.fork() == 0: break
cuda.mock_start()
threads = [threading.Thread(target=launch, args=[1000]) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
try:
    while True: os.wait()
except ChildProcessError: pass
""",
        start=False,
    )
    assert (result["launches"], result["microseconds"], result["findings"]) == (16000, 160000, [])


def test_a_forked_child_does_not_repeat_its_parents_launches(record):
    result = record("launch(5)\nif os.fork(): os.wait()")
    assert (result["launches"], result["findings"]) == (5, [])


def test_a_killed_program_loses_no_launch(record):
    result = record("launch(2000); launch(threads=2000); os.kill(os.getpid(), 9)", status=-9)
    (kernel,) = result["kernels"]
    assert kernel["launches"] == 2000 and kernel["microseconds"] == 10 * (2000 - kernel["untimed"])
    assert causes_of(result) == [("work", "block_size")] and "partly_recorded" in codes(result)


def test_a_refusal_fails_a_program_that_ignored_it(record):
    assert record("launch(2, threads=2000)", status=1)["refused"][0]["launches"] == 2


@pytest.mark.slow
def test_past_the_limit_launches_lose_only_their_grids(occplan, guest):
    program = guest("for blocks in range(1, 80001): launch(blocks=blocks)")
    report = " ".join(occplan.run("run --save run.json --", *program).stderr.split())
    saved = json.loads((occplan.folder / "run.json").read_text())["launches"]
    assert sum(each["launches"] for each in saved) == 80000
    assert saved[-1]["grid"] == [0, 0, 0] and 64000 < len(saved) < 67000
    assert "80000 launches took 800 ms" in report and "without their grids" in report


def test_a_saved_run_has_nothing_private(occplan, record):
    occplan.environment["SECRET"] = "swordfish"
    result = record("launch() # swordfish", "--save run.json")
    saved = (occplan.folder / "run.json").read_text()
    assert "swordfish" not in saved and "/" not in saved
    assert occplan.json("inspect run.json")["kernels"] == result["kernels"]
    page = occplan.run("run --format markdown -- true swordfish", status=3).stderr
    assert "occplan run -- PROGRAM" in page and "swordfish" not in page


@pytest.mark.parametrize(
    "place", ["nvidia/cuda_cupti/lib", "triton/backends/nvidia/lib/cupti-blackwell"]
)
def test_cupti_is_found_in_pips_packages(occplan, record, mock, place):
    del occplan.environment["OCCPLAN_NVIDIA_PATH"]
    folder = occplan.folder / "venv/lib/python3.12/site-packages" / place
    folder.mkdir(parents=True)
    (folder / "libcupti.so.13").symlink_to(mock / "libcuda.so.1")
    occplan.environment["VIRTUAL_ENV"] = str(occplan.folder / "venv")
    assert record("launch()")["launches"] == 1


def test_a_missing_cupti_is_reported(occplan, record):
    occplan.environment["OCCPLAN_NVIDIA_PATH"] = str(occplan.folder)
    (finding,) = record("launch()", status=3)["findings"]
    assert finding["code"] == "not_recorded" and "pip install" in finding["fix"]


def test_a_profiler_that_came_first_is_reported(record):
    script = "cuda.cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), 1); cuda.mock_start()"
    assert codes(record(script, start=False, status=3)) == ["other_profiler"]


@pytest.mark.parametrize("flag", ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt"])
@pytest.mark.parametrize("late", [False, True])
def test_the_recorder_steps_aside_for_the_programs_profiler(occplan, record, mock, flag, late):
    source = "int cuptiSubscribe(); int profile(void) { void *h; return cuptiSubscribe(&h, &h); }"
    library = occplan.folder / "libprofiler.so"
    linking = [mock / "libcuda.so.1", "-Wl,-z,relro", flag, "-o", library]
    output_of("cc", "-std=c11", "-shared", "-fPIC", occplan.write("profiler.c", source), *linking)
    steps = [f"own = ctypes.CDLL('{library}')", "cuda.mock_start(); launch(3)"]
    script = "; ".join([*steps[:: -1 if late else 1], "sys.exit(own.profile())"])
    result = record(script, start=False)
    assert (result["microseconds"], codes(result)) == (30, ["other_profiler"])
