"""What is read from a kernel's code, against its source and the compiler's own figures."""

import csv
import re

import pytest

from support import BUILD, compiled, gencode, output_of

BODIES = """#include <cassert>
#include <cstdio>
__device__ __noinline__ void give_up() { printf("no\\n"); __trap(); }
__device__ __noinline__ void store(float *d) { *d = 1; }
extern "C" {
__global__ void traps_alone(float *d) { __trap(); }
__global__ void traps_by_assert(float *d) { assert(0); }
__global__ void traps_in_a_call(float *d) { give_up(); }
__global__ void traps_with_words(float *d) { printf("FATAL: built for sm80 only\\n"); }
__global__ void empty_alone(float *d) {}
__global__ void empty_but_for_a_barrier(float *d) { __syncthreads(); }
__global__ void works_alone(float *d) { d[threadIdx.x] = 1; }
__global__ void works_in_a_call(float *d) { store(d); }
__global__ void works_by_atomics(int *d) { atomicAdd(d, 1); }
__global__ void works_unless_wrong(float *d) { if (!d) give_up(); assert(*d); *d += 1; }
__global__ void works_as_a_test(float *d) { assert(d[threadIdx.x] > 0); }
__global__ void works_forever(volatile int *d) { for (;;) { if (d[0] < 0) __trap(); d[1] = d[0]; } }
}"""
SHARED = """extern __shared__ float more[];
#define SWAP(a) a[threadIdx.x] = d[1]; __syncthreads(); d[0] += a[threadIdx.x ^ 1];
extern "C" {
__global__ void neither(float *d) { d[threadIdx.x] += 1; }
__global__ void dynamic(float *d) { SWAP(more) }
__global__ void fixed(float *d) { __shared__ float own[100]; SWAP(own) }
__global__ void both(float *d) { __shared__ float own[100]; SWAP(own) SWAP(more) }
}"""
CALLER = """__device__ __noinline__ float crowded(float *d, int n) { float v[64];
    for (int i = 0; i < 64; i++) v[i] = d[i * n];
    for (int r = 0; r < n; r++) for (int i = 0; i < 64; i++) v[i] = v[i] * v[(i + 9) % 64] + d[r];
    float sum = 0; for (int i = 0; i < 64; i++) sum += v[i]; return sum; }
extern "C" __global__ void caller(float *d, int n) { *d = crowded(d, n); }"""


def facts(built):
    table = output_of(BUILD / "tests/code_facts", built)
    return list(csv.DictReader(table.splitlines(), delimiter="\t"))


@pytest.mark.parametrize("flags", [[], ["-G"]])
def test_bodies(flags):
    targets = gencode("sm_75", "sm_90", "sm_120", "compute_90")
    builds = facts(compiled(BODIES, "-fatbin", *targets, *flags)[0])
    assert len(builds) == 4 * BODIES.count("__global__")
    wrong = [
        (build["symbol"], build["target"], build["body"])
        for build in builds
        if not build["symbol"].startswith(build["body"].replace("unseen", "works"))
    ]
    assert wrong == []


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_120"])
def test_dynamic_shared_memory(occplan, target):
    alone = facts(compiled(SHARED, "-cubin", *gencode(target))[0])
    assert {build["symbol"]: build["dynamic_smem"] for build in alone} == {
        "neither": "no",
        "dynamic": "yes",
        "fixed": "maybe",
        "both": "maybe",
    }
    with_ptx, _ = compiled(SHARED, "-fatbin", f"-arch={target}")
    cells = occplan.json(f"check --threads 64 --arch {target}", with_ptx)["cells"]
    assert {c["kernel"] for c in cells if c["assumed"]} == {"dynamic", "both"}
    assert {c["kernel"] for c in cells if c["max_smem"]} == {"dynamic", "both"}


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_120"])
def test_a_called_functions_spills_are_those_of_ptxas(target):
    built, log = compiled(CALLER, "-cubin", "-rdc=true", "-maxrregcount=32", *gencode(target))
    # The log also has a copy of the function, for callers in other files.
    stores = map(int, re.findall(r"([1-9]\d*) bytes spill stores", log.read_text()))
    (caller,) = facts(built)
    assert int(caller["spills"]) in stores
