"""`occplan tune -- PROGRAM`, on the synthetic driver."""

import json
import os
import resource
import signal
import stat
import subprocess
import time

import pytest

from support import BINARY, DATA, ROOT, codes, compiled, gencode, heed_signals, rows

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind")
MOCKS = ROOT / "tests/mocks"
USUAL = "work = Work(); work.run(load(), 3); print(work.total())"
SOURCE = (MOCKS / "scale.cu").read_text()
PLACE = f"kernels.cu:{SOURCE.splitlines().index('KERNEL(scale)') + 1}"
TOTAL = f"{3.0 * sum(range(1, 10001))}\n"


def row(us=100, deed="works", cold=None, **form):
    """One rule of MOCK_FORMS."""
    keys = [form.get(key, -2) for key in ("threads", "blocks", "smem", "carveout", "rebuilt")]
    return " ".join(map(str, [*keys, us, cold or us, deed]))


@pytest.fixture
def program(occplan, guest, mock):
    def command(script, *rules, targets=("sm_80", "compute_80")):
        fatbin = compiled(SOURCE, "-fatbin", "-lineinfo", *gencode(*targets))[0]
        cubin = compiled(SOURCE, "-cubin", "-arch=sm_80")[0]
        occplan.environment["LD_LIBRARY_PATH"] = str(mock)
        occplan.environment["MOCK_FORMS"] = " ".join([*rules, row()])
        return [*guest((MOCKS / "tuned.py").read_text() + script), fatbin, cubin]

    return command


@pytest.fixture
def tune(occplan, program):
    def run(*rules, script=USUAL, flags="", status=0, **build):
        done = occplan.run(
            f"tune --json {flags} --", *program(script, *rules, **build), status=status
        )
        run.printed = done.stdout
        return json.loads(done.stderr)["kernels"]

    return run


def with_threads(kernel, threads):
    return next(form for form in kernel["forms"] if form["threads"] == threads)


def test_it_finds_the_faster_block_and_leaves_the_program_alone(tune):
    (kernel,) = tune(row(50, threads=64), script=USUAL + "; sys.exit(7)", status=7)
    best = kernel["best"]
    assert tune.printed == TOTAL
    assert (best["kind"], best["line"], best["verdict"]) == (
        "smaller_blocks",
        "<<<160, 64>>>",
        "same",
    )
    assert (best["speedup"], best["speedup_low"], best["speedup_high"]) == (2, 2, 2)
    assert (kernel["share"], kernel["share_saved"], kernel["microseconds"]) == (1, 0.5, 100)
    assert "68 of the 108 SMs idle" in kernel["reason"]
    assert kernel["forms"][0]["kind"] == "original"
    assert kernel["place"].endswith(PLACE)


def test_the_report(occplan, program):
    command = program(USUAL, row(80, rebuilt=1))
    said = " ".join(occplan.run("tune --", *command).stderr.split())
    assert "scale is 1.25 times as fast with __launch_bounds__(256, " in said
    assert "and its results are identical" in said
    assert "saves 20.0% of the program's GPU time" in said
    assert f"{PLACE}, declare it with" in said


def test_it_combines_the_best(tune):
    (kernel,) = tune(row(40, threads=64, rebuilt=1), row(80, threads=64))
    assert kernel["best"]["speedup"] == 2.5
    assert kernel["best"]["line"].startswith("__launch_bounds__(64, ")
    assert kernel["best"]["line"].endswith(" and <<<160, 64>>>")


@pytest.mark.parametrize(
    "how",
    [
        "cuMemAllocPitch_v2",
        "cuMemAllocAsync",
        "cuMemAllocFromPoolAsync_ptsz",
        "cuMemMap",
        "cuMemHostAlloc",
        "cuMemHostRegister_v2",
    ],
)
def test_each_kind_of_memory(tune, how):
    script = f"cuda.mock_free(pointer(allocate(4096))); Work(how={how!r}).run(load())"
    (kernel,) = tune(row(50, threads=64), script=script)
    assert kernel["best"]["threads"] == 64


@pytest.mark.parametrize(
    ("deed", "verdict"),
    [
        ("differs", "differs"),
        ("idles", "differs"),
        ("overruns", "differs"),
        ("spoils", "differs"),
        ("rounds", "close"),
        ("faults", "faulted"),
        ("crashes", "faulted"),
        ("hangs", "faulted"),
    ],
)
def test_a_bad_form_costs_only_itself(tune, deed, verdict):
    (kernel,) = tune(row(10, deed, threads=64), row(50, threads=512))
    assert with_threads(kernel, 64)["verdict"] == verdict
    assert {form["verdict"] for form in kernel["forms"] if form["threads"] != 64} == {"same"}
    assert (kernel["best"]["threads"], tune.printed) == (512, TOTAL)


@pytest.mark.parametrize(("tolerance", "accepted"), [("1e-5", True), ("1e-7", False)])
def test_rounding_needs_a_tolerance(tune, tolerance, accepted):
    (kernel,) = tune(row(50, "rounds", threads=64), flags=f"--tolerance {tolerance}")
    assert with_threads(kernel, 64)["difference"] == pytest.approx(1e-6, rel=0.1)
    assert bool(kernel["best"]) == accepted


@pytest.mark.parametrize(
    ("deed", "verdict", "why"),
    [
        ("races", "unverified", "from run to run"),
        ("idles", "unverified", "changed no memory"),
        ("reorders", "close", ""),
    ],
)
def test_an_original_that_proves_nothing(tune, deed, verdict, why):
    (kernel,) = tune(row(50, deed, threads=64), row(100, deed))
    assert {form["verdict"] for form in kernel["forms"]} == {verdict}
    assert (kernel["best"], why in (kernel["unverified"] or "")) == (None, True)


def test_a_kernel_that_works_in_place_starts_from_the_same_memory(tune):
    (kernel,) = tune(row(50, "accumulates", threads=64), row(100, "accumulates"))
    assert kernel["best"]["threads"] == 64


@pytest.mark.parametrize(
    ("script", "deed", "why"),
    [
        ("Work(how='cuMemAllocManaged').run(load())", "works", "managed memory"),
        ("Work(how='unseen').run(load())", "works", "Its replay failed"),
        (USUAL, "peeks", "other results than the program got"),
        ("launch()", "works", "in a way that was not seen"),
    ],
)
def test_what_cannot_be_captured_is_skipped(tune, script, deed, why):
    (kernel,) = tune(row(100, deed), script=script)
    assert why in kernel["skipped"]
    assert (kernel["forms"], kernel["best"]) == ([], None)


def test_a_kernel_that_waits_for_the_host_does_not_stop_the_program(tune):
    script = "work = Work(); work.run(load(), 3); cuda.mock_release(); print(work.total())"
    (kernel,) = tune(row(100, "hangs"), script=script)
    assert ("may wait for the host" in kernel["skipped"], tune.printed) == (True, TOTAL)


def test_no_room_for_the_capture(occplan, program):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    script = (
        "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); Work(1 << 20).run(load())"
    )
    words = [BINARY, "tune", "--", *program(script)]
    done = subprocess.run(
        words, env=occplan.environment, preexec_fn=limit, capture_output=True, text=True, check=True
    )
    assert "There was no room for its capture" in done.stderr


def test_it_captures_the_size_that_takes_the_time(tune):
    script = """
f = load()
for count in (2560, 5120, 7680, 10240):
    Work(count).run(f)
for _ in range(9):
    Work(1280).run(f)
"""
    (kernel,) = tune(script=script)
    assert kernel["forms"][0]["blocks"] == 5
    assert kernel["best"] is None


def test_bounds_allow_the_programs_other_blocks(tune):
    script = "f = load(); Work().run(f, 9); Work().run(f, threads=1024)"
    (kernel,) = tune(row(50, rebuilt=1), script=script)
    assert kernel["best"]["line"].startswith("__launch_bounds__(1024, ")


THREE = (
    "for name, times in ('scale', 2), ('stride', 5), ('cupy_add', 9): Work().run(load(name), times)"
)


@pytest.mark.parametrize(
    ("flags", "tuned"),
    [("", ["stride", "scale"]), ("--top 1", ["stride"]), ("--kernel cupy", ["cupy_add"])],
)
def test_which_kernels(tune, flags, tuned):
    kernels = tune(script=THREE, flags=flags)
    assert [kernel["name"] for kernel in kernels if not kernel["skipped"]] == tuned


def test_the_replay_has_the_programs_cache_config(tune):
    prefer_l1 = "ctypes.c_uint8.in_dll(cuda, 'mock_cache_config').value = 2; "
    (kernel,) = tune(row(200, carveout=0), script=prefer_l1 + USUAL)
    assert (kernel["forms"][0]["carveout"], kernel["best"]["kind"]) == (0, "carveout")
    assert codes(kernel)[-1] == "replay_differs"


def test_without_ptx(tune):
    (kernel,) = tune(row(50, carveout=100), targets=["sm_80"])
    assert "-gencode arch=compute_80,code=compute_80" in kernel["without_ptx"]
    assert {form["kind"] for form in kernel["forms"]} == {"original", "carveout"}
    assert "PreferredSharedMemoryCarveout, 100)" in kernel["best"]["line"]


# 39 blocks of 256 are 9984 threads, which 512 does not divide.
@pytest.mark.parametrize(
    ("name", "blocks", "grids"),
    [
        ("scale", {32, 64, 128, 512, 1024}, False),
        ("unguarded", {32, 64, 128}, False),
        ("writes_before_guard", {32, 64, 128}, False),
        ("reads_total", {32, 64, 128}, False),
        ("fixed_block", set(), False),
        ("reads_thread", set(), False),
        ("reads_block", set(), False),
        ("calls_for_thread", set(), False),
        ("shuffles", set(), False),
        ("synchronises", set(), False),
        ("stride", {32, 64, 128, 512, 1024}, True),
        ("stride_unrolled", {32, 64, 128, 512, 1024}, True),
        ("stride_by_rows", set(), True),
        ("stride_with_sum_per_thread", {32, 64, 128}, False),
        ("stride_with_sum_per_block", set(), False),
        ("stride_with_size_in_result", set(), False),
        ("stride_of_fixed_length", {32, 64, 128, 512, 1024}, False),
        ("stride_in_chunks", set(), False),
    ],
)
def test_only_launches_that_the_code_shows_to_be_safe(tune, name, blocks, grids):
    (kernel,) = tune(script=f"Work(9984).run(load({name!r}))")
    assert {form["threads"] for form in kernel["forms"]} - {256} == blocks
    assert any(form["kind"] == "grid" for form in kernel["forms"]) == grids


def test_a_cooperative_launch_keeps_its_sizes(tune):
    script = (
        "ctypes.c_bool.in_dll(cuda, 'mock_cooperative').value = True; Work().run(load('stride'))"
    )
    (kernel,) = tune(script=script)
    assert {(form["threads"], form["blocks"]) for form in kernel["forms"]} == {(256, 40)}


def test_a_launch_that_capturing_made_cold_is_not_the_usual_time(tune):
    cold_once = "ctypes.c_bool.in_dll(cuda, 'mock_flushed').value = True; "
    (kernel,) = tune(row(100, cold=130), script=cold_once + USUAL)
    assert kernel["microseconds"] == 100


def test_a_size_that_must_divide_is_stated(tune):
    (kernel,) = tune(row(50, threads=512), script="Work(10240).run(load('unguarded'))")
    assert "must be a multiple of 512" in kernel["best"]["condition"]


def test_caches_are_as_in_the_program(tune):
    slow_in_program = "ctypes.c_bool.in_dll(cuda, 'mock_flushed').value = True; "
    rules = row(50, cold=200, threads=64), row(100, cold=100, threads=512), row(100, cold=200)
    for prefix, threads in ("", 64), (slow_in_program, 512):
        (kernel,) = tune(*rules, script=prefix + "Work().run(load())")
        assert kernel["best"]["threads"] == threads


def test_a_kernel_that_skips_finished_work_is_timed_doing_it(tune):
    rules = row(50, "remembers", threads=64), row(100, "remembers")
    (kernel,) = tune(*rules, script="Work().run(load())")
    assert (kernel["forms"][0]["microseconds"], kernel["best"]["speedup"]) == (100, 2)


@pytest.mark.parametrize(("microseconds", "found"), [(100, False), (98, False), (80, True)])
def test_a_gain_must_clear_the_noise(occplan, tune, microseconds, found):
    occplan.environment["MOCK_NOISE"] = "0.3"
    (kernel,) = tune(row(microseconds, threads=64))
    assert bool(kernel["best"]) == found
    if found:
        assert kernel["best"]["speedup_low"] < 1.25 < kernel["best"]["speedup_high"]


RECORDED = rows(DATA / "measured/h100_block_sizes.csv")


@pytest.mark.parametrize("name", sorted({form["kernel"] for form in RECORDED}))
def test_the_choice_among_recorded_times(tune, name):
    forms = [form for form in RECORDED if form["kernel"] == name]
    times = {int(form["threads"]): float(form["microseconds"]) for form in forms}
    sizes = {key: int(forms[0][key]) for key in ("threads", "blocks")}
    rules = [row(us, threads=threads) for threads, us in times.items()]
    (kernel,) = tune(*rules, script=f"Work(1000).run(load(), **{sizes})")
    fastest = min(times, key=times.get)
    gain = times[sizes["threads"]] / times[fastest]
    if gain >= 1.04:
        assert times[kernel["best"]["threads"]] == times[fastest]
        assert kernel["best"]["speedup"] == pytest.approx(gain, rel=1e-4)
    else:
        assert kernel["best"] is None


def test_the_budget(tune):
    (kernel,) = tune(row(10, "hangs", threads=64), row(50, threads=32), flags="--budget 2.9")
    assert kernel["unfinished"]
    assert 1024 not in {form["threads"] for form in kernel["forms"]}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_reports_and_removes_the_private_captures(occplan, program, number):
    words = [
        BINARY,
        "tune",
        "--json",
        "--",
        *program(USUAL, row(10, "hangs", rebuilt=0, threads=64)),
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        words, env=occplan.environment, preexec_fn=heed_signals, **pipes
    ) as child:
        assert child.stdout.readline() == TOTAL
        (folder,) = (occplan.folder / "scratch").glob("occplan-*/")
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.glob("capture-*")]}
        while not any(b"occplan-replay" in line for line in children_of(child.pid)):
            time.sleep(0.01)
        child.send_signal(number)
        (kernel,) = json.loads(child.communicate()[1])["kernels"]
    assert modes == {0o700, 0o600}
    assert (child.returncode, kernel["best"], kernel["unfinished"]) == (-number, None, True)


def children_of(parent):
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat") as status, open(f"/proc/{name}/cmdline", "rb") as line:
                if status.read().rpartition(")")[2].split()[1] == str(parent):
                    yield line.read()
        except OSError:
            continue


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tune --threads 64 -- true", "--threads: tune takes this from the program"),
        ("tune --budget 0 -- true", "--budget: must be above 0"),
        ("tune --tolerance much -- true", "--tolerance"),
        ("tune --tolerance 1e-5 app", "needs a program"),
        ("tune --", "needs -- PROGRAM"),
        ("tune -- ./absent --help", "cannot run ./absent"),
    ],
)
def test_bad_input(occplan, words, message):
    assert message in occplan.error(words)
