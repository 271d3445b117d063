"""Builds that fail in use, and so must not pass a check."""

import fnmatch
import json
import random
import re

import pytest

from support import DATA, compiled, gencode, ptxas_log

SIZES = """
__global__ void __launch_bounds__(128) bounded(float *d) { d[threadIdx.x] += 1; }
__global__ void dyn(float *d) { extern __shared__ float b[];
    b[threadIdx.x] = d[threadIdx.x]; __syncthreads(); d[threadIdx.x] = b[threadIdx.x ^ 1]; }
__global__ void stat(float *d) { __shared__ float b[12000];
    b[threadIdx.x] = d[threadIdx.x]; __syncthreads(); d[threadIdx.x] = b[threadIdx.x ^ 1]; }
"""
BODIES = """#include <cassert>
extern "C" {
__global__ void traps(float *d) { __trap(); }
__global__ void careful(float *d) { if (!d) __trap(); assert(*d); *d += 1; }
__global__ void idle(float *d) {}
__global__ void newer(float *d) {
#if __CUDA_ARCH__ >= 890
    *d = 1;
#endif
}
__global__ void special(float *d) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    *d = 1;
#else
    assert(0);
#endif
}
#if __CUDA_ARCH__ < 900
__global__ void dropped(float *d) { *d = 1; }
#endif
}"""
ATTRIBUTES = """extern "C" {
__global__ void __launch_bounds__(256, 1, 2) ranked(float *d) { d[threadIdx.x] += 1; }
__global__ void __cluster_dims__(2, 1, 1) pair(float *d) { d[threadIdx.x] += 1; }
__global__ void __cluster_dims__() any(float *d) { d[threadIdx.x] += 1; }
__global__ void __block_size__((128, 1, 1)) fixed(float *d) { d[threadIdx.x] += 1; }
}"""


def check(occplan, words, *more):
    done = occplan.run(f"check {words}", *more, "--json", status=(0, 1))
    result = json.loads(done.stdout)
    assert done.returncode == (not result["passed"])
    return result


def states(occplan, words, *more):
    return [cell["state"] for cell in check(occplan, words, *more)["cells"]]


def sizes():
    return compiled(SIZES, "-c", "-arch=sm_75")[0]


def bodies(*more):
    return compiled(BODIES, "-fatbin", *gencode("sm_80", "sm_90", "compute_80"), *more)[0]


def test_stubs(occplan):
    found = {}
    for cell in check(occplan, "--gpu a100,h100,rtx-5090", bodies())["cells"]:
        found.setdefault(cell["kernel"], []).append((cell["state"], cell["real_targets"]))
    assert found == {
        "traps": [("stub", "")] * 3,
        "careful": [("runs", None), ("runs", None), ("jit", None)],
        "idle": [("runs", None), ("runs", None), ("jit", None)],
        "newer": [("stub", "sm_90"), ("runs", None), ("stub", "sm_90")],
        "special": [("stub", "")] * 3,
        "dropped": [("runs", None), ("stub", "sm_80, compute_80"), ("jit", None)],
    }


@pytest.mark.parametrize(("kernel", "gpu"), [("special", "h100"), ("newer", "rtx-4090")])
def test_the_flag_for_a_stub_gives_it_a_body(occplan, kernel, gpu):
    (cell,) = check(occplan, f"--gpu {gpu} --kernel {kernel}", bodies())["cells"]
    flag = re.search(r"-gencode \S+", cell["reason"]["fix"])[0].split()
    assert states(occplan, f"--gpu {gpu} --kernel {kernel}", bodies(*flag)) == ["runs"]


@pytest.mark.parametrize("command", ["inspect", "inspect --gpu a100", "--gpu a100 --from"])
def test_no_gate_passes_a_stub(occplan, command):
    result = occplan.json(command, bodies(), "--kernel=traps", "--min-blocks=1", status=1)
    assert "is a stub" in result["gate_failures"][0]


def test_stubs_that_are_accepted(occplan):
    project = "[kernel traps]\nstubs = accept\n[kernel s*]\nstubs = Accept\n"
    occplan.write("occplan.ini", project)
    cells = check(occplan, "--gpu a100 --min-blocks 1", bodies())["cells"]
    assert [cell["kernel"] for cell in cells if not cell["passed"]] == ["newer"]
    assert "3 accepted as a stub" in occplan.text("check --gpu a100 --stubs accept", bodies())
    assert not check(occplan, "--gpu a100 --stubs accept --driver 11.8", bodies())["passed"]
    assert "neither accept nor fail" in occplan.error("check --stubs yes", bodies())


@pytest.mark.parametrize("targets", ["sm_90", "compute_90"])
@pytest.mark.parametrize(
    ("words", "state"),
    [
        ("ranked --threads 256 --cluster 8", "cannot_launch"),
        ("ranked --threads 256 --cluster 2", None),
        ("pair --threads 256 --cluster 4", "cannot_launch"),
        ("pair --threads 256", None),
        ("any --threads 256", "unknown"),
        ("any --threads 256 --cluster 4", None),
        ("fixed --threads 256", "cannot_launch"),
        ("fixed --threads 128", None),
    ],
)
def test_what_a_kernel_demands(occplan, targets, words, state):
    built, _ = compiled(ATTRIBUTES, "-fatbin", *gencode(targets))
    (cell,) = check(occplan, f"--gpu h100 --kernel {words}", built)["cells"]
    assert (None if cell["passed"] else cell["state"]) == state


def test_a_cluster_that_no_source_vouches_for(occplan):
    log = occplan.write("log", ptxas_log(("k", 32), target="sm_107"))
    assert states(occplan, "--arch 10.7 --threads 128 --cluster 16", log) == ["unknown"]
    assert states(occplan, "--arch 10.7 --threads 128 --cluster 8", log) == ["runs"]


def test_ptx_has_static_shared_memory_too(occplan):
    (cell,) = check(occplan, "--gpu rtx-4090 --threads 128 --smem 80K --kernel stat", sizes())[
        "cells"
    ]
    assert cell["state"] == "cannot_launch" and "129920" in cell["reason"]["message"]


def test_ptx_may_compile_to_too_many_registers_for_a_large_block(occplan):
    alone, _ = compiled(SIZES, "-fatbin", *gencode("compute_75"))
    words = "--gpu h100 --kernel stat --threads"
    assert states(occplan, words, 256, alone) == ["jit"]
    assert states(occplan, words, 288, alone) == ["unknown"]
    (cell,) = check(occplan, words, 1024, sizes())["cells"]
    assert (cell["state"], cell["assumed"]) == ("jit", ["regs"])


def test_a_build_of_other_source_says_nothing_of_the_registers_of_ptx(occplan):
    built, _ = compiled(BODIES, "-fatbin", *gencode("sm_80", "compute_90"))
    assert states(occplan, "--gpu h100 --kernel newer --threads 1024", built) == ["unknown"]


def test_dynamic_shared_memory_without_a_size(occplan):
    result = check(occplan, "--gpu t4,h100 --threads 128", sizes())
    room = [cell["max_smem"] for cell in result["cells"] if cell["max_smem"] is not None]
    assert (room, result["partly_judged"]) == ([64 * 1024, 227 * 1024], 1)
    text = occplan.text("check --gpu t4,h100 --threads 128", sizes())
    assert "1 not judged in full" in " ".join(text.split()) and "≤227K" in text
    assert check(occplan, "--gpu t4,h100 --threads 128 --smem 1K", sizes())["partly_judged"] == 0


def test_tensor_memory(occplan):
    source = """__global__ void k(unsigned *d) { __shared__ unsigned a;
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
                     :: "r"((unsigned)__cvta_generic_to_shared(&a)), COLUMNS);
        __syncthreads(); d[0] = a;
        asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;"
                     :: "r"(a), COLUMNS); }"""
    for columns, passes in (('"n"(512)', False), ('"n"(64)', True), ('"r"(d[1])', False)):
        built, _ = compiled(source.replace("COLUMNS", columns), "-cubin", *gencode("sm_100a"))
        words = "--gpu b200 --threads 128 --min-blocks 4"
        assert check(occplan, words, built)["passed"] == passes


def test_recursion_has_no_bound(occplan):
    source = """__device__ __noinline__ int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }
        __global__ void k(int *d) { *d = f(*d); }"""
    built, _ = compiled(source, "-cubin", "-arch=sm_80")
    assert not check(occplan, "--gpu a100 --max-stack 100K", built)["passed"]


def test_a_launch_that_cuda_refused(occplan):
    run = DATA / "recordings/synthetic_refused_run.json"
    assert "CUDA refused" in check(occplan, "--gpu t4", run)["gate_failures"][0]
    result = check(occplan, "--gpu t4 --launches", run, sizes())
    failing = [(cell["kernel"], cell["state"]) for cell in result["cells"] if not cell["passed"]]
    assert failing == [("bounded(float*)", "cannot_launch")]
    assert check(occplan, "--gpu t4 --kernel dyn", run)["passed"]


def test_a_kernel_is_checked_on_its_own_gpus(occplan):
    occplan.write(
        "occplan.ini",
        "[project]\ngpus = t4\nthreads = 128\nsmem = 0\n"
        "[kernel bounded]\nthreads = 256\ngpus = h100",
    )
    assert sorted(
        (c["kernel"], c["gpu_id"], c["state"]) for c in check(occplan, "", sizes())["cells"]
    ) == [
        ("bounded(float*)", "h100-sxm", "cannot_launch"),
        ("dyn(float*)", "t4", "runs"),
        ("stat(float*)", "t4", "runs"),
    ]


def test_a_gate_does_not_rest_on_registers_that_were_not_given(occplan):
    words = "--gpu a100 --threads 1024 --min-occupancy"
    assert "give --regs" in occplan.json(words, "100%", status=1)["gate_failures"][0]
    assert occplan.json(words, "50%")["gate_failures"] == []
    assert occplan.json(words, "100%", "--regs", 32)["gate_failures"] == []


def test_each_kernel_gets_the_last_section_that_matches(occplan):
    rng = random.Random(1)
    names = sorted({"k" + "".join(rng.choices("ab_", k=rng.randint(1, 14))) for _ in range(300)})
    patterns = ["*"]
    for name in rng.sample(names, 31):
        start, end = sorted(rng.choices(range(len(name) + 1), k=2))
        letters = [rng.choice([c] * 5 + ["?"]) for c in name]
        patterns.append("".join(letters[:start] + ["*"] * (end > start) + letters[end:]))
    sections = (f"[kernel {p}]\nthreads = {32 * (i + 1)}\n" for i, p in enumerate(patterns))
    occplan.write("occplan.ini", "".join(sections))
    log = occplan.write("log", ptxas_log(*((name, 16) for name in names)))
    assert {
        c["kernel"]: c["plan"]["threads"] for c in check(occplan, "--gpu a100", log)["cells"]
    } == {
        name: max(32 * (i + 1) for i, p in enumerate(patterns) if fnmatch.fnmatchcase(name, p))
        for name in names
    }


def test_a_body_that_the_baseline_had(occplan):
    real, empty = (compiled(BODIES, "-cubin", f"-arch={sm}")[0] for sm in ("sm_89", "sm_86"))
    words = "--gpu rtx-4090 --kernel newer"
    assert check(occplan, words, empty)["passed"]
    assert (
        "now does nothing" in check(occplan, words, empty, "--baseline", real)["gate_failures"][0]
    )
    assert check(occplan, words, real, "--baseline", empty)["passed"]
