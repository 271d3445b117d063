"""Which driver a build needs, and lists of targets."""

import re

import pytest

from support import DATA, compiled, cuda_tool, gencode, output_of, ptxas_log

KERNEL = 'extern "C" __global__ void fill(float *data) { data[threadIdx.x] = 1; }'
SMI = """| NVIDIA-SMI 570.133.20   Driver Version: 570.133.20   CUDA Version: 12.8 |
GPU 0: NVIDIA H200
"""
CUDA_12_0 = DATA / "binaries/cuda_12.0.fatbin"


def cells(occplan, words, *more):
    result = occplan.json(f"check {words}", *more, status=(0, 1))
    assert result["passed"] == all(cell["passed"] for cell in result["cells"])
    return result["cells"]


def states(occplan, words, *more):
    return [cell["state"] for cell in cells(occplan, words, *more)]


def ptx(version, target="sm_80"):
    return (
        f".version {version}\n.target {target}\n.entry k()\n{{\nst.global.u32 [0], 1;\nret;\n}}\n"
    )


@pytest.mark.parametrize(
    ("version", "too_old", "enough", "cuda"),
    [
        ("7.8", "515.105.01", "520", "11.8"),
        ("8.4", "12.3", "551.23", "12.4"),
        ("8.5", "R550", "12.5", "12.5"),
        ("8.7", "566.36", "570.133", "12.8"),
        ("9.0", "12.9.1", "CUDA 13", "13.0"),
        ("9.3", "595.58.03", "610.43", "13.3"),
    ],
)
def test_ptx_needs_the_driver_of_its_version(occplan, version, too_old, enough, cuda):
    path = occplan.write("k.ptx", ptx(version))
    (old,) = cells(occplan, "--gpu a100 --driver", too_old, path)
    assert (old["state"], old["driver"], old["passed"]) == ("old_driver", cuda, False)
    assert f"PTX is version {version}" in old["reason"]["message"]
    assert states(occplan, "--gpu a100 --driver", enough, path) == ["jit"]


def test_machine_code_needs_only_the_major_version(occplan):
    release = re.search(r"release (\d+)", output_of(cuda_tool("nvcc"), "--version"))[1]
    built, _ = compiled(KERNEL, "-fatbin", "-no-compress", *gencode("sm_80"))
    assert states(occplan, f"--gpu a100 --driver {release}.0", built) == ["runs"]
    assert states(occplan, f"--gpu a100 --driver {int(release) - 1}.8", built) == ["old_driver"]
    assert {cell["driver"] for cell in cells(occplan, "--gpu h100", CUDA_12_0)} == {"12.0"}


def test_compression_needs_a_driver_that_unpacks_it(occplan):
    nvcc = DATA.parents[1] / ".tools/cuda12/bin/nvcc"
    if not nvcc.exists():
        pytest.skip("needs CUDA 12.8, which tools/check installs")
    source = occplan.write("k.cu", KERNEL)
    for mode, state in (("none", "runs"), ("size", "old_driver")):
        built = occplan.folder / mode
        flags = ["-fatbin", "-Xfatbin=-compress-all", f"--compress-mode={mode}", *gencode("sm_80")]
        output_of(nvcc, *flags, source, "-o", built)
        assert states(occplan, "--gpu a100 --driver 12.2", built) == [state]
        assert states(occplan, "--gpu a100 --driver 12.4", built) == ["runs"]


@pytest.mark.parametrize(
    ("gpu", "driver", "state"),
    [
        ("rtx-5090", "12.4", "old_driver"),
        ("rtx-5090", "12.8", "jit"),
        ("h100", "11.7", "old_driver"),
        ("v100", "13.0", "jit"),
        ("v100", "590.48", "old_driver"),
    ],
)
def test_the_driver_must_know_the_gpu(occplan, gpu, driver, state):
    path = occplan.write("k.ptx", ptx("7.0", "sm_60"))
    assert states(occplan, f"--gpu {gpu} --driver {driver}", path) == [state]


@pytest.mark.parametrize(
    "paste",
    [
        SMI,
        SMI.replace("\n", "\r\n"),
        SMI.replace("Driver Version", "KMD Version").replace("CUDA V", "CUDA UMD V"),
        "GPU 0: NVIDIA H200\nCUDA runtime version: 13.0.88\nNvidia driver version: 570.133.20\n",
        'Device 0: "NVIDIA H200"\n  CUDA Driver Version / Runtime Version   12.8 / 13.0\n'
        "  CUDA Capability Major/Minor version number: 9.0\n  (132) Multiprocessors\n",
    ],
    ids=["smi", "windows", "newer smi", "collect_env", "deviceQuery"],
)
def test_a_pasted_gpu_brings_its_driver(occplan, paste):
    gpu = occplan.write("gpu.txt", paste)
    assert states(occplan, "--gpu", gpu, occplan.write("a.ptx", ptx("9.0"))) == ["old_driver"]
    assert states(occplan, "--gpu", gpu, occplan.write("b.ptx", ptx("8.7"))) == ["jit"]
    done = occplan.run("check a.ptx --driver 13.0 --gpu", gpu)
    assert "not the one for 12.8" in done.stderr


def test_a_log_does_not_say_which_driver_it_needs(occplan):
    log = occplan.write("log", ptxas_log(("k", 32), target="sm_90"))
    assert states(occplan, "--gpu h100 --driver 12.8", log) == ["unknown"]
    gpu = occplan.write("gpu.txt", SMI)
    assert "1 not judged in full" in occplan.text("check --gpu", gpu, log).splitlines()[0]


@pytest.mark.parametrize("driver", ["", "new", "12.", "1", "999", "12.8 or so", "5700"])
def test_a_driver_that_is_none(occplan, driver):
    assert "driver" in occplan.error("check --targets 8.0 --driver", driver)


# As in test_check.py, on 7.5, 8.0, 8.9, 9.0, 10.0 and 12.0.
@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("7.5;8.0;9.0a+PTX", "rrrr--"),
        ("7.5 8.0 +PTX", "rrrjjj"),
        ('TORCH_CUDA_ARCH_LIST="8.6, 9.0+ptx"', "--rrjj"),
        ("80-real;90", "-rrrjj"),
        ("-DCMAKE_CUDA_ARCHITECTURES=75-virtual;100f-real", "jjjjrj"),
        ("sm_80 compute_90", "-rrjjj"),
        ("['sm_75', 'SM_120']", "r----r"),
        (
            "-gencode arch=compute_75,code=sm_80 -gencode=arch=compute_90,code=[sm_90,lto_90]",
            "-rrr--",
        ),
        ("-arch=sm_89", "--rjjj"),
        ("-arch compute_80 -code sm_80", "-rr---"),
    ],
)
def test_a_list_of_targets(occplan, targets, expected):
    found = states(occplan, "--arch 7.5,8.0,8.9,9.0,10.0,12.0", f"--targets={targets}")
    assert "".join({"runs": "r", "jit": "j", "no_image": "-"}[s] for s in found) == expected


def test_a_list_of_targets_shows_no_more_than_that(occplan):
    assert not cells(occplan, "--gpu h100 --targets 9.0 --min-blocks 1")[0]["passed"]
    assert states(occplan, "--gpu h100 --targets 9.0 --threads 2048") == ["cannot_launch"]
    assert states(occplan, "--gpu b200 --targets 10.0 --driver 12.4") == ["old_driver"]
    for word in ("native", "all-major", "Ampere", ";"):
        assert "--targets: " in occplan.error("check --targets", word)


# What ptxas 13.5 compiles these for.
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("compute_101f", ["no_image", "no_image", "jit"]),
        ("compute_101a", ["no_image", "no_image", "jit"]),
        ("compute_101", ["jit", "jit", "jit"]),
        ("compute_100f", ["jit", "jit", "no_image"]),
        ("sm_101", ["no_image", "no_image", "unknown"]),
    ],
)
def test_thor_under_its_old_name(occplan, target, expected):
    assert states(occplan, f"--arch 10.3,10.7,11.0 --targets {target}") == expected


ROLES = """__global__ void __launch_bounds__(384, 1) roles(float *p) {
    if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    else asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    p[threadIdx.x] += 1;
}"""


@pytest.mark.parametrize(
    ("built_for", "gpu", "suggested"),
    [
        ("sm_120a", "gb10", ["sm_121a", "sm_120f"]),
        ("sm_103a", "b200", ["sm_100a", "sm_100f"]),
        ("sm_90a", "a100", []),
    ],
)
def test_each_suggested_flag_compiles_and_mends_it(occplan, built_for, gpu, suggested):
    built, _ = compiled(ROLES, "-fatbin", *gencode(built_for))
    (cell,) = cells(occplan, f"--gpu {gpu}", built)
    flags = re.findall(r"-gencode (\S+)", cell["reason"]["fix"])
    assert [flag.split("=")[-1] for flag in flags] == suggested
    for flag in flags:
        mended, _ = compiled(ROLES, "-fatbin", "-gencode", flag)
        assert states(occplan, f"--gpu {gpu}", mended) == ["runs"]


def test_tile_ir_needs_the_driver_of_its_version(occplan):
    path = DATA / "binaries/cuda_13.5_tile.fatbin"
    assert set(states(occplan, "--gpu rtx-5090 --driver 13.0", path)) == {"old_driver"}
    assert set(states(occplan, "--gpu rtx-5090 --driver 13.5", path)) == {"jit"}
