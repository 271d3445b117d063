"""Making a build, a launch or a driver worse never turns a failure into a pass."""

import random
from dataclasses import replace

import pytest
from generated_kernels import build, project_file, random_kernel, random_launch

GPUS = "a100,rtx-4090,h100,rtx-5090"
TARGETS = "sm_80 sm_90 compute_90"
COUNT = 24


def worse_kernel(rng, kernel):
    choices = [
        replace(kernel, static_floats=12000),
        replace(kernel, stack_floats=400),
        replace(kernel, guard=f"({kernel.guard}) || __CUDA_ARCH__ >= 900", stub="trap"),
        replace(kernel, guard="defined(__CUDA_ARCH__)", stub=rng.choice(["assert", "call"])),
    ]
    if kernel.most_cluster:
        choices.append(replace(kernel, most_cluster=1))
    return rng.choice(choices)


def worse_launch(rng, launch):
    gate = rng.choice([{"min_blocks": 3}, {"max_stack": 0}, {"max_spill": 0}, {}])
    return launch | gate | {"smem": launch["smem"] + rng.choice([0, 50000])}


def passing(occplan, built, launches, *flags):
    config = occplan.write("project.ini", project_file(launches))
    result = occplan.json(f"check --gpu {GPUS} --config", config, built, *flags, status=(0, 1))
    failing = {(cell["kernel"], cell["gpu_id"]) for cell in result["cells"] if not cell["passed"]}
    assert len(result["cells"]) == 4 * COUNT and result["passed"] == (not failing)
    return {(cell["kernel"], cell["gpu_id"]) for cell in result["cells"]} - failing


@pytest.mark.parametrize("seed", [1, 2])
def test_worse_never_passes_where_the_better_failed(occplan, seed):
    rng = random.Random(seed)
    kernels = [random_kernel(rng, f"k{i}") for i in range(COUNT)]
    good = build(kernels, TARGETS)
    worse = [
        build([worse_kernel(rng, kernel) for kernel in kernels], TARGETS),
        build(kernels, "sm_80 sm_90"),
    ]
    lost = set()
    for _ in range(6):
        launches = {kernel.name: random_launch(rng) for kernel in kernels}
        harder = {name: worse_launch(rng, launch) for name, launch in launches.items()}
        before = passing(occplan, good, launches)
        assert 0 < len(before) < 4 * COUNT
        changes = [
            *((built, launches) for built in worse),
            (good, harder),
            (good, launches, "--driver", rng.choice(["11.8", "12.4", "12.8"])),
        ]
        for number, change in enumerate(changes):
            after = passing(occplan, *change)
            assert after - before == set()
            lost |= {number} if after < before else set()
    assert len(lost) == len(changes)
