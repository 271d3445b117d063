"""The measuring kernels hold the instructions that they claim to."""

import collections
import re

import pytest

from support import BUILD, cuda_tool, output_of

INSTRUCTIONS = {
    "Tensor": "HMMA",
    "Wgmma": "HGMMA",
    "Fp32": "FFMA",
    "Chain": "FFMA",
    "Fp16": "HFMA2",
}
GROUPS = 32


def loops(name, target):
    """For each kernel, how often each instruction stands inside a loop."""
    fatbin = BUILD / "kernels" / f"{name}.fatbin"
    if not fatbin.exists():
        pytest.skip("needs a build with CUDA")
    listing = output_of(cuda_tool("cuobjdump"), "-sass", "-arch", target, fatbin)
    counts = {}
    for kernel, code in re.findall(r"Function : (\w+)(.*?)(?=Function :|\Z)", listing, re.S):
        lines = [
            (int(at, 16), name, rest)
            for at, name, rest in re.findall(r"/\*(\w{4,5})\*/\s+(?:@\S+ )?(\w+)([^;]*);", code)
        ]
        jumps = [(int(rest.split("0x")[-1], 16), at) for at, name, rest in lines if name == "BRA"]
        counts[kernel] = collections.Counter(
            name for at, name, _ in lines if any(to <= at <= end for to, end in jumps)
        )
    return counts


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90a"])
def test_pipes(target):
    kernels = {
        name: found
        for name, found in loops("pipes", target).items()
        if "Wgmma" not in name or target == "sm_90a"
    }
    assert len(kernels) > 20
    for name, found in kernels.items():
        claimed = {
            INSTRUCTIONS[unit]: GROUPS * int(count or 8)
            for unit, count in re.findall(r"([A-Z]\w+?)(?:_(\d+))?(?=_[A-Z]|$)", name)
        }
        assert {
            key: found[key] for key in [*INSTRUCTIONS.values(), "LDL", "STL"] if found[key]
        } == claimed, name


@pytest.mark.parametrize("target", ["sm_75", "sm_90a"])
def test_workloads_keep_their_work_inside_the_loop(target):
    found = loops("workloads", target)
    for kernel, instruction in [
        ("fp32", "FFMA"),
        ("tensor", "HMMA"),
        ("l2_read", "LDG"),
        ("l2_write", "STG"),
        ("matmul", "HMMA"),
        ("matmul", "LDG"),
    ]:
        assert found[f"workload_{kernel}"][instruction] > 0, kernel
