"""Logs, profiles and errors."""

import json
import re
import textwrap

import occplan as package
import pytest

from support import DATA

LOG = (DATA / "logs/ptxas.log").read_text()
ENTRY = "ptxas info    : Compiling entry function '_Z1kPf' for 'sm_80'\n"


def figures(
    occplan, content, keys=("name", "arch", "regs", "static_smem", "barriers"), flags="", status=0
):
    kernels = occplan.json(f"inspect {flags}", occplan.write("input", content), status=status)[
        "kernels"
    ]
    return [tuple(kernel[key] for key in keys) for kernel in kernels]


def test_a_real_log(occplan):
    read = figures(occplan, LOG)
    assert len(read) == 14
    assert [
        (arch, smem, barriers)
        for name, arch, _, smem, barriers in read
        if name == "bounded(float*)"
    ] == [("7.5", 16, 6), ("9.0", 16, 6)]
    assert [regs for _, _, regs, _, _ in read] == list(
        map(int, re.findall(r"Used (\d+) registers", LOG))
    )


def prefixed(prefix):
    return "".join(prefix + line for line in LOG.splitlines(keepends=True))


def wrapped(width, prefix=""):
    return "".join(
        f"{prefix}{line[at : at + width]}\n"
        for line in LOG.splitlines()
        for at in range(0, len(line), width)
    )


MANGLINGS = {
    "stray NUL": LOG.replace("gmem", "gmem\0"),
    "crlf": LOG.replace("\n", "\r\n"),
    "powershell": LOG.replace("\n", "\r\n").encode("utf-16"),
    "colour": LOG.replace("Used", "\033[1;32mUsed\033[0m"),
    "curly": re.sub("'(.*?)'", "\u2018\\1\u2019", LOG),
    "escaped": LOG.replace("\n", "\\n"),
    "noise": LOG.replace(
        "ptxas info    : Compiling",
        "[ 42%] Building 3 of 9\nwarning: x was never used\nptxas : info : Compiling",
    ),
    "word wrap": "\n".join(textwrap.fill(line, 48) for line in LOG.splitlines()),
    **{f"cut at {width}": wrapped(width) for width in (23, 40, 57)},
    "cut and prefixed": wrapped(50, "1>  "),
    "cut by vLLM": wrapped(50, "(VllmWorker rank=0 pid=12) ERROR 06-12 12:00:00 [core.py:12] "),
    **{
        p: prefixed(p)
        for p in (
            "1>  ",
            "> ",
            "// ",
            "#   ",
            "- ",
            "DEBUG ",
            "[rank0]:",
            "2026-01-02T03:04:05.678Z ",
            "I0102 03:04:05.678 99 jit.cc:12] ",
        )
    },
}


@pytest.mark.parametrize("name", MANGLINGS)
def test_a_log_as_it_gets_pasted(occplan, name):
    assert figures(occplan, MANGLINGS[name]) == figures(occplan, LOG)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "Used 12 registers, 8+0 bytes lmem, 1040+16 bytes smem, 4 bytes cmem[1]",
            (12, 1056, None),
        ),
        ("Used 32 registers, 360 bytes cmem[0]", (32, 0, None)),
        (
            "Used 32 registers, used 0 barriers, 16 bytes cumulative stack size, 1 bytes smem",
            (32, 1, 0),
        ),
        ("Used 32 registers, used 1 barriers, 40...", (32, None, 1)),
        ("Used 32 registers...", (32, None, None)),
    ],
)
def test_each_generation_of_ptxas(occplan, line, expected):
    assert figures(occplan, ENTRY + line, ("regs", "static_smem", "barriers")) == [expected]


def test_a_log_that_was_cut_off_says_so(occplan):
    assert (
        "_Z1kPf"
        in occplan.json("inspect", occplan.write("log", LOG + ENTRY))["findings"][0]["message"]
    )


def test_every_tool_gives_the_same_static_memory(occplan):
    def sizes(name):
        return sorted(
            figures(
                occplan, (DATA / "logs" / name).read_text(), ("name", "static_smem"), "--arch 9.0"
            )
        )

    assert sizes("cuobjdump.txt") == sizes("nvlink.log") == sizes("ptxas.log")
    assert ("void tiled<292>(float*)", 1168) in sizes("ptxas.log")


@pytest.mark.parametrize(
    "text",
    [
        "arch = sm_90\n Function f<a::b, 2>(int):\n  REG:40 STACK:0 SHARED:2184 LOCAL:0",
        "arch = sm_86\nREG:40 STACK:0 SHARED:1160 LOCAL:0\t Function f<a::b, 2>(int):",
    ],
)
def test_cuobjdump_forms(occplan, text):
    assert figures(occplan, text, ("name", "regs", "static_smem")) == [
        ("f<a::b, 2>(int)", 40, 1160)
    ]


@pytest.mark.parametrize("name", ["ncu_details.txt", "ncu_details.csv", "ncu_raw.csv"])
def test_limits_equal_the_profilers(occplan, name):
    (kernel,) = occplan.json("inspect", DATA / "profiles" / name)["kernels"]
    assert (kernel["name"], kernel["regs"], kernel["static_smem"], kernel["smem"]) == (
        "tile(float *)",
        16,
        4000,
        61440,
    )
    printed = dict(
        re.findall(r"Block Limit (\w+).*?(\d+)\n", (DATA / "profiles/ncu_details.txt").read_text())
    )
    plan = kernel["plan"]
    # The profiler caps the barrier limit at the block limit.
    ours = [
        min(plan["limits"][key], 32)
        for key in ("barriers", "blocks", "registers", "shared_memory", "warps")
    ]
    assert ours == [int(printed[key]) for key in ("Barriers", "SM", "Registers", "Shared", "Warps")]
    assert (plan["carveout_bytes"], round(plan["waves"], 2)) == (200704, 1.01)


OLD_PROFILE = """  k(float*, int), 2021-Jan-05 10:11:12, Context 1, Stream 7
    Section: Launch Statistics
    Block Size                                      1.024
    Registers Per Thread       register/thread         32
    Dynamic Shared Memory Per Block   Kbyte/block   32,77
    Static Shared Memory Per Block     byte/block       0
    WRN   Block Size of 7 is too small, as 3 of 4 kernels show
    Section: Tile Statistics
    Block Size                                          4
"""
TABLE = """| launch__block_size | | 1,024 |
| `launch__registers_per_thread` | register/thread | 32 |
| launch__shared_mem_per_block_dynamic | KB | 32.77 |
"""


@pytest.mark.parametrize(("text", "name"), [(OLD_PROFILE, "k(float*, int)"), (TABLE, "(unnamed)")])
def test_other_profile_forms(occplan, text, name):
    assert figures(occplan, text, ("name", "threads", "regs", "smem")) == [
        (name, [1024, 1, 1], 32, 32768)
    ]


def test_a_csv_header_is_no_kernel(occplan):
    text = (
        (DATA / "profiles/ncu_raw.csv")
        .read_text()
        .replace('"Context","Stream",', " Context, Stream ,")
    )
    assert figures(occplan, text, ("regs",)) == [(16,)]


def test_profile_fragments(occplan):
    total = "launch__registers_per_thread 32\nlaunch__shared_mem_per_block 103424\n"
    total += "launch__shared_mem_per_block_static 400"
    assert figures(occplan, total, ("static_smem", "smem")) == [(400, 102000)]
    without_header = (DATA / "profiles/ncu_details.csv").read_text().splitlines(keepends=True)[4:]
    assert figures(occplan, "".join(without_header), ("arch", "regs", "smem")) == [
        ("9.0", 16, 61440)
    ]


def test_cuobjdump_device_functions_and_bare_names(occplan):
    text = " Function helper:\n REG:0 STACK:0 SHARED:0\nREG:32\tSTACK:0\tSHARED:0\t_Z3fooPf"
    assert figures(occplan, text, ("name", "regs")) == [("foo(float*)", 32)]


def test_a_gate_refuses_what_it_cannot_judge(occplan):
    for content in (LOG + ENTRY, ENTRY + "Used 40 registers, ..."):
        assert "cannot judge" in occplan.error(
            "inspect --min-blocks 1", occplan.write("log", content)
        )
    occplan.run("inspect --threads 128 --json --output old.json", occplan.write("log", LOG))
    occplan.run("inspect log --baseline old.json")


def test_a_small_configuration_means_a_hint(occplan):
    text = (DATA / "profiles/ncu_details.txt").read_text().replace("200.70", "102.40")
    assert figures(occplan, text, ("plan",))[0][0]["blocks_per_sm"] == 1


def test_errors(occplan):
    notes = dict(
        figures(occplan, (DATA / "logs/errors.txt").read_text(), ("name", "note"), status=1)
    )
    assert "29696 (29%) over" in notes["(unnamed)"] and "8.6 (" in notes["(unnamed)"]
    assert "9.0 (h100" in notes["triton_mm"]
    assert "1024 B over" in notes["huge(float*)"] and "inner()" in notes["outer()"]


@pytest.mark.parametrize(
    ("text", "smem", "columns"),
    [
        (
            "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
            "Required: 9, Hardware limit: 8.",
            9,
            None,
        ),
        ("OutOfResources: shared memory, Required: 9, Hardware limit: 8.", 9, None),
        ("out of resource: shared memoryRequired: 98304Hardware limit: 65536", 98304, None),
        ("out of resource: tensor memory,\nRequired: 704,, Hardware limitation: 512", None, 704),
        ("requires 102400 bytes shared memory but device supports 101376", 102400, None),
        ("uses 180000 bytes of shared memory; exceeded the limit of 166912 bytes", 180000, None),
    ],
)
def test_error_forms(occplan, text, smem, columns):
    assert figures(occplan, text, ("smem", "tmem_columns"), status=1) == [(smem, columns)]


def test_device_query_is_a_gpu(occplan):
    text = (DATA / "logs/device_query.txt").read_text()
    for content, blocks in (
        (text, 72),
        (text.encode("utf-16"), 72),
        (text.replace("(072)", "(028)"), 28),
    ):
        plan = occplan.json("--threads 256 --smem 61440 --gpu", occplan.write("query.txt", content))
        assert plan["concurrent_blocks"] == blocks


@pytest.mark.parametrize(
    ("separator", "l2"),
    [(mark.encode(), b"25,165,824") for mark in ["", *",.' \u00a0\u2009\u202f\u2019"]]
    + [(b"\xa0", b"25,165,824"), (b",", b"2,51,65,824"), (b",", b"2516,5824")],
)
def test_device_query_in_any_locale(occplan, separator, l2):
    text = b"""Device 0: "Future"
      CUDA Capability Major/Minor version number: 14.0
      (048) Multiprocessors, (128) CUDA Cores/MP: 6,144 CUDA Cores
      GPU Max Clock rate: 2,418 MHz (2.42 GHz)
      L2 Cache Size: %s bytes
      Total shared memory per multiprocessor: 102,400 bytes
      Total number of registers available per block: 32,768
      Maximum number of threads per multiprocessor: 1,280"""
    occplan.write("query.txt", re.sub(rb"(?<=\d),(?=\d)", separator, text % l2))
    saved = json.loads(package.Gpu(occplan.folder / "query.txt").__getstate__())["file"]
    figures = saved["architectures"][0] | saved["gpus"][0]
    keys = ["sms", "clock_mhz", "l2_bytes", "smem_per_sm", "regs_per_block", "max_threads_per_sm"]
    assert [figures[key] for key in keys] == [48, 2418, 24 << 20, 102400, 32768, 1280]


def test_from_feeds_the_plan(occplan):
    assert occplan.json("--from", DATA / "profiles/ncu_raw.csv")["concurrent_blocks"] == 396
    log = occplan.write("log", LOG)
    assert (
        occplan.json("--gpu h100 --threads 64 --kernel tiled<12288> --from", log)["blocks_per_sm"]
        == 4
    )
    assert "--kernel" in occplan.error("--gpu h100 --from", log)
    assert "bounded" in occplan.error("--kernel nothing --from", log)


def test_filters_and_flags(occplan):
    assert len(figures(occplan, LOG, flags="--kernel *tiled<*")) == 4
    assert {arch for (arch,) in figures(occplan, LOG, ("arch",), "--gpu t4")} == {"7.5"}
    (kernel,) = occplan.json("inspect -", stdin=ENTRY + "Used 40 registers")["kernels"]
    assert "plan" not in kernel and (kernel["best"]["threads"], kernel["best"]["occupancy"]) == (
        768,
        0.75,
    )


@pytest.mark.parametrize("threads", ["", "--threads 256"])
@pytest.mark.parametrize("baseline", ["old.log", "old.json"])
def test_the_build_gate(occplan, threads, baseline):
    for name, regs in (("old", 33), ("same", 40), ("worse", 56)):
        occplan.write(f"{name}.log", f"{ENTRY}Used {regs} registers")
    occplan.run(f"inspect old.log {threads} --json --output old.json")
    occplan.run(f"inspect same.log {threads} --baseline {baseline} --min-occupancy 0.75")
    assert (
        "k(float*)"
        in occplan.json(f"inspect worse.log {threads} --baseline {baseline}", status=1)[
            "gate_failures"
        ][0]
    )
    assert "nothing could be compared" in occplan.error(
        f"inspect {threads} --baseline {baseline}", occplan.write("other", LOG)
    )


@pytest.mark.parametrize("content", ["", "hello", b"\0\1\2\3" * 9])
def test_an_unknown_format_says_what_was_expected(occplan, content):
    assert "ptxas -v" in occplan.error("inspect", occplan.write("input", content))


def test_input_past_the_limits_is_refused_unread(occplan, tmp_path):
    for size, said in ((300 << 20, "256 MiB"), (17 << 30, "16 GiB")):
        with open(tmp_path / "sparse", "wb") as file:
            file.truncate(size)
        assert said in occplan.error("inspect sparse")
