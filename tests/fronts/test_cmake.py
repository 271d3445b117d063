"""A CUDA project that uses the installed CMake package as its gate."""

import shutil
import subprocess

import pytest

from support import BUILD, ROOT, cuda_tool, output_of


@pytest.mark.parametrize(("asked", "found"), [("0.1", True), ("0.2", True), ("99", False)])
def test_a_project_may_ask_for_any_release_up_to_this_one(tmp_path, asked, found):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\n"
        "project(user NONE)\n"
        f"find_package(occplan {asked} QUIET)\n"
        'message(STATUS "found: ${occplan_FOUND}")\n'
    )
    log = output_of("cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-Doccplan_DIR={BUILD}/cmake")
    assert f"found: {found:d}" in log


@pytest.mark.slow
def test_the_gate_passes_and_then_fails_for_each_fault(tmp_path):
    nvcc = cuda_tool("nvcc")
    output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "root")
    prefix = next((tmp_path / "root").rglob("bin")).parent
    project = shutil.copytree(ROOT / "examples/gate", tmp_path / "my project")
    build = tmp_path / "build"

    def outcome(flags="", architectures="75-real;86-real;90"):
        settings = {
            "CMAKE_PREFIX_PATH": prefix,
            "CMAKE_CUDA_COMPILER": nvcc,
            "CMAKE_CUDA_FLAGS": flags,
            "CMAKE_CUDA_ARCHITECTURES": architectures,
        }
        output_of("cmake", "-S", project, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
        output_of("cmake", "--build", build)
        done = subprocess.run(
            ["ctest", "-V"], cwd=build, capture_output=True, text=True, check=False
        )
        lines = [line[2:] for line in done.stdout.splitlines() if line.startswith("1:")]
        return done.returncode == 0, " ".join(" ".join(lines).split())

    def fails_with(*faults, **change):
        passed, report = outcome(**change)
        assert not passed and all(words in report for words in faults), report

    passed, report = outcome()
    assert passed and "The check passes: 2 kernels on 3 GPUs" in report
    settings = project / "occplan.ini"
    usual = settings.read_text()
    settings.write_text(usual.replace("12K\nmin_blocks = 4", "80K"))
    fails_with("[cannot launch] smooth(float*), on t4: The block asks for 83968 B")
    settings.write_text(usual)
    # Each size belongs to one kernel, so one build shows both faults.
    faults = "Tesla T4 has 3 per SM, below --min-blocks 4", "B of spills, above --max-spill 0"
    fails_with(*faults, flags="-DHALO=2048 -DTERMS=96", architectures="75")
    fails_with("on t4: There is no image for 7.5", architectures="86")
