"""The shape of the source tree, as docs/architecture.md gives it."""

import re
from pathlib import Path

import pytest

from support import BUILD, PACKAGE, ROOT, output_of

ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
LAYERS = re.findall(r"^\| `src/(\w+)`", ARCHITECTURE, re.M)


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]"))


def includes(path):
    return re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)


def test_every_folder_has_its_place():
    assert sorted(LAYERS) == sorted(
        folder.name for folder in (ROOT / "src").iterdir() if sources(folder)
    )


@pytest.mark.parametrize("layer", LAYERS)
def test_no_include_points_down(layer):
    below = {*LAYERS[LAYERS.index(layer) + 1 :], ".."}
    assert [
        (path.name, name)
        for path in sources(f"src/{layer}")
        for name in includes(path)
        if name.split("/")[0] in below
    ] == []


@pytest.mark.parametrize("front", ["tools/cli", "python", "web"])
def test_a_front_includes_only_itself_and_the_layers(front):
    for path in sources(front):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
            places = [path.parent / name, ROOT / "src" / name]
            assert ".." not in name and any(map(Path.exists, places)), (path, name)


def test_showing_only_reads_results():
    listing = output_of("nm", BUILD / "src/show/liboccplan-show.a")
    used = set(re.findall(r" U (\w+)", listing)) - set(re.findall(r" [TDRB] (\w+)", listing))
    answers = output_of("nm", BUILD / "src/answers/liboccplan-answers.a")
    assert "occplan_gpu_describe" in used
    assert not used & set(re.findall(r" T (\w+)", answers))
    spelling = r"\w+_name|name_forms|launch_to_\w+|json_string|csv_append_field|describe_driver"
    reading = (
        r"findings_(at|find)|code_of|gpu_describe|trace_summarize|matmul_refusal|cell_figures"
        r"|survey_(difference|file)|state_severity|recording_(lead|refusal)|dim3_count|quantile"
    )
    ours = {name.removeprefix("occplan_") for name in used if name.startswith("occplan_")}
    assert {name for name in ours if not re.fullmatch(f"{spelling}|{reading}", name)} == set()


def test_support_knows_nothing_of_gpus():
    ours = {name for path in sources("src/support") for name in includes(path)}
    assert {name for name in ours if re.match("occplan/|model/|autoptr", name)} == {
        "occplan/status.h"
    }


def test_the_model_has_no_words_and_needs_no_library(tmp_path):
    for path in sources("src/model"):
        code = re.sub(
            r"/\*.*?\*/|#include.*?\n|_Static_assert.*?;", "", path.read_text(), flags=re.S
        )
        assert all(text.startswith("avx") for text in re.findall(r'"(.*?)"', code)), path
    files = (ROOT / "src/model").glob("*.c")
    flags = ["-ffreestanding", "-fno-stack-protector", f"-I{ROOT}/include", f"-I{ROOT}/src"]
    output_of("cc", *flags, "-nostdlib", "-r", *files, "-o", tmp_path / "model.o")
    needed = set(re.findall(r"U (\w+)", output_of("nm", tmp_path / "model.o")))
    assert needed <= {"memcpy", "memset", "__cpu_model", "_GLOBAL_OFFSET_TABLE_"}


def test_nothing_branches_on_the_spelling_of_a_code():
    comparing = r"(?:strcmp0?|g_str_\w+)\([^;{]*?(?:->|\.)code\b"
    assert [
        path.name
        for folder in ("src", "tools", "python")
        for path in sources(folder)
        if re.search(comparing, path.read_text())
    ] == []


def test_planning_in_python_needs_no_libelf():
    listing = output_of("nm", "-D", "--undefined-only", PACKAGE / "occplan/_core.abi3.so")
    assert "json_pack" in listing and "elf_" not in listing
