"""`occplan check` on generated builds and launches, against what the GPU does with each."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from generated_kernels import build, project_file, random_kernel, random_launch

from support import ROOT, compiled, gencode

BUILDS = [
    ("sm_90",),
    ("sm_90a",),
    ("sm_80 sm_90",),
    ("sm_90 sm_90a",),
    ("sm_80 sm_90 sm_100 compute_100",),
    ("sm_80 sm_90", "-G"),
    ("sm_80 sm_90", "-DNDEBUG", "--compress-mode=size"),
    ("sm_80 sm_90a", "-lineinfo", "-maxrregcount=64"),
    ("sm_80 compute_80",),
    ("sm_80 compute_90",),
    ("sm_80 compute_90a",),
    ("sm_80 sm_100",),
]
# What the GPU may do with a cell in each state.
OUTCOMES = {
    "runs": {"worked", "empty everywhere"},
    "jit": {"worked", "empty everywhere"},
    "cannot_launch": {"refused"},
    "no_image": {"no_image"},
    "stub": {"trapped", "did nothing", "absent", "refused"},
}


def outcomes_of(cases):
    found = []
    while len(found) < len(cases):
        done = subprocess.run(
            [sys.executable, ROOT / "tests/gpu/programs/launches.py"],
            input=json.dumps(cases[len(found) :]),
            capture_output=True,
            text=True,
            check=True,
        )
        found += re.findall(r"^outcome: (.*)", done.stdout, re.M)
    return found


def has_no_body(kernel, targets, *flags):
    """Whether the preprocessor leaves it empty for every target, so that it is meant to be."""
    names = [target.split("_")[1] for target in targets.split()]
    out = {
        "0": [False],
        "__CUDA_ARCH__ < 900": [name == "80" for name in names],
        "__CUDA_ARCH__ >= 900": [name != "80" for name in names],
        "!defined(__CUDA_ARCH_FEAT_SM90_ALL)": [name != "90a" for name in names],
    }.get(kernel.guard, [True])
    silent = kernel.stub == "empty" or (kernel.stub == "assert" and "-DNDEBUG" in flags)
    return all(out) and silent


def try_build(occplan, seed):
    rng = random.Random(seed)
    how = BUILDS[seed % len(BUILDS)]
    kernels = {f"k{i}": random_kernel(rng, f"k{i}") for i in range(12)}
    built = build(kernels.values(), *how)
    for _ in range(2):
        launches = {name: random_launch(rng) for name in kernels}
        config = occplan.write(f"{seed}.ini", project_file(launches))
        cells = occplan.json("check --device 0 --config", config, built, status=(0, 1))["cells"]
        cases = [{"path": str(built), "name": c["kernel"], **launches[c["kernel"]]} for c in cells]
        for cell, case, outcome in zip(cells, cases, outcomes_of(cases), strict=True):
            kernel = kernels[cell["kernel"]]
            meant = outcome == "did nothing" and has_no_body(kernel, *how)
            yield cell["state"], "empty everywhere" if meant else outcome, (how, kernel, case)


def test_no_state_is_contradicted(occplan, hopper):
    with ThreadPoolExecutor(8) as pool:
        builds = pool.map(lambda seed: list(try_build(occplan, seed)), range(2 * len(BUILDS)))
    results = [result for found in builds for result in found]
    tally = Counter((state, outcome) for state, outcome, _ in results)
    print(sorted(tally.items()))
    assert [each for each in results if each[1] not in OUTCOMES.get(each[0], {each[1]})] == []
    assert {state for state, _ in tally} >= set(OUTCOMES)


def test_a_kernel_that_the_image_lacks(occplan, hopper):
    source = """extern "C" __global__ void kept(int *done) { *done = 1; }
        #if __CUDA_ARCH__ < 900
        extern "C" __global__ void lost(int *done) { *done = 1; }
        #endif"""
    built, _ = compiled(source, "-fatbin", *gencode("sm_90", "compute_80"))
    cells = occplan.json("check --device 0", built, status=1)["cells"]
    cases = [{"path": str(built), "name": c["kernel"], "threads": 32, "smem": 0} for c in cells]
    assert [
        (cell["state"], outcome) for cell, outcome in zip(cells, outcomes_of(cases), strict=True)
    ] == [
        ("runs", "worked"),
        ("stub", "absent"),
    ]
