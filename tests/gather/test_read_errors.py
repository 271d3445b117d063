"""Error messages. Their words are those of each tool's source, and their figures are made up."""

import re
import textwrap

import pytest

from support import DATA, codes, compiled, ptxas_log

ERRORS = DATA / "errors"
TVM = "TVMError: CUDALaunch Error: CUDA_ERROR_{}\n grid=({}),  block=({})\n// func_name=k"
XLA = (
    "INTERNAL: Failed to launch CUDA kernel: fusion_3; block dims: {}; grid dims: {}; "
    "shared memory size: 0: CUDA_ERROR_{}: what CUDA says"
)
JULIA = "ERROR: LoadError: {} limit ({} > {})."


def text_of(message):
    return (ERRORS / message).read_text() if message.endswith(".txt") else message


def kernel_of(occplan, message, flags="", status=1):
    result = occplan.json(f"inspect - {flags}", stdin=text_of(message), status=status)
    (kernel,) = result["kernels"]
    assert result["findings"] == []
    return kernel


TOO_LARGE = [
    ("xla_smem.txt", 147456, 101376),
    ("triton_no_gpu_fits.txt", 393216, 101376),
    (
        "Mosaic GPU kernel exceeds available shared memory:\n "
        "smem_bytes=262400 > max_smem_bytes=232448",
        262400,
        232448,
    ),
    (
        "Warning: Failed to configure kernel dynamic shared memory for this device, tried to "
        "configure k_backward kernel for 134240 bytes, but maximum available is 101376",
        134240,
        101376,
    ),
    ("Shared memory size limit exceeded: requested 110,592, available: 101,376", 110592, 101376),
    ("requires 70000 bytes of shared memory, but the device provides 49152 bytes.", 70000, 49152),
    (
        JULIA.format("Amount of dynamic shared memory exceeds kernel", "97.656 KiB", "48.000 KiB"),
        100000,
        49152,
    ),
    (
        JULIA.format("Amount of dynamic shared memory exceeds device", "1.000 MiB", "512 bytes"),
        1 << 20,
        512,
    ),
    (
        "Requested too much scratch memory on level 0. Requested: 86528, Maximum: 40936",
        86528,
        40936,
    ),
]


@pytest.mark.parametrize(("message", "asked", "limit"), TOO_LARGE)
def test_how_far_over_it_is(occplan, message, asked, limit):
    kernel = kernel_of(occplan, message)
    assert kernel["smem"] == asked
    assert re.search(rf"is {asked - limit} \(\d+%\) over the limit of {limit}", kernel["note"])


def test_which_gpus_would_hold_it(occplan):
    holders = kernel_of(occplan, "xla_smem.txt")["note"].split("would fit on")[1]
    for arch in ("7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "12.0"):
        fits = occplan.run(f"--arch {arch} --smem 147456", status=(0, 1)).returncode == 0
        assert (f" {arch} (" in holders) == fits
    assert "No GPU would hold it" in kernel_of(occplan, "triton_no_gpu_fits.txt")["note"]
    assert kernel_of(occplan, "xla_smem.txt", "--gpu h100", status=0)["best"]["blocks_per_sm"] == 1
    static = (
        "ptxas error : Entry function 'k' uses too much shared data (0x19000 bytes, 0xc000 max)"
    )
    assert "would fit on 8.0 (" in kernel_of(occplan, static)["note"]


def test_a_message_without_the_limit_takes_the_gpus(occplan):
    kernel = kernel_of(occplan, "tilelang_smem.txt", "--gpu h100")
    assert kernel["smem"] == 245760 and "13312 (6%) over" in kernel["note"]
    assert kernel_of(occplan, "tilelang_smem.txt")["smem"] == 245760
    named = "Failed to set the allowed dynamic shared memory size for top_k to 231712"
    kernel = kernel_of(occplan, named, "--gpu h200")
    assert kernel["name"] == "top_k" and "static shared memory" in kernel["note"]


@pytest.mark.parametrize(("gpu", "status"), [("", 1), ("--gpu a100", 1), ("--gpu h100", 0)])
def test_a_request_under_the_limit_blames_static_memory(occplan, gpu, status):
    kernel = kernel_of(occplan, "warp_smem.txt", gpu, status)
    assert (kernel["name"], kernel["smem"]) == ("solve_band_1a2b3c4d_cuda_kernel_forward", 166784)
    assert "static shared memory" in kernel["note"] and "128 B" in kernel["note"]


@pytest.mark.parametrize("gpu", ["", "--gpu h100"])
@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("triton_threads.txt", "registers allow 512 threads"),
        ("cudajl_threads.txt", "registers allow 640 threads"),
        ("cudajl_grid.txt", "90000 blocks in z.*belongs in x"),
        ("ptxas_insufficient_regs.txt", "at most 384 threads"),
        (
            JULIA.format("Number of threads per block exceeds kernel", 256, 128),
            "launch bounds allow 128",
        ),
        (JULIA.format("Number of threads per block exceeds kernel", 4096, 1024), "more than 1024"),
        (JULIA.format("Number of threads in z-dimension exceeds device", 128, 64), "belongs in x"),
        (
            JULIA.format("Number of threads in x-dimension exceeds device", 2048, 1024),
            "smaller blocks",
        ),
        (
            "Block register count exceeds device limit (80 regs/thread * 1024 threads/block",
            "80 registers allow 768 threads",
        ),
        (TVM.format("INVALID_VALUE", "1,100800,1", "1024,1,1"), "100800 blocks in y"),
        (TVM.format("INVALID_VALUE", "8,1,1", "64,32,1"), "2048 threads"),
        (TVM.format("INVALID_VALUE", "8,0,1", "64,1,1"), "grid has a dimension of 0"),
        (TVM.format("INVALID_VALUE", "8,1,1", "64,1,1"), "occplan run"),
        (TVM.format("LAUNCH_OUT_OF_RESOURCES", "8,1,1", "32,32,1"), "allows 64 registers"),
        (XLA.format("768x1x1", "80x1x1", "LAUNCH_OUT_OF_RESOURCES"), "allows 80 registers"),
        ("Requested too large team size. Requested: 1024, Maximum: 640", "the most is 640"),
        (
            "Failed to launch CUDA kernel: add_1 with block dimensions: 640x1x1 and grid "
            "dimensions: 9x1x1: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
            "allows 96 registers",
        ),
        (XLA.format("128x1x1", "1x1x70000", "INVALID_VALUE"), "70000 blocks in z"),
        (
            "nvlink error : entry function 'a' with max regcount of 32 calls function 'b' "
            "with regcount of 54",
            "limited to 32",
        ),
    ],
)
def test_what_fails_on_any_gpu(occplan, message, said, gpu):
    kernel = kernel_of(occplan, message, gpu)
    assert re.search(said, kernel["note"]) and "plan" not in kernel and "best" not in kernel


def test_too_many_threads_fail_a_plan_and_a_gate(occplan):
    path = ERRORS / "triton_threads.txt"
    assert not occplan.json("--gpu h100 --from", path, status=1)["launchable"]
    assert occplan.json("--gpu h100 --threads 512 --from", path)["launchable"]
    failures = occplan.json("inspect --gpu h100 --min-blocks 1", path, status=1)["gate_failures"]
    assert "registers allow 512" in failures[0]


NUMBA = "CudaAPIError: [{}] Call to cuLaunchKernel results in CUDA_ERROR_{}"
SANITIZER = '========= Program hit {} (error {}) due to "{}" on CUDA API call to cudaLaunchKernel.'
WITHOUT_FIGURES = [
    ("ptxas_minblocks.txt", "block_size"),
    ("cooperative.txt", "cooperative"),
    ("UserWarning: The grid size will be reduced from 4096 to 864", "cooperative"),
    ("kokkos_team.txt", "registers"),
    ("Kokkos::Impl::ParallelFor< Cuda > insufficient shared memory", "shared_memory"),
    ("RESOURCE_EXHAUSTED: Shared memory size limit exceeded.", "shared_memory"),
    (NUMBA.format(701, "LAUNCH_OUT_OF_RESOURCES"), "registers"),
    (NUMBA.format(720, "COOPERATIVE_LAUNCH_TOO_LARGE"), "cooperative"),
    (NUMBA.format(1, "INVALID_VALUE"), "opt_in"),
    (
        "CUDADriverError: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: too many "
        "resources requested for launch",
        "registers",
    ),
    (
        SANITIZER.format("cudaErrorInvalidConfiguration", 9, "invalid configuration argument"),
        "block_size",
    ),
    (SANITIZER.format("cudaErrorInvalidValue", 1, "invalid argument"), "opt_in"),
    ("CUDA error: no kernel image is available for execution on the device", "no_image"),
    ("ptxas fatal : (C7600) Register allocation failed with register count of '255'.", "registers"),
]


@pytest.mark.parametrize(("message", "code"), WITHOUT_FIGURES)
def test_a_message_without_figures_gets_a_cause_and_a_command(occplan, message, code):
    result = occplan.json("inspect -", stdin=text_of(message), status=1)
    assert (result["kernels"], codes(result)) == ([], [code])
    assert result["findings"][0]["confidence"] != "certain"
    assert "`occplan " in result["findings"][0]["experiment"]


def test_a_message_without_figures_passes_no_gate(occplan):
    path = ERRORS / "cooperative.txt"
    log = occplan.write("log", ptxas_log(("k", 32)))
    assert "cannot judge" in occplan.error("inspect --min-blocks 1", log, path)
    assert "error message" in occplan.error("check --gpu a100", log, path)
    assert "error message" in occplan.error("inspect", log, "--baseline", path)
    assert "occplan run" in occplan.error("--gpu a100 --from", path)


def test_ptx_beside_a_message(occplan):
    ptx = (DATA / "binaries/small.ptx").read_text()
    assert codes(occplan.json("inspect -", stdin=ptx + "// kern_sum")) == ["ptx_only"]
    dump = ptx + "ptxas fatal : Register allocation failed with register count of '255'."
    assert codes(occplan.json("inspect -", stdin=dump, status=1)) == ["registers"]


def test_a_vague_message_adds_nothing_to_a_log(occplan):
    log = ptxas_log(("k", 32)) + NUMBA.format(1, "INVALID_VALUE")
    assert codes(occplan.json("inspect -", stdin=log)) == []


@pytest.mark.parametrize(("bounds", "code"), [("1024, 2", "block_size"), ("32, 24", "block_slots")])
def test_the_compilers_warnings_on_launch_bounds(occplan, bounds, code):
    source = f"__global__ void __launch_bounds__({bounds}) k(int *p) {{ *p = 1; }}"
    result = occplan.json("inspect", compiled(source, "-cubin", "-arch=sm_86")[1])
    assert len(result["kernels"]) == 1 and codes(result) == [code]
    assert result["findings"][0]["message"].startswith("k(int*): ")


@pytest.mark.parametrize("path", sorted(ERRORS.iterdir()), ids=lambda path: path.name)
def test_a_message_as_it_gets_pasted(occplan, path):
    text = path.read_text()
    clean = occplan.json("inspect -", stdin=text, status=1)
    wrapped = "".join(
        textwrap.fill(line, 50, break_long_words=False) + "\n" for line in text.splitlines()
    )
    ranks = "".join(f"[rank{rank}]: {line}\r\n" for rank in (0, 1) for line in text.splitlines())
    for pasted in (wrapped, ranks):
        assert occplan.json("inspect -", stdin=pasted, status=1) == clean


INTERLEAVED = DATA / "logs/synthetic_interleaved.log"


def test_interleaved_lines_give_no_figures(occplan):
    assert "cannot be told apart" in occplan.error("--gpu a100 --kernel light --from", INTERLEAVED)
    assert "cannot be told apart" in occplan.error("inspect --min-blocks 1", INTERLEAVED)
    plan = occplan.json("--gpu a100 --threads 256 --regs 200 --kernel heavy --from", INTERLEAVED)
    assert plan["blocks_per_sm"] == 1


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("a 1 b c 2 3 d 4", {"a": 1, "b": None, "c": None, "d": 4}),
        ("a b 1 c 2 3 d 4", {"a": None, "b": None, "c": None, "d": 4}),
        ("a b 1 2 c 3 d e 4 5", {"a": None, "b": None, "c": 3, "d": None, "e": None}),
        ("a b 1 c 2", {"b": 1, "c": 2}),
    ],
)
def test_only_the_interleaved_kernels_lose_their_figures(occplan, order, expected):
    log = "".join(
        f"ptxas info : Used {each} registers\n"
        if each.isdigit()
        else f"ptxas info : Compiling entry function '{each}' for 'sm_80'\n"
        for each in order.split()
    )
    kernels = occplan.json("inspect -", stdin=log)["kernels"]
    assert {kernel["name"]: kernel["regs"] for kernel in kernels} == expected
    assert all(("best" in kernel) == bool(kernel["regs"]) for kernel in kernels)
