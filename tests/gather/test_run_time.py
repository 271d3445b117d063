"""Where the time of a run went. A synthetic driver plays timelines to the recorder, and the answer
must be the one that the timeline itself gives."""

import ctypes
import gzip
import json
import random
import re
import sysconfig
from pathlib import Path

import pytest
from timelines import (
    STEPS,
    Program,
    autotunes,
    autotunes_as_xla,
    kernel_span,
    repeated,
    shares,
    span,
    torch_trace,
)

from support import DATA, ROOT, codes

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind")
REPLAYED = (ROOT / "tests/mocks/replayed.py").read_text()


@pytest.fixture
def replay(occplan, record):
    def run(trace, flags="", script="replay('trace.json')", **keywords):
        occplan.write("trace.json", trace)
        return record(REPLAYED + script, flags, **keywords)

    return run


def essence(time):
    waits = {f"{w['code']} at {w['at']:.0f}": w["microseconds"] for w in time["waits"]}
    steady = {f"steady {code}": share for code, share in shares(time, "steady_shares").items()}
    return {key: time[key] for key in ("microseconds", "start_up")} | shares(time) | steady | waits


def assert_as_the_trace(occplan, result):
    expected = occplan.json("inspect trace.json")["time"]
    assert essence(result["time"]) == pytest.approx(essence(expected))


@pytest.mark.parametrize(("cause", "step"), [(c, s) for c, steps in STEPS.items() for s in steps])
def test_the_staged_cause_comes_first(occplan, replay, cause, step):
    result = replay(repeated(step).as_torch())
    assert (result["time"]["shares"][0]["code"], result["findings"]) == (cause, [])
    assert_as_the_trace(occplan, result)


@pytest.mark.parametrize("name", ["torch_waits_for_host", "torch_trace"])
def test_a_real_program(occplan, replay, name):
    trace = gzip.decompress((DATA / f"recordings/{name}.json.gz").read_bytes())
    assert_as_the_trace(occplan, replay(trace))


def starting_with(start, microseconds=100, steps=50):
    p = Program()
    start(p)
    for _ in range(steps):
        p.launch(microseconds, "k")
    return p.as_torch()


@pytest.mark.parametrize("start", [autotunes, autotunes_as_xla])
def test_a_saved_run_keeps_its_time_and_its_start_up(occplan, replay, start):
    result = replay(starting_with(start), "--save run.json")
    assert result["suggestions"][0]["code"] == "start_up"
    assert_as_the_trace(occplan, result)
    assert occplan.json("inspect run.json")["time"] == result["time"]
    assert "idle: host" in occplan.text("inspect run.json --format html").split("</svg>")[0]


def test_runs_compare_by_their_steady_states(occplan, replay):
    replay(starting_with(autotunes_as_xla), "--save old.json")
    replay(starting_with(lambda p: None, 130, 150), "--save new.json")
    (change,) = occplan.json("compare old.json new.json")["changes"]
    assert (change["before"], change["after"], change["verdict"]) == (5000, 6500, "slower")


def test_the_noise_of_a_run_is_measured(occplan, replay):
    for name, times in ("old", [20, 180]), ("new", [20, 220]):
        replay(
            repeated(lambda p, ts=times: list(map(p.launch, ts)), 10).as_torch(), f"--save {name}"
        )
    assert occplan.json("compare old new")["changes"][0]["verdict"] == "unclear"


def test_a_slower_host_fails_the_gate(occplan, replay):
    for name, host in ("old", 0), ("new", 900):
        replay(repeated(lambda p, h=host: (p.work(h), p.launch(300))).as_torch(), f"--save {name}")
    result = occplan.json("compare old new --max-slowdown 10", status=1)
    assert (result["total"]["verdict"], result["elapsed"]["verdict"]) == ("same", "slower")


def long_program():
    p, pick = Program(), random.Random(0)
    autotunes(p)
    steps = [step for each in STEPS.values() for step in each]
    while len(p.events) < 280_000:
        step = pick.choice(steps)
        for _ in range(pick.randrange(1, 30)):
            step(p)
    return p


@pytest.mark.slow
def test_a_run_of_many_windows_whose_records_come_late(occplan, replay):
    late = "replay('trace.json', lambda e: e['ts'] + e['dur'] + ('device' in e['args']) * 300000)"
    assert_as_the_trace(occplan, replay(long_program().as_torch(), script=late))


@pytest.mark.slow
def test_a_kernel_that_outlasts_the_window_is_not_called_a_wait(replay):
    p = repeated(lambda p: (p.work(20), p.launch(3)), 70_000)
    p.events.append(kernel_span("resident", 0, p.free))
    result = replay(p.as_torch())
    assert result["time"] is None and "out of order" in result["findings"][0]["message"]


@pytest.mark.parametrize(("other", "gpus"), [(0, [1]), (1, [0.5, 0.5])])
def test_processes_share_a_gpu_whatever_they_call_it(occplan, replay, other, gpus):
    script = f"""
child = os.fork()
if child: os.wait()
else: ctypes.c_int.in_dll(cuda, 'mock_first_gpu').value = {other}
cuda.mock_start()
call('cuCtxSynchronize')
replay('trace.json' if child else 'other.json')"""
    turns = [kernel_span("k", start, start + 10) for start in range(0, 20000, 10)]
    occplan.write("other.json", torch_trace(turns[1::2]))
    time = replay(torch_trace(turns[::2]), script=script, start=False)["time"]
    assert [shares(gpu)["kernels"] for gpu in time["gpus"]] == pytest.approx(gpus, abs=0.001)
    assert [gpu["device"] for gpu in time["gpus"]] == list(range(len(gpus)))


@pytest.mark.parametrize("name", ["Memcpy HtoD", "Memcpy PtoP", "Memset"])
def test_a_copy_is_work_that_the_host_launched(replay, name):
    category = "gpu_" + name.split()[0].lower()
    call = span("cuda_runtime", f"cuda{name.split()[0]}Async", 895, 900, correlation=5)
    events = [
        kernel_span("k", 0, 10),
        call,
        span(category, name, 900, 1000, correlation=5, device=0),
    ]
    time = replay(torch_trace(events))["time"]
    assert shares(time) == pytest.approx({"host_work": 0.89, "copies": 0.1, "kernels": 0.01})


def test_a_long_wait_names_the_call_that_the_host_was_in(record):
    script = "launch(); cuda.mock_replay_call(b'cuLibraryLoadData', 9000, 900000, 0); launch()"
    (wait,) = record(script)["time"]["waits"]
    assert (wait["code"], wait["host"], wait["next"]) == (
        "host_work",
        "cuLibraryLoadData",
        "work()",
    )


def test_the_recorders_own_delay_is_not_blamed_on_the_program(record):
    script = "ctypes.c_uint64.in_dll(cuda, 'mock_flush_ns').value = 900000\n"
    result = record(script + "launch(blocks=864); call('cuCtxSynchronize'); launch(blocks=864)")
    assert result["time"]["profiler_share"] > 0.95 and result["suggestions"] == []


def test_a_killed_program_has_its_time_up_to_its_last_wait(record):
    result = record("launch(50); call('cuCtxSynchronize'); os.kill(os.getpid(), 9)", status=-9)
    assert shares(result["time"]) == {"kernels": 1} and result["time"]["microseconds"] == 500


def test_dropped_records_are_not_taken_for_waits_or_for_a_gain(occplan, record):
    record("launch(50)", "--save whole")
    result = record(
        "launch(50); ctypes.c_size_t.in_dll(cuda, 'mock_dropped').value = 3", "--save part"
    )
    assert result["time"] is None and "dropped" in result["findings"][0]["message"]
    assert "cannot be judged" in occplan.text("compare whole part --max-slowdown 5", status=1)


def test_a_program_whose_batches_are_not_read_stops_sending_them(record):
    result = record("""import signal
os.kill(os.getppid(), signal.SIGSTOP)
for _ in range(1500): launch(); cuda.cuptiActivityFlushAll()
files = os.listdir(os.environ['OCCPLAN_RUN_FOLDER'])
os.kill(os.getppid(), signal.SIGCONT)
sys.exit(len(files) > 1100)""")
    assert (result["microseconds"], result["time"]) == (15000, None)
    assert codes(result) == ["partly_recorded"]


def test_every_call_that_gives_work_is_timed_under_nvidias_own_names():
    # Later ones give no names without a driver.
    library = Path(sysconfig.get_path("purelib"), "nvidia/cuda_cupti/lib/libcupti.so.12")
    if not library.exists():
        pytest.skip("needs CUPTI from pip")
    cupti, name = ctypes.CDLL(library), ctypes.c_char_p()
    names = [
        name.value.decode()
        for number in range(1, 2048)
        if cupti.cuptiGetCallbackName(1, number, ctypes.byref(name)) == 0
    ]
    source = (ROOT / "src/recorder/injected/call_times.c").read_text()
    beginnings = tuple(re.findall(r'"(cu\w+)"', source))
    assert all(any(name.startswith(each) for name in names) for each in beginnings)
    working = [name for name in names if re.match(r"cu\D*(Memcpy|Memset|Launch|Synchronize)", name)]
    assert [n for n in working if not n.startswith(beginnings) and "Node" not in n] == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda run: run.update(time=3), "time: expected a list"),
        (lambda run: run["time"][0]["all"].pop(), "time[0]: all: expected a list of 6"),
        (lambda run: run["time"][0].update(steady=[10**15] * 6), "steady: has more of kernels"),
        (lambda run: run["time"][0].update(slices=[]), "slices: expected from 1"),
        (lambda run: run["time"][0]["waits"][0].update(code="kernels"), "waits[0]: code"),
        (lambda run: run["launches"][0].update(squares="1"), "squares: expected a number"),
        (lambda run: run["launches"][0]["steady"].update(launches=99), "steady: launches"),
    ],
)
def test_a_damaged_time_is_refused(occplan, change, cause):
    run = json.loads((DATA / "recordings/synthetic_timed_run.json").read_text())
    change(run)
    assert cause in occplan.error("inspect", occplan.write("run.json", json.dumps(run)))
