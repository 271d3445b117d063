"""Which GPU a name or a paste means, and the limits that differ between chips."""

import json
import re
import subprocess
from collections import defaultdict

import occplan as package
import pytest

from support import DATA, ROOT, codes, compiled, cuda_tool, gencode

TABLE = json.loads((ROOT / "data/gpus.json").read_text())["gpus"]
SMI = (DATA / "gpus/synthetic_nvidia_smi.txt").read_text()
TORCH = (DATA / "gpus/synthetic_torch_props.txt").read_text()


def plan_on(occplan, gpu, flags=""):
    return occplan.json(f"--threads 256 --regs 32 {flags} --gpu", gpu)


def doubt(plan):
    return " ".join(f["message"] for f in plan["findings"] if f["code"] == "which_gpu")


def test_no_two_entries_answer_to_one_short_name():
    owners = defaultdict(set)
    for gpu in TABLE:
        # Jetson modules share the driver's name, which then means the first of them.
        names = [] if gpu["id"].startswith("jetson") else [gpu["name"]]
        for name in [*names, gpu["id"], *gpu.get("aliases", [])]:
            key = re.sub(r"^(nvidia )?(geforce )?(tesla )?|[^a-z0-9]", "", name.lower())
            owners[key].add(gpu["id"])
    assert {key: ids for key, ids in owners.items() if len(ids) > 1} == {}


def test_every_name_in_the_table_resolves():
    for gpu in TABLE:
        for name in (gpu["id"], *gpu.get("aliases", [])):
            plan = package.plan(gpu=name, threads=32)
            assert (plan.gpu_id, plan.sms) == (gpu["id"], gpu.get("sms"))
        assert package.plan(gpu=gpu["name"], threads=32).arch == gpu["compute_capability"]


@pytest.mark.parametrize(
    ("name", "arch", "cores"),  # the CUDA cores that NVIDIA advertises
    [
        ("NVIDIA GeForce RTX 4090 Laptop GPU", "8.9", 9728),
        ("NVIDIA GeForce RTX 3060 Laptop GPU", "8.6", 3840),
        ("NVIDIA GeForce RTX 3050Ti Laptop GPU", "8.6", 2560),
        ("NVIDIA GeForce RTX 3050 A Laptop GPU", "8.9", 1792),
        ("NVIDIA GeForce RTX 2050", "8.6", 2048),
        ("NVIDIA GeForce RTX 2070 Super with Max-Q Design", "7.5", 2560),
        ("NVIDIA RTX 2000 Ada Generation", "8.9", 2816),
        ("NVIDIA RTX PRO 5000 Blackwell Generation Laptop GPU", "12.0", 10496),
        ("NVIDIA RTX A4000", "8.6", 6144),
        ("GeForce GTX 1060 6GB", "6.1", 1280),
        ("GeForce GTX 970", "5.2", 1664),
        ("Tesla K40m", "3.5", 2880),
        ("Tesla P40", "6.1", 3840),
        ("jetson-orin-nano", "8.7", 1024),
    ],
)
def test_names_as_the_driver_prints_them(occplan, name, arch, cores):
    plan = plan_on(occplan, name)
    per_sm = {"3.5": 192, "7.5": 64}.get(arch, 128)
    assert (plan["arch"], plan["sms"] * per_sm, doubt(plan)) == (arch, cores, "")


@pytest.mark.parametrize(
    ("name", "arch", "sms", "mig"),
    [
        ("NVIDIA A100-SXM4-40GB MIG 3g.20gb", "8.0", 42, "3g.20gb"),
        ("NVIDIA-A100-SXM4-80GB-MIG-1g.10gb", "8.0", 14, "1g.10gb"),
        ("NVIDIA H100 80GB HBM3 MIG 1g.10gb+me", "9.0", 16, "1g.10gb+me"),
        ("NVIDIA B200 MIG 1g.23gb", "10.0", None, "1g.23gb"),
        ("NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb", "8.0", None, "1c.3g.20gb"),
    ],
)
def test_names_that_end_in_a_mig_profile(occplan, name, arch, sms, mig):
    plan = plan_on(occplan, name)
    assert (plan["arch"], plan["sms"], plan["mig"]) == (arch, sms, mig)
    assert bool(doubt(plan)) == (sms is None)


def test_a_name_of_several_sizes_says_so(occplan):
    orin = plan_on(occplan, "Orin")
    assert orin["concurrent_blocks"] is None and "4, 8, 14 or 16 SMs" in doubt(orin)
    assert "68 or 70 SMs; 68 are assumed" in doubt(plan_on(occplan, "rtx-3080"))
    assert "6 or 8" in doubt(plan_on(occplan, "Xavier"))
    for name, flags, sms in (("rtx-3080", "--sms 70", 70), ("agx-xavier", "", 8)):
        settled = plan_on(occplan, name, flags)
        assert (settled["sms"], doubt(settled)) == (sms, "")
    assert "outside" in occplan.error("--gpu orin --sms 17")


@pytest.mark.parametrize("name", ["Orin", "rtx-3080", "NVIDIA L2"])
def test_a_saved_gpu_keeps_its_doubt(occplan, name):
    occplan.run("capture --output kept.json --gpu", name)
    plan = plan_on(occplan, "kept.json")
    assert doubt(plan) and plan == plan_on(occplan, name)


@pytest.mark.parametrize(
    "name", ["b100", "h10", "a101", "rtx-4095", "rtx-3090-super", "rtx-5090-ti", "titan-w", "l30"]
)
def test_another_chip_is_never_suggested(occplan, name):
    message = occplan.error("--gpu", name)
    assert "unknown GPU" in message and "did you mean" not in message


@pytest.mark.parametrize(
    ("typed", "meant"), [("titan-rxt", "titan-rtx"), ("RTX 4070 Lapotp", "rtx-4070-laptop")]
)
def test_a_misspelling_is(occplan, typed, meant):
    assert f"did you mean {meant}?" in occplan.error("--gpu", typed)


def test_searching(occplan):
    def found(words, status=0):
        return [gpu["id"] for gpu in occplan.json(f"gpus {words}", status=status)["gpus"]]

    assert found("4070 LAPTOP") == ["rtx-4070-laptop"]
    assert found("hopper") == found("9.0") == found("--arch 9.0")
    assert found("titan --arch 7.5") == ["titan-rtx"]
    assert found("radeon", status=1) == []


def table(*names, more=""):
    rows = (
        f"|   {i}  {name:<26}  Off | 00000000:00:03.0 Off |  0 |\n" for i, name in enumerate(names)
    )
    return SMI[: SMI.index("|   0")] + "".join(rows) + more


PASTES = [
    (TORCH, "8.6", 56, ""),
    (TORCH.replace("RTX A4500", "Unheard Of"), "8.6", 56, ""),
    ("_CudaDeviceProperties(name='Orin', major=8, minor=7, multi_processor_count=4)", "8.7", 4, ""),
    (SMI, "8.9", 58, ""),
    ("\ufeff" + SMI.replace("\n", "\r\n"), "8.9", 58, ""),
    (SMI.replace(" Off |   0", "WDDM |   0"), "8.9", 58, ""),
    (SMI + "|    0   N/A  N/A   1234  C+G   ...explorer.exe   N/A      |\n", "8.9", 58, ""),
    (SMI + "The compute capability is 8.9\n", "8.9", 58, ""),
    (table("NVIDIA L4", "NVIDIA L4"), "8.9", 58, ""),
    (table("NVIDIA L4", "Tesla T4"), "8.9", 58, "Tesla T4"),
    (table("Orin (nvgpu)").replace("Off |", "N/A |"), "8.7", None, "several sizes"),
    (table("Tesla V100-SXM2..."), "7.0", 80, ""),
    (table("NVIDIA GeForce RTX 4060 ..."), "8.9", 24, ""),
    (table("NVIDIA RTX 6000 Ada Gene..."), "8.9", 142, ""),
    (table("GeForce RTX 208..."), "7.5", None, "cut the name"),
    (
        table(
            "NVIDIA H200", more="|  0    1   0   0  |   12MiB / 71424MiB | 60      0 |  3  0 |\n"
        ),
        "9.0",
        60,
        "",
    ),
    ("GPU 0: NVIDIA A10G (UUID: GPU-1)\nGPU 1: NVIDIA A10G (UUID: GPU-2)\n", "8.6", 80, ""),
    ("GPU 0: NVIDIA A30 (UUID: GPU-1)\n  MIG 2g.12gb  Device  0: (UUID: MIG-1)\n", "8.0", 28, ""),
    ("GPU 0: NVIDIA A30\nGPU 1: NVIDIA A30\n  MIG 2g.12gb  Device  0: (UUID: M)\n", "8.0", 56, ""),
    ("GPU 00000000:00:04.0\n    Product Name        : Tesla T4\n", "7.5", 40, ""),
    ("index, name, memory.total [MiB]\n0, NVIDIA L40S, 46068 MiB\n", "8.9", 142, ""),
    ("NVIDIA RTX A5000\n", "8.6", 64, ""),
]


@pytest.mark.parametrize(("text", "arch", "sms", "said"), PASTES)
def test_pastes_in_a_file_and_in_python(occplan, text, arch, sms, said):
    plan = plan_on(occplan, occplan.write("paste", text))
    assert (plan["arch"], plan["sms"]) == (arch, sms)
    assert said in doubt(plan) and bool(said) == bool(doubt(plan))
    in_python = package.plan(gpu=text, threads=256)
    assert (in_python.arch, in_python.sms) == (arch, sms)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (table("NVIDIA GeForce ..."), "nvidia-smi -L"),
        (table("NVIDIA Z900"), "unknown GPU 'NVIDIA Z900'"),
        (TORCH.replace("major=8", "gcnArchName='gfx90a', major=9"), "AMD"),
        (TORCH.replace("multi_processor_count=56", ""), "multi_processor_count"),
        ("No devices were found\n", "nvidia-smi's output"),
    ],
)
def test_pastes_that_do_not_tell(occplan, text, said):
    assert said in occplan.error("--gpu", occplan.write("paste.txt", text))


def test_a_list_of_kernels_says_which_gpu_was_taken(occplan):
    paste = occplan.write("paste", table("NVIDIA H200", "Tesla T4"))
    for command in ("inspect", "check"):
        assert "Tesla T4" in occplan.run(command, DATA / "logs/ptxas.log", "--gpu", paste).stderr


def test_python_takes_the_properties_themselves():
    class Properties:
        multi_processor_count = 56

        def __repr__(self):
            return TORCH.strip()

    assert package.plan(gpu=Properties(), threads=256).gpu_id == "rtx-a4500"
    for gpus in (Properties(), TORCH):
        cells = package.check(DATA / "logs/ptxas.log", gpus=gpus).cells
        assert {cell.gpu_id for cell in cells} == {"rtx-a4500"}
    assert package.plan(gpu=(DATA / "logs/device_query.txt").read_text(), threads=32).sms == 72


def test_large_static_shared_memory(occplan):
    """Measured on an H100: 3 blocks, without an opt-in, and with dynamic memory too."""
    for more in ("", "--no-opt-in", "--no-opt-in --smem 1024"):
        plan = plan_on(occplan, "h100", f"--static-smem 65536 {more}")
        assert (plan["blocks_per_sm"], codes(plan)) == (3, ["static_shared_memory"])
        assert "sm_90a" in plan["findings"][0]["message"]


@pytest.mark.parametrize(
    ("arch", "most"),  # as the ptxas of CUDA 13.5 says, for the `a` target where there is one
    [("8.0", 0xC000), ("8.9", 0xC000), ("9.0", 0x38C00), ("10.7", 0x38C00), ("12.0", 0x18C00)],
)
def test_where_static_shared_memory_stops(occplan, arch, most):
    launch = f"--arch {arch} --threads 64 --static-smem"
    assert occplan.json(launch, most)["launchable"]
    assert "static_shared_memory" in codes(occplan.json(launch, most + 1, status=1))


@pytest.mark.parametrize("target", ["sm_90", "sm_90a", "sm_121", "sm_121f", "sm_121a"])
def test_only_an_a_target_compiles_large_static_shared_memory(occplan, tmp_path, target):
    ptx = f""".version 9.0 .target {target} .address_size 64
        .entry k(.param .u64 p) {{ .shared .b8 t[74752]; .reg .u64 a, b;
        mov.u64 a, t; ld.param.u64 b, [p]; st.global.u64 [b], a; }}"""
    command = [cuda_tool("ptxas"), f"-arch={target}", occplan.write("k.ptx", ptx)]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    assert not log or "too much shared data" in log
    plan = occplan.json(f"--arch {target} --static-smem 73K", status=int(bool(log)))
    assert ("does not compile" in plan["findings"][0]["message"]) == bool(log)
    assert package.plan(arch=target, static_smem="73K").launchable == (not log)
    (row,) = occplan.json("batch -", stdin=f"arch,static_smem\n{target},73K\n")["plans"]
    assert row["launchable"] == (not log)


@pytest.mark.parametrize(("gpu", "status"), [("thor", 1), ("gb10", 1), ("h100", 0), ("b200", 0)])
def test_the_largest_cluster(occplan, gpu, status):
    plan = occplan.json(f"--gpu {gpu} --threads 128 --cluster 16 --grid 16", status=status)
    assert ("cluster_size" in codes(plan)) == bool(status)
    occplan.run(f"--gpu {gpu} --threads 128 --cluster 8 --grid 16")


@pytest.mark.parametrize(
    ("words", "file", "own"),
    [
        ("inspect", "profiles/ncu_raw.csv", "--arch 9.0"),
        ("--from", "profiles/ncu_raw.csv", "--arch 9.0"),
        ("explain --trace", "traces/run_once.json", "--gpu h200"),
    ],
)
def test_a_gpu_that_contradicts_the_file(occplan, words, file, own):
    def warns(gpu):
        return (
            "was recorded on" in occplan.run(words, DATA / file, *gpu.split(), status=(0, 1)).stderr
        )

    assert not warns(own)
    assert warns("--gpu a100") and warns("--gpu h100-pcie")


def test_large_static_shared_memory_from_the_compiler(occplan):
    source = (
        "__global__ void big(char *x) { __shared__ char t[65536]; t[threadIdx.x] = *x;"
        "__syncthreads(); *x = t[*x * 500]; }"
    )
    for path in compiled(source, "-cubin", *gencode("sm_90a")):
        assert occplan.json("--gpu h100 --threads 256 --from", path)["blocks_per_sm"] == 3
        occplan.run("check --gpu h100 --threads 256 --min-blocks 3", path)
        occplan.run("--arch sm_90 --threads 256 --from", path)
    refusal = (
        "ptxas error : Entry function 'big' uses too much shared data (0x10000 bytes, 0xc000 max)"
    )
    plan = occplan.json("--gpu h100 --threads 256 --from", occplan.write("log", refusal), status=1)
    assert "sm_90a" in plan["findings"][0]["fix"]


def test_the_newest_chips(occplan):
    def blocks(flags):
        return occplan.json(f"--threads 32 {flags}")["blocks_per_sm"]

    assert blocks("--arch 10.3 --barriers 2") == 16 and blocks("--arch 10.0 --barriers 2") == 32
    assert blocks("--arch sm_107a") == 16 and blocks("--arch 10.7 --barriers 2") == 8
    assert blocks("--arch 10.7 --tmem-columns 576") == 1
    occplan.run("--arch 10.7 --threads 32 --tmem-columns 577", status=1)
    assert "oversized" in occplan.text("--arch 10.7 --threads 32 --smem 300K", status=1)
