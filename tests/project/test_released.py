"""Every symbol, layout, flag, JSON key, Python name and exit status that was released."""

import importlib
import inspect
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from doc_examples import COMMANDS, lay_out_files
from released import SHOWN, hold, json_keys

from support import BINARY, BUILD, DATA, ROOT, output_of

HEADERS = [path for path in sorted((ROOT / "include/occplan").glob("*.h")) if path.stem in SHOWN]
CODE = re.sub(r"/\*.*?\*/", "", "".join(header.read_text() for header in HEADERS), flags=re.S)

# These come in arrays, by value or from the caller without a size. The others may grow at the end.
IN_ARRAYS = {
    f"occplan_{name}"
    for name in [
        "block_record",
        "change",
        "dim3",
        "error",
        "fit",
        "matmul_config",
        "matmul_rank",
        "mig_profile",
        "timing",
    ]
}


def test_exported_symbols():
    exported = []
    for library in ("occplan", "occplan-readers", "occplan-device"):
        listing = output_of("nm", "-D", "--defined-only", BUILD / "src" / f"lib{library}.so")
        exported += [f"{library} {name}" for name in re.findall(r" [^A] (\S+)", listing)]
    hold("symbols", exported)
    declared = re.findall(r"^OCCPLAN_API[^;(]*?(\w+)\(", CODE, re.M)
    assert sorted(declared) == sorted(re.findall(r" (\w+)@", "\n".join(exported)))


def layout_program():
    lines = []
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", CODE, re.S):
        if name in IN_ARRAYS:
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
    macros = re.findall(r"^#define (?!OCCPLAN_API|\w+_H$)(\w+)", CODE, re.M)
    lines = output_of(tmp_path / "layout").splitlines()
    hold("layouts", [*lines, *macros], shown=set(re.findall(r"\w+", CODE)))


def test_names_in_cpp_cmake_and_the_environment():
    def found(pattern, *paths):
        return re.findall(pattern, "".join(path.read_text() for path in paths), re.M)

    in_cpp = [ROOT / "include/occplan" / name for name in ("kernel.hpp", "tracer.cuh")]
    public = re.sub(
        r"(?s)namespace detail.*namespace detail", "", "".join(map(Path.read_text, in_cpp))
    )
    declared = re.findall(r"^\w.*?(\w+)(?:\(| \{$|$)", public, re.M)
    names = [f"occplan::{name}" for name in declared if name != "occplan"]
    names += found(r"^#(?:define|ifn?def) (OCCPLAN_\w+)", *in_cpp)
    names += found(r"^function\((\w+)", ROOT / "cmake/occplanConfig.cmake.in")
    sources = [path for folder in ("src", "tools/cli") for path in (ROOT / folder).rglob("*.c")]
    names += found(r'getenv\("(OCCPLAN_\w+)', *sources)
    names += found(r'"(OCCPLAN_\w+)"', *(ROOT / "python/occplan").rglob("*.py"))
    hold("other_names", names)


def test_csv_columns(occplan):
    table = occplan.text("batch - --gpu h100", stdin="threads\n32\n")
    hold("csv_columns", table.splitlines()[0].split(","))


def test_flags():
    hold(
        "flags",
        [
            f"{command} {flag}{' VALUE' if value else ''}"
            for command in COMMANDS
            for flag, value in re.findall(
                r"^  (--[\w-]+) ([A-Z]?)", output_of(BINARY, command, "--help"), re.M
            )
        ],
    )


ANSWERED = [
    "plan --gpu t4 --threads 256 --smem 60K --grid 100 --target-blocks 2 --min-blocks 1",
    "plan --gpu h100 --from build.log --kernel calling --threads 256 --baseline build.log",
    "plan --threads 256",
    "batch launches.csv --gpu h100 --threads 64",
    "inspect build.log --min-blocks 1",
    "inspect app --gpu h100 --threads 128",
    "inspect run.json",
    "gpus --gpu a100",
    "capture --gpu h100",
    "probe --trace probe.json",
    "explain --trace trace.json",
    "explain --gpu titan-rtx --threads 256 --smem 61440 --observed-blocks 36",
    "matmul --gpu h100 --tile 128x128x64 --shape 512x512x512",
    "matmul --gpu a100 --shape 512x512x512 --top 1",
    "corun --gpu h100 --first threads=256 --second threads=256",
    "pipes --gpu a100",
    "tune hungry.ptx --gpu h100 --threads 256",
    "check build.log --gpu t4,h100 --threads 128 --baseline build.log",
]
STATUSES = {
    0: [*ANSWERED, "--help", "--version", "-h", "--gpu h100 --json inspect build.log"],
    1: [
        "--gpu t4 --threads 2048",
        "--gpu t4 --threads 1024 --min-blocks 2",
        "--gpu t4 --threads 256 --smem 60K --min-occupancy 50%",
        "inspect build.log --gpu h100 --threads 256 --baseline old.log",
        "batch launches.csv --gpu t4 --min-blocks 2",
        "matmul --gpu t4 --tile 256x256x128",
        "corun --gpu t4 --first threads=1024 --second threads=1024",
        "explain --gpu t4 --threads 2048 --observed-blocks 1",
        "check build.log --gpu v100",
        "inspect refused.json",
    ],
    2: ["--threads x", "--gpu nothing", "nothing", "--nothing", "inspect missing", "gpus --tile 1"],
    3: ["probe --threads 32", "verify", "sweep", "pipes", "capture", "--device 0", "run -- true"],
}


@pytest.fixture
def with_files(occplan):
    lay_out_files(occplan.folder)
    shutil.copy(DATA / "stored/v1/probe.json", occplan.folder)
    return occplan


def test_json_keys(with_files):
    more = ["matmul --tile 256x256x128", "check build.log --gpu v100,h100 --baseline old.log"]
    more += [
        "plan --threads 1024",
        "check build.log --gpu h100 --threads 32",
        "plan --gpu a10 --threads 1024",
        "matmul --gpu t4 --tile 64x64x32 --warps 8 --regs 90",
    ]
    hold("json_keys", json_keys(with_files, [*ANSWERED, *more, "inspect refused.json"]))


@pytest.mark.parametrize("status", STATUSES)
def test_exit_statuses(with_files, status):
    for line in STATUSES[status]:
        assert with_files.run(line, status=(0, 1, 2, 3)).returncode == status, line


def python_names():
    package = importlib.import_module("occplan")
    named = {name: getattr(package, name) for name in package.__all__}
    for_triton = importlib.import_module("occplan.triton")
    named |= {f"triton.{name}": getattr(for_triton, name) for name in for_triton.__all__}
    kinds = package.results
    named |= {f"results.{name}": getattr(kinds, name) for name in kinds.__all__}
    for name in ("restriction", "Strategy"):
        named[f"kernel_tuner.{name}"] = vars(importlib.import_module("occplan.kernel_tuner"))[name]
    for name, value in named.items():
        yield name
        if inspect.isfunction(value) or value is package.Gpu:
            for place, parameter in enumerate(inspect.signature(value).parameters.values()):
                positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                spelling = re.sub(r"(?<=\*)\w+|:.*", "", str(parameter))  # **rest has no name
                yield f"{name}({spelling}" + (f" at {place})" if positional else ")")
        if inspect.isclass(value) and not issubclass(value, Exception):
            ours = [base for base in value.__mro__ if base.__module__.startswith("occplan")]
            members = {*getattr(value, "__annotations__", ()), *(m for b in ours for m in vars(b))}
            yield from (f"{name}.{member}" for member in members if member[0] != "_")


def test_python_names():
    hold("python_names", python_names())


def test_a_named_gpu_leaves_the_driver_alone():
    def libraries_tried(*words):
        done = subprocess.run(
            [BINARY, *words], env={"LD_DEBUG": "libs"}, capture_output=True, text=True, check=False
        )
        return done.stderr

    if "libcuda.so" not in libraries_tried("--threads", "32"):
        pytest.skip("needs a build with CUDA")
    assert "libcuda.so" not in libraries_tried("--gpu", "t4", "--threads", "32")
