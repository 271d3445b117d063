"""Lists of targets, and messages about code that a GPU, a driver or a compiler cannot take."""

import re
import subprocess

import pytest

from support import DATA, codes, compiled, cuda_tool, gencode, output_of, ptxas_log

ERRORS = DATA / "errors"
NO_IMAGE = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
SMI = (
    "| NVIDIA-SMI 570.133.20   Driver Version: 570.133.20   CUDA Version: 12.8 |\n"
    "|   0  NVIDIA H200                    On  |   00000000:19:00.0 Off |   0 |\n"
)
FOUND = "UserWarning: Found GPU0 {} which is of cuda capability {}.\n"
RANGE = "Minimum and Maximum cuda capability supported by this version of PyTorch is\n({}) - ({})"
KOKKOS = (
    "Kokkos::Cuda::initialize {}: running kernels compiled for compute capability {} on device "
    "with compute capability {} , this will"
)
FMHA = "FATAL: kernel `fmha_cutlassF_f16_sm80` is for sm80-sm100, but was built for sm{}"
CUTLASS = "ERROR : Arch conditional MMA instruction used without targeting {} compute capability."
VERSION = "ptxas {}, line 9; fatal   : Unsupported .version 8.7; current version is '8.4'"
ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_{}'"
INSUFFICIENT = "CUDA driver version is insufficient for CUDA runtime version\n"


def text_of(paste):
    return (ERRORS / paste).read_text() if paste.endswith(".txt") else paste


def answer(occplan, paste, flags="", status=1):
    """The code of the one finding, and all its words."""
    (finding,) = occplan.json(f"inspect - {flags}", stdin=text_of(paste), status=status)["findings"]
    return finding["code"], " ".join(finding[key] or "" for key in ("message", "evidence", "fix"))


LISTS = [
    "The current PyTorch install supports CUDA capabilities sm_75 sm_80\n  sm_90.",
    ">>> torch.cuda.get_arch_list()\n['sm_75', 'sm_80',\n 'sm_90']",
    "- NVCC architecture flags: -gencode;arch=compute_75,code=sm_75;-gencode;arch=compute_80,"
    "code=sm_80;-gencode;arch=compute_90,code=sm_90",
    "nvcc -gencode=arch=compute_75,code=sm_75 -O3 \\\n -Ia --generate-code=arch=compute_80,"
    'code=[sm_80] -gencode arch=compute_90,code=\\"sm_90\\" a.cu',
    'export TORCH_CUDA_ARCH_LIST="7.5;8.0;9.0"',
    "build.env.TORCH_CUDA_ARCH_LIST:   7.5 8.0 9.0\nbuild.env.NVCC_FLAGS: None",
    "cmake -DCMAKE_CUDA_ARCHITECTURES='75-real;80-real;90-real' ..",
    "sm_75, sm_80, sm_90",
    "['sm_75', 'sm_80', 'sm_90']",
]


@pytest.mark.parametrize("paste", LISTS)
def test_a_list_against_the_gpu_that_is_named(occplan, paste):
    code, words = answer(occplan, paste, "--gpu rtx-5090")
    assert code == "no_image" and "The GPU is 12.0 and the build stops at sm_90" in words
    assert "has sm_75, sm_80, sm_90, and no PTX" in words and "code=sm_120 " in words
    assert "starts at sm_75" in answer(occplan, paste, "--gpu v100")[1]
    assert "it loads sm_80." in answer(occplan, paste, "--gpu l4", status=0)[1]
    assert "7.2, 10.0, 10.3" in answer(occplan, paste, status=0)[1]
    log = occplan.write("paste", paste)
    occplan.run("check --gpu t4,h100", log)
    for failing in ("--gpu t4,b200", "--gpu t4 --max-spill 0", "--gpu t4 --min-blocks 1"):
        occplan.run(f"check {failing}", log, status=1)


@pytest.mark.parametrize(
    ("said", "gpu"),
    [
        (SMI, "9.0"),
        ("GPU models and configuration: GPU 0: NVIDIA GeForce RTX 4090", "8.9"),
        ("It fails on my RTX 5060 Ti.", "12.0"),
        ("  Device 0: Some GPU, compute capability 6.1, VMM: yes", "6.1"),
        ("CUDA SETUP: Highest compute capability among GPUs detected: 7.0", "7.0"),
        (">>> torch.cuda.get_device_capability()\n(12, 1)", "12.1"),
        ("_CudaDeviceProperties(name='X', major=10, minor=3, total_memory=1MB)", "10.3"),
        ("It works on an A100 and fails on an H100.", None),
        ("The library requires compute capability 7.0 or higher.", None),
    ],
)
def test_the_gpu_of_a_paste(occplan, said, gpu):
    code, words = answer(occplan, f"{said}\n{NO_IMAGE}")
    assert code == "no_image" and re.findall(r"which is (\d+\.\d)", words) == [gpu] * bool(gpu)


@pytest.mark.parametrize("option", ["-lelf", "-lptx", "-lelf -lptx"])
def test_what_cuobjdump_lists(occplan, option):
    built, _ = compiled("__global__ void k() {}", "-c", *gencode("sm_80", "sm_90a", "compute_90"))
    paste = output_of(cuda_tool("cuobjdump"), *option.split(), built)
    whole = option == "-lelf -lptx"
    assert answer(occplan, paste, "--gpu b200", 0)[0] == (
        "jit" if "ptx" in option else "unknown_image"
    )
    assert answer(occplan, paste, "--gpu t4", int(whole))[0] == (
        "no_image" if whole else "unknown_image"
    )
    occplan.run("check --gpu a100", occplan.write("paste", paste), status=0 if whole else 2)


# The paste, the flags, the code, and what the answer says.
FAILURES = [
    ("torch_arch_list.txt", "", "no_image", "The GPU is 12.0 and the build stops at sm_90.*cu128"),
    (FOUND.format("GTX 1080", 6.1) + RANGE.format(7.0, 12.0), "", "no_image", "at sm_70.*cu126"),
    (FOUND.format("RTX 5090", 12.0) + RANGE.format(5.0, 9.0), "", "no_image", "stops at sm_90"),
    (
        FOUND.format("K40", 3.5) + "The minimum cuda capability supported by this library is 3.7.",
        "",
        "no_image",
        "The GPU is 3.5 and the build starts at sm_37",
    ),
    (
        "Found GPU0 Tesla V100 which is of compute capability (CC) 7.0.\n"
        "- 7.5 which supports hardware CC >=7.5,<8.0\n- 9.0 which supports hardware CC >=9.0,<10.0",
        "",
        "no_image",
        "The GPU is 7.0 and the build starts at sm_75",
    ),
    (
        SMI + LISTS[0] + "\n" + NO_IMAGE,
        "",
        "no_image",
        "covers it: it loads sm_90.*another library",
    ),
    (SMI + LISTS[0] + "\nTORCH_CUDA_ARCH_LIST=8.6\n" + NO_IMAGE, "", "no_image", "stops at sm_86"),
    ("nvcc -arch=sm_90 a.cu\nnvcc -arch=sm_75 b.cu\n", "--gpu t4", "no_image", "starts at sm_90"),
    (
        "torch 2.1.0+cu118\n" + NO_IMAGE,
        "--gpu b200",
        "no_image",
        "11.8, which cannot build for 10.0",
    ),
    (KOKKOS.format("ERROR", "0.0 (< 5.0)", 6.1), "", "no_image", "ends in 61"),
    (KOKKOS.format("ERROR", 7.0, 8.6), "", "no_image", "refuses to run code for 7.0.*sm_86"),
    ("ggml_no_device_code.txt", "", "stub", "unpack_rows was compiled out for sm_52"),
    ("ggml_no_device_code.txt", "--gpu a10", "stub", "ARCHITECTURES=86.*code=sm_86"),
    ("ggml_no_device_code.txt", "--arch 5.2", "stub", "no other would help"),
    ("cutlass_arch_conditional.txt", "", "stub", "code=sm_90a"),
    ("cutlass_arch_conditional.txt", "--gpu b300", "stub", "code=sm_103a"),
    ("cutlass_arch_conditional.txt", "--gpu a100", "stub", "No target of 8.0"),
    ("nvcc -arch=sm_120 a.cu\n" + CUTLASS.format("appropriate"), "", "stub", "code=sm_120a"),
    (CUTLASS.format("sm90a"), "--gpu rtx-5090", "stub", "No target of 12.0"),
    ("Trying to use tma without CUTE_ARCH_TMA_SM90_ENABLED.", "--gpu gb10", "stub", "code=sm_121a"),
    (FMHA.format(37), "--gpu l4", "stub", "^fmha_cutlassF_f16_sm80 was .* sm_37.*code=sm_89"),
    (FMHA.format(121), "", "stub", "leaves 12.1 out"),
    ("FATAL: this function is for sm80, but was built for sm750", "--gpu t4", "stub", "No target"),
    ("ptx_toolchain.txt", "", "old_driver", "Update the driver.*Or install.*Or add machine code"),
    (
        SMI + "CUDA used to build PyTorch: 12.9\n" + text_of("ptx_toolchain.txt"),
        "",
        "old_driver",
        r"12.9 \(driver 575\) or later.*CUDA 12.8 or earlier.*code=sm_90, .*is compiled\.",
    ),
    (
        VERSION.format("application ptx input"),
        "",
        "old_driver",
        "than the driver.*570.*12.4 or earlier",
    ),
    (VERSION.format("/tmp/a.ptx"), "", "old_driver", "than the ptxas.*ptxas of CUDA 12.8"),
    (INSUFFICIENT, "", "old_driver", "no driver is found"),
    (SMI + "torch 2.9.0+cu130\n" + INSUFFICIENT, "", "old_driver", "580.*CUDA 12 or earlier"),
    (SMI + "torch 2.9.0+cu129\n" + INSUFFICIENT, "", "old_driver", "is new enough for CUDA 12.9"),
    ("The NVIDIA driver on your system is too old (found version 11040).", "", "old_driver", "470"),
    ("requirement error: unsatisfied condition: cuda>=12.8, please", "", "old_driver", "570"),
    ("ptxas_not_on_target.txt", "", "wrong_target", "code=sm_120a.*code=sm_120f"),
    (
        "ptxas a.ptx, line 9; error : Feature '.m16n8k16' requires .target sm_80 or higher",
        "--gpu a10",
        "wrong_target",
        "needs sm_80 or later.*code=sm_86",
    ),
    (ARCH.format(120), "", "wrong_target", "too old for sm_120, which needs CUDA 12.8"),
    (ARCH.format("100f"), "", "wrong_target", "needs CUDA 12.9"),
    (ARCH.format(70), "", "wrong_target", "Only CUDA 9.0 to 12.9 build sm_70.*too new or too old"),
    (ARCH.format(30), "", "wrong_target", "to 10.2 build"),
    ("Cuda compilation tools, release 13.0\n" + ARCH.format(61), "", "wrong_target", r"too new\."),
    (ARCH.format(""), "--gpu a10", "wrong_target", "no number.*code=sm_86"),
    ("XlaRuntimeError: /usr/bin/ptxas does not support CC 12.0", "", "wrong_target", "CUDA 12.8"),
    (
        "ggml-cuda was compiled without support for the current GPU architecture",
        "--gpu t4",
        "stub",
        "code=sm_75",
    ),
    (
        text_of("torch_arch_list.txt").split(".\nRuntime")[0] + " compute_90.",
        "",
        "no_image",
        "no machine code for it.*can compile that PTX.*cu128",
    ),
    (ARCH.format(101), "", "wrong_target", "calls that chip sm_110"),
    (ARCH.format("80a"), "--gpu a100", "wrong_target", "neither does occplan.*code=sm_80"),
    ("Value 'sm_121a' is not defined for option 'gpu-name'", "", "wrong_target", "CUDA 12.9"),
]


@pytest.mark.parametrize(("paste", "flags", "code", "said"), FAILURES)
def test_what_is_missing_and_what_to_build(occplan, paste, flags, code, said):
    found, words = answer(occplan, paste, flags)
    assert found == code and re.search(said, words), words
    checked = occplan.json(f"check {flags}", occplan.write("paste", text_of(paste)), status=1)
    assert words[:40] in checked["gate_failures"][0]


@pytest.mark.parametrize(
    ("paste", "flags", "code"),
    [
        (FOUND.format("GB10", 12.1) + RANGE.format(8.0, 12.0), "", "listed_targets"),
        ("torch_arch_list.txt", "--gpu h100", "listed_targets"),
        ('TORCH_CUDA_ARCH_LIST="8.0 9.0+PTX"', "--gpu b200", "jit"),
        ("-DCMAKE_CUDA_ARCHITECTURES=86", "--gpu b200", "jit"),
        (KOKKOS.format("WARNING", 10.0, 12.0), "", "jit"),
        (
            "was not built with CUDA kernel binaries compatible with compute capability 12.0a.",
            "",
            "jit",
        ),
    ],
)
def test_a_build_that_runs_is_not_blamed(occplan, paste, flags, code):
    assert answer(occplan, paste, flags, status=0)[0] == code


def test_what_is_no_list(occplan):
    for text in ("TORCH_CUDA_ARCH_LIST=8.0;Hopper", "CMAKE_CUDA_ARCHITECTURES=native", "7.5 8.0"):
        assert "no kernel was found" in occplan.error(
            "inspect --gpu h100", occplan.write("a", text)
        )
    log = "nvcc -gencode arch=compute_75,code=sm_75 a.cu\n" + ptxas_log(("k", 32))
    assert codes(occplan.json("inspect --gpu a100 --min-blocks 1 -", stdin=log)) == []


def test_every_suggested_flag_compiles(occplan):
    said = " ".join(answer(occplan, paste, flags)[1] for paste, flags, _, _ in FAILURES)
    flags = set(
        re.findall(r"-gencode (arch=\w+,code=\w+\b)(?! \(with CUDA [\d.]+ or earlier)", said)
    )
    assert len(flags) >= 8
    # nvcc refuses a target twice, and also beside its `f` form.
    for suffix in ("[0-9]", "a", "f"):
        group = sorted(f"-gencode={flag}" for flag in flags if re.search(suffix + "$", flag))
        compiled("__global__ void k() {}", "-fatbin", *group)


MMA = "mma.sync.aligned.m16n8k{}.row.col.kind::{}.f32.e2m1.e2m1.f32"
OPERANDS = "{f,f,f,f},{r,r,r,r},{r,r},{f,f,f,f}"
TMA = "cp.async.bulk.tensor.{}.mbarrier::complete_tx::bytes{} [r],[d,{{{}}}],[r]"
INSTRUCTIONS = [
    "setmaxnreg.dec.sync.aligned.u32 40",
    "wgmma.fence.sync.aligned",
    "tensormap.replace.tile.global_address.global.b1024.b64 [d],d",
    "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r},[r]",
    "tcgen05.mma.cta_group::1.kind::i8 [r],d,d,r,p",
    "tcgen05.mma.cta_group::1.kind::mxf4.block_scale.scale_vec::2X [r],d,d,r,[r],[r],p",
    MMA.format(64, "mxf4.block_scale.scale_vec::2X") + f".ue8m0 {OPERANDS},r,{{0,0}},r,{{0,0}}",
    MMA.format(32, "f8f6f4") + " " + OPERANDS,
    "cvt.rn.satfinite.e2m1x2.f32 b,f,f",
    "cvt.rz.satfinite.ue8m0x2.f32 h,f,f",
    "cvt.rs.f16x2.f32 r,f,f,r",
    "redux.sync.max.f32 f,f,0xffffffff",
    "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r,r},[r]",
    "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [r],{r}",
    TMA.format("1d.shared::cluster.global", ".cta_group::1", "r"),
    TMA.format("2d.shared::cluster.global.tile::gather4", "", "r,r,r,r,r"),
]


@pytest.mark.parametrize("instruction", INSTRUCTIONS, ids=lambda text: text.split()[0][-40:])
def test_the_targets_of_an_instruction_are_those_of_ptxas(occplan, instruction):
    def assemble(target):
        registers = ".reg .b32 r; .reg .f32 f; .reg .b64 d; .reg .b16 h; .reg .b8 b; .reg .pred p;"
        head = f".version 9.0\n.target {target}\n.address_size 64\n.entry k() .maxntid 128"
        path = occplan.write("a.ptx", f"{head} {{ {registers}\n{instruction};\nret; }}\n")
        command = [cuda_tool("ptxas"), f"-arch={target}", path, "-o", path.with_suffix(".cubin")]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    if "Unsupported .version" in assemble("sm_90").stderr:
        pytest.skip("needs the ptxas of CUDA 13")
    for sm in (90, 100, 103, 110, 120, 121):
        special = [f"sm_{sm}{suffix}" for suffix in ("af" if sm > 90 else "a")]
        findings = occplan.json("inspect -", stdin=assemble(f"sm_{sm}").stderr, status=1)[
            "findings"
        ]
        suggested = re.findall(r"code=(\w+)", " ".join(each["fix"] for each in findings))
        assert suggested == [target for target in special if not assemble(target).returncode]
