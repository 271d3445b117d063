"""What released programs rely on. A change here must only add lines to the expected files."""

import re
import subprocess

import pytest

from support import BINARY, BUILD, DATA, ROOT, output_of

HEADERS = sorted((ROOT / "include/occplan").glob("*.h"))
CODE = re.sub(r"/\*.*?\*/", "", "".join(header.read_text() for header in HEADERS), flags=re.S)


def test_exported_symbols():
    exported = []
    for library in ("occplan", "occplan-readers", "occplan-device"):
        listing = output_of("nm", "-D", "--defined-only", BUILD / "src" / f"lib{library}.so")
        exported += [f"{library} {name}" for name in re.findall(r" [^A] (\S+)", listing)]
    assert sorted(exported) == (DATA / "abi/symbols.txt").read_text().splitlines()
    declared = re.findall(r"^OCCPLAN_API[^;(]*?(\w+)\(", CODE, re.M)
    assert sorted(declared) == sorted(re.findall(r" (\w+)@", "\n".join(exported)))


def layout_program():
    lines = []
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", CODE, re.S):
        lines.append(f'printf("{name} %zu\\n", sizeof({name}));')
        for member in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body):
            sizes = f"offsetof({name}, {member}), sizeof((({name} *)0)->{member})"
            lines.append(f'printf("{name}.{member} %zu %zu\\n", {sizes});')
    lines += [f'printf("{name} %d\\n", {name});' for name in re.findall(r"(OCCPLAN_\w+) =", CODE)]
    includes = "".join(f'#include "{header}"\n' for header in HEADERS)
    return f"{includes}#include <stdio.h>\nint main(void) {{ {' '.join(lines)} }}"


def test_struct_layouts_and_constants(tmp_path):
    (tmp_path / "layout.c").write_text(layout_program())
    output_of("cc", f"-I{ROOT / 'include'}", "layout.c", "-o", "layout", cwd=tmp_path)
    assert output_of(tmp_path / "layout") == (DATA / "abi/layouts.txt").read_text()


def test_the_command_plans_only_through_the_public_api():
    sources = [*(ROOT / "tools/cli").iterdir(), *(ROOT / "src/report").iterdir()]
    folders = {
        name for path in sources for name in re.findall(r'#include "(\w+)/', path.read_text())
    }
    assert folders == {"report", "support", "device"}


def test_a_named_gpu_leaves_the_driver_alone():
    def libraries_tried(*words):
        done = subprocess.run(
            [BINARY, *words], env={"LD_DEBUG": "libs"}, capture_output=True, text=True, check=False
        )
        return done.stderr

    if "libcuda.so" not in libraries_tried("--threads", "32"):
        pytest.skip("needs a build with CUDA")
    assert "libcuda.so" not in libraries_tried("--gpu", "t4", "--threads", "32")
