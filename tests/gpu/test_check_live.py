"""`occplan check` against what the driver does with the same binary."""

import pytest

from support import ROOT, compiled, cuda_tool, gencode, output_of

SOURCE = (ROOT / "tests/gpu/loading.cu").read_text()


def what_the_driver_does(program):
    """Without the PTX compiler, only machine code runs."""
    with_jit = output_of("env", "CUDA_CACHE_DISABLE=1", program).split()
    without = output_of("env", "CUDA_CACHE_DISABLE=1", "CUDA_DISABLE_PTX_JIT=1", program).split()
    if with_jit[0] != "ran":
        # Relocatable code gives the second.
        assert with_jit[0] in ("cudaErrorNoKernelImageForDevice", "cudaErrorSymbolNotFound")
        return "no_image", None
    return "runs" if without == with_jit else "jit", f"sm_{with_jit[1]}"


@pytest.mark.parametrize(
    ("targets", "flags"),
    [
        *((name, "") for name in ("sm_80", "sm_90", "sm_90a", "sm_100", "sm_100f", "sm_89")),
        *((name, "") for name in ("compute_80", "compute_90a", "compute_100")),
        ("sm_90 sm_90a", ""),
        ("sm_90a sm_90", ""),
        ("sm_80 compute_75 compute_86 compute_100", ""),
        ("compute_90 compute_90a", ""),
        ("sm_90 compute_90a", ""),
        ("sm_90", "-rdc=true"),
        ("sm_80", "-rdc=true"),
        ("sm_80 compute_80", "-rdc=true"),
    ],
)
def test_states_are_the_drivers(occplan, hopper, targets, flags):
    program, _ = compiled(SOURCE, *gencode(*targets.split()), *flags.split())
    result = occplan.json("check --device 0 --kernel report", program, status=(0, 1))
    assert [
        (cell["state"], None if cell["state"] == "no_image" else cell["target"])
        for cell in result["cells"]
    ] == [what_the_driver_does(program)]


@pytest.mark.parametrize(
    "form", [[], ["--csv"], ["--csv", "--page", "raw"], ["--print-kernel-base", "mangled"]]
)
def test_sizes_from_a_real_profile(occplan, hopper, form):
    program, _ = compiled(SOURCE, *gencode("sm_90"))
    profiler = [cuda_tool("ncu"), "--clock-control", "none", "--section", "LaunchStats"]
    run = occplan.write("run", output_of(*profiler, *form, program))
    cells = occplan.json("check --device 0 --launches", run, program)["cells"]
    assert sorted(
        (cell["plan"]["threads"], cell["plan"]["launch"].get("smem", 0)) for cell in cells
    ) == [(96, 3072), (160, 0)], run.read_text()
