"""A package's verdict for each file and GPU, and the ways to choose among its files."""

import sys
import zipfile

import pytest

from support import PACKAGE, compiled, gencode

KERNEL = 'extern "C" __global__ void NAME(float *d) { d[threadIdx.x] += 1; }'
GPUS = "--gpu t4,h100"


@pytest.fixture
def wheel(occplan):
    path = occplan.folder / "ops-1.0.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, targets in (("old", ["sm_75"]), ("new", ["sm_90"]), ("all", ["sm_75", "sm_90"])):
            built, _ = compiled(KERNEL.replace("NAME", name + "_k"), "-fatbin", *gencode(*targets))
            archive.write(built, f"ops/lib_{name}.so")
        archive.writestr("ops/__init__.py", "")
    return path


def failing(result):
    return sorted((f["path"], f["gpu_id"]) for f in result["files"] if not f["passed"])


def test_each_file_has_a_verdict_on_each_gpu(occplan, wheel):
    result = occplan.json(f"check {GPUS}", wheel, status=1)
    assert len(result["files"]) == 6
    assert failing(result) == [("ops/lib_new.so", "t4"), ("ops/lib_old.so", "h100-sxm")]
    text = " ".join(occplan.text(f"check {GPUS}", wheel, status=1).split())
    assert text.index("Files") < text.index("Problems")
    assert "new_k in ops/lib_new.so" in text and "old_k in ops/lib_old.so" in text


@pytest.mark.parametrize(
    "flags",
    ["--file lib_all.so", "--file ops/*all*", "--skip-file *new* --skip-file lib_ol?.so"],
)
def test_flags_choose_files(occplan, wheel, flags):
    result = occplan.json(f"check {GPUS} {flags}", wheel)
    assert {f["path"] for f in result["files"]} == {"ops/lib_all.so"}


def test_a_pattern_that_matches_nothing_passes_nothing(occplan, wheel):
    assert "chosen files (0 of 4)" in occplan.error(f"check {GPUS} --file lib_none.so", wheel)


def test_sections_give_each_file_its_gpus(occplan, wheel):
    project = "[project]\ngpus = t4, h100\n[file lib_old.so]\ngpus = t4\n[file *new*]\n"
    occplan.write("occplan.ini", project + "skip = true\n")
    assert occplan.json("check", wheel)["passed"]
    occplan.write("occplan.ini", project + "threads = 2048\ngpus = h100\n")
    assert failing(occplan.json("check", wheel, status=1)) == [("ops/lib_new.so", "h100-sxm")]


def test_a_file_that_lacks_only_some_kernels_is_marked(occplan, wheel):
    with zipfile.ZipFile(wheel, "a") as archive:
        both = archive.read("ops/lib_old.so") + archive.read("ops/lib_new.so")
        archive.writestr("ops/both.fatbin", both)
    rows = occplan.text(f"check {GPUS}", wheel, status=1).splitlines()
    assert [row.split()[0] for row in rows if "no image*" in row] == ["ops/both.fatbin"]


def test_from_python(wheel, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(PACKAGE), *sys.path])
    import occplan

    report = occplan.check(wheel, gpus=["t4"])
    assert not report and [f.path for f in report.files if not f.passed] == ["ops/lib_new.so"]
    assert occplan.check(wheel, gpus=["t4"], skip_file="*new*")
    assert occplan.check(wheel, gpus=["t4"], file="*old*, *all*")
    for keyword in ("files", "skip_files", "inputs", "archs"):
        with pytest.raises(ValueError, match="unknown key"):
            occplan.check(wheel, **{keyword: "9.0"})
