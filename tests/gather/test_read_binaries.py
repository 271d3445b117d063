"""Binaries against what the compiler and cuobjdump say of them."""

import json
import os
import re
import struct
from pathlib import Path

import pytest

from support import DATA, ROOT, codes, compiled, cuda_tool, gencode, output_of

SOURCE = (DATA / "kernels.cu").read_text()
TARGETS = [
    "-gencode=arch=compute_80,code=sm_80",
    "-gencode=arch=compute_90,code=[sm_90,compute_90]",
]
KEYS = ("symbol", "arch", "regs", "static_smem", "barriers", "target", "spills")


def figures(occplan, path, keys=KEYS, flags=""):
    return sorted(
        tuple(kernel[key] for key in keys)
        for kernel in occplan.json(f"inspect {flags}", path)["kernels"]
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["-cubin", "-arch=sm_75"],
        ["-cubin", "-arch=sm_120"],
        ["-cubin", *gencode("sm_90a")],
        ["-fatbin", *TARGETS],
        ["-fatbin", "-Xfatbin=-compress-all", "--compress-mode=size", *TARGETS],
        ["-fatbin", "-Xfatbin=-compress-all", "--compress-mode=speed", *TARGETS],
        ["-c", *TARGETS],
        ["-lib", *TARGETS],
        ["-shared", "-Xcompiler=-fPIC", *TARGETS],
        TARGETS,
    ],
    ids=" ".join,
)
def test_each_container_agrees_with_ptxas(occplan, flags):
    built, log = compiled(SOURCE, *flags)
    expected = figures(occplan, log)
    assert len(expected) in (7, 14) and figures(occplan, built) == expected


@pytest.mark.parametrize("target", ["sm_75", "sm_86", "sm_90a", "sm_100f", "sm_103a", "sm_120"])
def test_spills_and_targets_agree_with_ptxas(occplan, target):
    source = (ROOT / "examples/gate/kernels.cu").read_text()
    built, log = compiled(source, "-DTERMS=96", "-fatbin", *gencode(target))
    keys = ("symbol", "target", "spills", "stack")
    expected = figures(occplan, log, keys)
    assert expected[0][1] == target and expected[0][2] > 100
    assert figures(occplan, built, keys) == expected


def test_an_older_cubin_tells_its_spills_only_without_a_stack(occplan):
    read = figures(occplan, DATA / "binaries/cuda_12.0.fatbin", ("stack", "spills"))
    assert set(read) == {(0, 0), (160, None)}


def test_binaries_of_cuda_12(occplan):
    # Made from kernels.cu with: nvcc -fatbin -Xfatbin=-compress-all -Xptxas=-v, for sm_70 and sm_90
    keys = KEYS[:4]
    stem = DATA / "binaries" / "cuda_12.0"
    assert figures(occplan, f"{stem}.fatbin", keys) == figures(occplan, f"{stem}.log", keys)
    read = figures(
        occplan, f"{stem}.fatbin", ("arch", "barriers", "launch_bounds"), "--kernel bounded"
    )
    assert read == [("7.0", 6, 192), ("9.0", 6, 192)]


CONCATENATED = DATA / "binaries/cuda_13.5_concat.fatbin"


def test_concatenated_entries_of_cuda_13_5(occplan):
    # Made from kernels.cu with: nvcc -fatbin --concat -Xptxas=-v, for these targets and compute_80
    expected = figures(occplan, CONCATENATED.with_suffix(".log"))
    assert {kernel[5] for kernel in expected} == {"sm_80", "sm_90a", "sm_100f", "sm_107"}
    assert figures(occplan, CONCATENATED) == expected
    cells = occplan.json("check --gpu rtx-5090", CONCATENATED, status=(0, 1))["cells"]
    assert len(cells) == 7 and all("jit" in json.dumps(cell) for cell in cells)


@pytest.mark.parametrize("offset", [64, 68, 72 + 8])
def test_a_corrupt_list_of_members_is_an_error(occplan, offset):
    fatbin = bytearray(CONCATENATED.read_bytes())
    entry = 16
    while struct.unpack_from("<H", fatbin, entry) != (0x100,):
        entry += sum(struct.unpack_from("<IQ", fatbin, entry + 4))
    struct.pack_into("<I", fatbin, entry + offset, 1 << 30)
    assert "corrupt" in occplan.error("check --gpu a100", occplan.write("bad", bytes(fatbin)))


def test_an_unknown_kind_is_not_taken_for_ptx(occplan):
    fatbin = bytearray(compiled(SOURCE, "-fatbin", *gencode("sm_90"))[0].read_bytes())
    known = bytes(fatbin)
    struct.pack_into("<H", fatbin, 16, 0x4000)
    message = occplan.error("inspect", occplan.write("new", bytes(fatbin)))
    assert "unknown kind (0x4000)" in message and "PTX" not in message
    mixed = occplan.json("inspect", occplan.write("mixed", known + fatbin))
    assert len(mixed["kernels"]) == 7 and codes(mixed) == ["unused_input"]


def test_separate_compilation(occplan):
    built, log = compiled(SOURCE, "-arch=sm_90", "-rdc=true", "--resource-usage")
    keys = ("symbol", "regs", "static_smem")
    assert figures(occplan, built, keys) == figures(occplan, log, keys, "--arch 9.0")
    unlinked = occplan.json("inspect", compiled(SOURCE, "-arch=sm_90", "-dc")[0])["kernels"]
    assert len(unlinked) == 7 and all("not linked" in kernel["note"] for kernel in unlinked)


def test_bounds_cluster_and_stack(occplan):
    kernels = occplan.json("inspect", compiled(SOURCE, "-cubin", *gencode("sm_90a"))[0])["kernels"]
    read = {kernel["name"].split("(")[0]: kernel for kernel in kernels}
    assert (
        read["bounded"]["launch_bounds"],
        read["paired"]["cluster"],
        read["calling"]["stack"],
    ) == (192, [2, 1, 1], 160)


def test_only_ptx(occplan):
    for kind in ("-fatbin", "-ptx"):
        result = occplan.json("inspect", compiled(SOURCE, "-arch=compute_80", kind)[0])
        assert (result["kernels"], codes(result)) == ([], ["ptx_only"])


@pytest.mark.parametrize("kind", ["-cubin", "-fatbin", "-c", "-lib"])
def test_a_truncated_binary_is_an_error(occplan, kind):
    targets = gencode("sm_90a") if kind == "-cubin" else TARGETS
    whole = compiled(SOURCE, kind, *targets)[0].read_bytes()
    for length in [*range(8, len(whole), len(whole) // 20), len(whole) - 2]:
        assert "cut" in occplan.error("inspect", occplan.write("cut", whole[:length]))


def test_a_huge_declared_size_is_refused(occplan):
    fatbin = bytearray((DATA / "binaries/cuda_12.0.fatbin").read_bytes())
    struct.pack_into("<Q", fatbin, 16 + 56, 1 << 40)
    assert "limit" in occplan.error("inspect", occplan.write("bomb", bytes(fatbin)))


@pytest.mark.parametrize("name", os.environ.get("OCCPLAN_LIBRARIES", "cublas").split())
def test_nvidias_libraries_agree_with_cuobjdump(occplan, name):
    toolkit = Path(cuda_tool("nvcc")).resolve().parent.parent
    library = next(toolkit.glob(f"lib*/lib{name}.so.*"), None) or pytest.skip(f"needs lib{name}")
    expected = []
    for sm, dump in re.findall(
        r"arch = sm_(\d+)(.*?)(?=Fatbin|\Z)",
        output_of(cuda_tool("cuobjdump"), "-res-usage", library),
        re.S,
    ):
        for symbol, regs, shared in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:\d+ SHARED:(\d+).*CONSTANT\[0\]", dump
        ):
            expected.append(
                (
                    symbol,
                    f"sm_{sm}",
                    int(regs),
                    int(shared) - (1024 if int(sm) >= 90 and int(shared) else 0),
                )
            )
    kernels = occplan.json("inspect", library, status=(0, 1))["kernels"]
    assert len(expected) > 1000
    assert sorted(
        (k["symbol"], k["target"], k["regs"], k["static_smem"]) for k in kernels
    ) == sorted(expected)
