"""What a build's log says besides its kernels' figures: errors, warnings and device functions."""

import re
import shutil

import pytest

from support import DATA, codes, compiled, cuda_tool, output_of, ptxas_log

LOGS = DATA / "logs"
SOUND = ptxas_log(("k", 32))
GATES = [
    "check --gpu a100",
    "inspect --min-blocks 1",
    "--gpu a100 --min-blocks 1 --kernel k --from",
]

FAILURES = [
    "nvcc fatal   : Unknown option '--fast'",
    "ptxas /tmp/a.ptx, line 9; error   : Arguments mismatch for instruction 'mov'",
    "nvlink error   : Undefined reference to '_Z1fv' in 'a.o'",
    'C:\\My Code\\a.cu(7): catastrophic error: cannot open source file "b.h"',
    'a.cu(7): error #20011-D: calling a __host__ function("f") is not allowed',
    "a.cpp:3:10: fatal error: b.h: No such file or directory",
    "a.cpp:3:9: error: unused variable 'x' [-Werror=unused-variable]",
    "g++: fatal error: Killed signal terminated program cc1plus",
    "a.cpp:(.text+0x5): undefined reference to `f()'",
    "/usr/bin/ld: cannot find -lcuda: No such file or directory",
    "collect2: error: ld returned 1 exit status",
    "gmake[2]: *** [CMakeFiles/a.dir/build.make:76: a.o] Error 137",
    "make: *** No rule to make target 'a.cu', needed by 'a.o'.  Stop.",
    "FAILED: CMakeFiles/a.dir/a.cu.o",
    "ninja: build stopped: subcommand failed.",
    "CMake Error at CMakeLists.txt:4 (add_library):",
    "a.cpp(3,5): error C2065: 'x': undeclared identifier",
    "a.obj : error LNK2019: unresolved external symbol f",
    'CUDA 12.4.targets(799,9): error MSB3721: The command "nvcc.exe" exited with code 2.',
    "2 Error(s)",
    "error: command '/usr/local/cuda/bin/nvcc' failed with exit code 1",
]
NO_FAILURES = """\
nvcc -Werror all-warnings -Xcompiler -Werror=return-type -c error.cu -o error.o
a.cu(3): warning #177-D: variable "error" was declared but never referenced
a.cpp:3:9: warning: ignoring the result of 'f' [-Wunused-result]
    3 |   puts("a.c:1: error: no"); error: return 1;
ptxas warning : Value of threads per SM is high
make: [Makefile:9: clean] Error 1 (ignored)
make[1]: *** [Makefile:9: clean] Error 1 (ignored)
-- Performing Test HAVE_FLAG - Failed
0 errors detected in the compilation of "a.cu".
    0 Error(s)
========== Build: 1 succeeded, 0 failed, 0 up-to-date, 0 skipped ==========
Failed: 0, errors: 0
"""


@pytest.mark.parametrize("line", FAILURES)
def test_the_first_error_is_quoted(occplan, line):
    log = f"{SOUND}#7 12.31 {line}\r\nninja: build stopped\n"
    (finding,) = occplan.json("inspect -", stdin=log)["findings"]
    assert finding["code"] == "build_failed" and finding["message"].endswith(line)


def test_ninjas_step_gives_way_to_its_cause(occplan):
    log = "FAILED: a.o\nnvcc -c a.cu\na.cu(1): error: expected a declaration\n"
    result = occplan.json("inspect -", stdin=log, status=1)
    assert result["findings"][0]["message"].endswith("expected a declaration")


@pytest.mark.parametrize("gate", GATES)
def test_a_sound_build_passes(occplan, gate):
    occplan.run(gate, occplan.write("log", NO_FAILURES + SOUND))


@pytest.mark.parametrize("gate", GATES)
def test_a_failed_build_fails_every_gate(occplan, gate):
    log = occplan.write("log", SOUND + (LOGS / "failed_build.log").read_text())
    failure = occplan.json(gate, log, status=1)["gate_failures"][0]
    assert 'The build failed. Its first error is: bad.cu(1): error: identifier "x"' in failure


@pytest.mark.parametrize("gate", GATES[:2])
@pytest.mark.parametrize(
    "log", [FAILURES[0], "ptxas fatal : Register allocation failed with register count of '255'."]
)
def test_a_failed_build_without_kernels(occplan, gate, log):
    result = occplan.json(gate, occplan.write("log", log), status=1)
    assert "The build failed" in result["gate_failures"][0]


def test_a_kernel_stays_failed_when_its_figures_follow(occplan):
    log = LOGS / "static_smem_121f.log"
    result = occplan.json("inspect", log, status=1)
    (kernel,) = result["kernels"]
    assert kernel["regs"] == 24 and "best" not in kernel and codes(result) == ["build_failed"]
    assert not occplan.json("--gpu gb10 --threads 128 --from", log, status=1)["launchable"]


HEAVY = """
__device__ __noinline__ float NAME(float *d, int n) {
    float a[64], s = 0;
    _Pragma("unroll") for (int i = 0; i < 64; i++) a[i] = d[i * n + threadIdx.x];
    for (int k = 0; k < n; k++)
        _Pragma("unroll") for (int i = 0; i < 64; i++) a[i] = a[i] * a[(i + 7) % 64] + d[k];
    _Pragma("unroll") for (int i = 0; i < 64; i++) s += a[i];
    return s;
}
"""
CALLS = (
    HEAVY.replace("NAME", "heavy")
    + 'extern "C" __global__ void caller(float *d, int n) { d[threadIdx.x] = heavy(d, n); }\n'
    + 'extern "C" __global__ void leaf(float *d) { *d = 1; }\n'
)
RECURSES = """
__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
extern "C" __global__ void caller(int *d) { d[0] = fib(d[1]); }
extern "C" __global__ void leaf(int *d) { *d = 1; }
"""


def log_of(occplan, source, mode):
    flags = ["-arch=sm_80", "-maxrregcount=32", "-Xptxas=-warn-spills"]
    built, log = compiled(source, *mode.replace("linked", "-dc").split(), *flags)
    text = log.read_text()
    if mode == "linked":
        shutil.copy(built, occplan.folder / "a.o")
        link = ["-dlink", "-arch=sm_80", "-Xnvlink=-v", "a.o"]
        text += output_of(cuda_tool("nvcc"), *link, cwd=occplan.folder)
    return occplan.write("log", text)


def by_name(occplan, log, key):
    return {kernel["name"]: kernel[key] for kernel in occplan.json("inspect", log)["kernels"]}


@pytest.mark.parametrize("mode", ["-cubin", "-cubin -G", "-dc", "linked"])
def test_what_a_called_function_spills(occplan, mode):
    log = log_of(occplan, CALLS, mode)
    most = max(map(int, re.findall(r"(\d+) bytes spill stores", log.read_text())))
    assert most > 0 and by_name(occplan, log, "spills") == {"caller": most, "leaf": 0}
    for gate in ("--max-spill 0", "--max-stack 64"):
        occplan.run(f"check --gpu a100 {gate}", log, status=1)
        occplan.run(f"check --gpu a100 {gate} --kernel leaf", log)
    occplan.run(f"check --gpu a100 --max-spill {most}", log)


def test_spills_are_unknown_where_the_callee_is(occplan):
    second = 'extern "C" __global__ void second(float *d) { *d = other(d, *d); }'
    log = log_of(occplan, CALLS + HEAVY.replace("NAME", "other") + second, "-dc")
    assert by_name(occplan, log, "spills") == {"caller": None, "second": None, "leaf": 0}
    assert re.search(r"may call (heavy|other)\(float", by_name(occplan, log, "note")["caller"])


@pytest.mark.parametrize("mode", ["-cubin", "-cubin -G", "-dc", "linked"])
def test_recursion_has_no_bound(occplan, mode):
    log = log_of(occplan, RECURSES, mode)
    occplan.run("check --gpu a100 --max-stack 4096 --kernel leaf", log)
    occplan.run("check --gpu a100 --max-stack 4096", log, status=1)


def test_a_log_without_times_still_charges_the_caller(occplan):
    log = log_of(occplan, CALLS, "-cubin")
    older = occplan.write("older", re.sub(".*Compile time.*\n", "", log.read_text()))
    assert by_name(occplan, older, "spills") == by_name(occplan, log, "spills")


def test_warnings_of_spills_alone(occplan):
    log = occplan.write("twice", (LOGS / "xla_spill_warnings.txt").read_text() * 2)
    kernels = occplan.json("inspect --gpu h100", log)["kernels"]
    assert [(k["name"], k["spills"], k["regs"], "best" in k) for k in kernels] == [
        ("fusion_7", 320, None, False),
        ("fusion_12", 1024, None, False),
    ]
    for gate in ("inspect", "check --gpu h100"):
        failures = occplan.json(f"{gate} --max-spill 0", log, status=1)["gate_failures"]
        assert re.findall(r"has (\d+) B of spills", " ".join(failures)) == ["320", "1024"]


def test_potential_performance_loss(occplan):
    loss = "ptxas info    : (C7511) Potential Performance Loss: "
    serial = "wgmma.mma_async instructions are serialized due to insufficient register resources"
    log = f"{loss}{serial} for the function 'k'\n{loss}'setmaxnreg' ignored to allow debugging.\n"
    result = occplan.json("inspect --min-blocks 1 -", stdin=log + SOUND)
    assert result["kernels"][0]["note"].endswith(f": {serial}.") and codes(result) == ["slow_code"]
    alone = occplan.json("inspect -", stdin=log)
    assert [each["message"][:3] for each in alone["findings"]] == ["k: ", "ptx"]


@pytest.mark.parametrize(
    ("flags", "fits"),
    [
        ("--gpu a100", False),
        ("--gpu a100 --threads 128 --regs 32", False),
        ("--gpu a100 --smem 100K", True),
        ("--gpu h100", True),
    ],
)
def test_a_stated_failure_is_not_planned_as_fitting(occplan, flags, fits):
    plan = occplan.json(f"{flags} --from", DATA / "errors/warp_smem.txt", status=int(not fits))
    assert plan["launchable"] == fits and (fits or codes(plan) == ["shared_memory"])
