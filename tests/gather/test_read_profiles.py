"""Nsight Compute's output, in the forms that people have it in."""

import csv
import gzip
import io
import json
import re

import pytest

from support import DATA, codes

PROFILES = DATA / "profiles"
DETAILS = (PROFILES / "ncu_details.txt").read_text()
RAW = (PROFILES / "ncu_raw.csv").read_text()
SUMMARY = (PROFILES / "synthetic_summary.txt").read_text()
OCCUPANCY = (PROFILES / "synthetic_occupancy_only.txt").read_text()
FAILED = (PROFILES / "synthetic_failed_profile.txt").read_text()


def kernels_of(occplan, text, flags=""):
    return occplan.json(f"inspect - {flags}", stdin=text)["kernels"]


def answers(occplan, text):
    return [(k["name"], k["regs"], k["plan"]["blocks_per_sm"]) for k in kernels_of(occplan, text)]


def test_each_run_has_its_own_header_and_units(occplan):
    text = (PROFILES / "synthetic_two_runs.csv").read_text()
    assert answers(occplan, text) == [("small", 32, 8), ("big", 168, 1)]
    scaled = text.replace(
        '"block","register/thread","byte/block"', '"block","register/thread","Kbyte/block"'
    )
    scaled = scaled.replace('"168","0"', '"168","65.54"')
    assert [kernel["smem"] for kernel in kernels_of(occplan, scaled)] == [0, 65536]
    first, second = text.split("(./b)")
    renamed = occplan.write("renamed", first + second.replace("__", " "))
    assert "names no metric" in occplan.error("inspect", renamed)


def test_runs_of_every_form_in_one_file(occplan):
    details = (PROFILES / "ncu_details.csv").read_text()
    export = RAW[RAW.index('"ID"') :]
    chatter = 'sizes: 1, 2, 3, 4, 5, 6, "seven\n'
    text = export + chatter + details + chatter + details + RAW + DETAILS
    assert answers(occplan, text) == [("tile(float *)", 16, 3)] * 5


@pytest.mark.parametrize("name", ["ncu_raw.csv", "ncu_details.csv"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace('","', '", "'),
        lambda text: text.replace(",", ", "),
        lambda text: "GPU,A100\n" + text,
        lambda text: "# kernel name, metric name, launch__grid_size\n" + text,
        lambda text: text.replace("\n", "\r\n\r\n"),
    ],
)
def test_a_csv_as_people_save_it(occplan, name, change):
    text = (PROFILES / name).read_text()
    assert kernels_of(occplan, change(text)) == kernels_of(occplan, text)


def test_a_real_summary_gives_the_profilers_blocks(occplan):
    text = (PROFILES / "ncu_summary.txt").read_text()
    kernels = kernels_of(occplan, text)
    printed = [float(n) for n in re.findall(r"Theoretical Occupancy +% +([\d.]+)", text)]
    assert [100 * kernel["plan"]["occupancy"] for kernel in kernels] == printed
    assert len(kernels) == 4 and "last wave" in kernels[2]["verdict"]


def summary_as_csv(text):
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    head = "Process ID,Kernel Name,Block Size,Grid Size,Device,CC,Invocations,Section Name,"
    writer.writerow((head + "Metric Name,Metric Unit,Minimum,Maximum,Average").split(","))
    launch = [
        1,
        "relax_cells(float *, int)",
        "(256, 1, 1)",
        "(4096, 1, 1)",
        0,
        "8.9",
        6,
        "Occupancy",
    ]
    for cells in (re.split(r"  +", line.strip()) for line in text.splitlines()):
        if cells[-1][:1].isdigit():
            writer.writerow([*launch, cells[0], cells[1] if len(cells) == 5 else "", *cells[-3:]])
    return out.getvalue()


@pytest.mark.parametrize("form", [str, summary_as_csv])
def test_a_summary(occplan, form):
    assert answers(occplan, form(SUMMARY)) == [("relax_cells(float *, int)", 56, 4)]
    spread = re.sub(r"61.20 +61.20 +61.20", "10.00  64.00  40.00", SUMMARY)
    assert "Achieved occupancy is 40%" in kernels_of(occplan, form(spread))[0]["verdict"]
    unlike = re.sub(r"(Dynamic.*)byte/block.*", r"\1Kbyte/block  0.00  7.17  2.39", SUMMARY)
    (kernel,) = kernels_of(occplan, form(unlike))
    assert kernel["smem"] == 7168 and "differ" in kernel["note"] and "verdict" not in kernel


def test_a_summary_for_each_gpu(occplan):
    entry = SUMMARY.split("\n", 1)[1].replace("Device 0, CC 8.9, ", "")
    text = f"  Device 0, CC 8.9\n{entry}  Device 1, CC 9.0\n{entry}"
    assert [kernel["arch"] for kernel in kernels_of(occplan, text)] == ["8.9", "9.0"]


def test_a_summary_gives_constants_only_as_an_average(occplan):
    rows = summary_as_csv(SUMMARY).replace('"56.00","56.00","56.00"', '"","","56"')
    assert [kernel["regs"] for kernel in kernels_of(occplan, rows)] == [56]


def test_a_summary_keeps_the_shapes_of_one_kernel_apart(occplan):
    rows = summary_as_csv(SUMMARY)
    more = rows.split("\n", 1)[1].replace("(256, 1, 1)", "(128, 1, 1)")
    assert [kernel["threads"][0] for kernel in kernels_of(occplan, rows + more)] == [256, 128]


def test_the_occupancy_section_alone(occplan):
    other = OCCUPANCY.replace("block               5", "block              10").replace(
        "62.5", "100"
    )
    kernels = kernels_of(occplan, OCCUPANCY + other.replace(" 20\n", " 32\n"))
    assert [(k["regs"], k["best"]["blocks_per_sm"], k["best"]["limiters"]) for k in kernels] == [
        (None, 5, ["registers"]),
        (None, 8, ["warps"]),
    ]
    assert (kernels[0]["threads"], kernels[0]["best"]["occupancy"]) == ([128, 1, 1], 0.625)
    assert re.search(r" 5 +62% +registers", occplan.text("inspect - --gpu t4", stdin=OCCUPANCY))
    path = occplan.write("section", OCCUPANCY)
    assert "5 blocks per SM" in occplan.error("--gpu t4 --from", path)
    assert "cannot judge" in occplan.error("inspect --gpu t4 --min-blocks 1", path)
    assert occplan.json("--gpu t4 --regs 96 --from", path)["blocks_per_sm"] == 5


def test_each_real_section_alone_agrees_with_the_whole(occplan):
    start = DETAILS.index("Section: Occupancy")
    whole = kernels_of(occplan, DETAILS)[0]["plan"]
    stated = kernels_of(occplan, DETAILS[start:])[0]["best"]
    launch = DETAILS[DETAILS.index("Section: Launch") : start]
    planned = kernels_of(occplan, launch, "--gpu h100")[0]["plan"]
    for key in ("blocks_per_sm", "limiters", "occupancy"):
        assert stated[key] == planned[key] == whole[key]


def test_a_section_without_the_launch_is_not_planned(occplan):
    heading = next(line for line in DETAILS.splitlines() if "Context" in line)
    (kernel,) = kernels_of(occplan, heading + "\nSection: GPU Speed Of Light\nDuration us 9.5\n")
    assert "plan" not in kernel and "LaunchStats" in kernel["note"]


@pytest.mark.parametrize(
    "text",
    [
        FAILED,
        FAILED.replace("(!) n/a", "nan"),
        FAILED[FAILED.index("Section") :],
        '"ID","Kernel Name","launch__registers_per_thread"\n"","",""\n"0","k","n/a"\n',
        "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission",
        "==WARNING== No kernels were profiled.",
    ],
)
def test_a_failed_profile(occplan, text):
    assert "holds no values" in occplan.error("inspect", occplan.write("profile", text))


def test_a_failed_launch_among_good_ones(occplan):
    result = occplan.json("inspect -", stdin=DETAILS + FAILED)
    assert len(result["kernels"]) == 1 and codes(result) == ["incomplete_input"]


def test_kernels_side_by_side_are_not_taken_for_one(occplan):
    table = "| Block Size | | 256 | 256 |\n| Registers Per Thread | register/thread | 40 | 96 |\n"
    assert "side by side" in occplan.error("inspect", occplan.write("table", table))


def notebook(*cells):
    return json.dumps({"nbformat": 4, "cells": cells})


def code(*outputs):
    return {"cell_type": "code", "source": ["print('Used 9 registers')"], "outputs": outputs}


def test_a_notebook(occplan):
    text = (PROFILES / "synthetic_notebook.ipynb").read_text()
    assert answers(occplan, text) == [("blur_rows(float *, int)", 96, 2)]
    path = PROFILES / "synthetic_notebook.ipynb"
    assert occplan.json("inspect", path, "--baseline", path)["gate_failures"] == []
    lines = text[text.index('      "[4100]') : text.index("     ]")]
    assert answers(occplan, lines) == answers(occplan, text)


@pytest.mark.parametrize(
    "cell",
    [
        code({"text": RAW.splitlines(keepends=True)}),
        code({"text": DETAILS[:900]}, {"text": DETAILS[900:]}),
        code({"data": {"text/plain": DETAILS}}),
        {"cell_type": "markdown", "source": f"```\n{DETAILS}```"},
    ],
)
def test_each_place_in_a_notebook(occplan, cell):
    assert answers(occplan, notebook(cell)) == [("tile(float *)", 16, 3)]


def test_a_notebook_with_an_error_or_nothing(occplan):
    traceback = ["\033[0;31m" + (DATA / "errors/xla_smem.txt").read_text()]
    result = occplan.json("inspect -", stdin=notebook(code({"traceback": traceback})), status=1)
    assert result["kernels"][0]["smem"] == 147456
    assert "no outputs" in occplan.error("inspect", occplan.write("empty", notebook(code())))
    assert "notebook" in occplan.error("inspect", occplan.write("cut", notebook(code())[:-9]))


REPORT = b"NVR\0\x02\0\0\0\x08\x01"


def install_ncu(occplan, script):
    occplan.write("ncu", "#!/bin/sh\n" + script).chmod(0o755)
    occplan.environment["PATH"] = f"{occplan.folder}:/usr/bin:/bin"


def test_a_report_is_read_through_ncu(occplan):
    install_ncu(occplan, f"printf '%s\\n' \"$@\" > words; cat '{PROFILES}/ncu_raw.csv'")
    occplan.write("a $b; c.ncu-rep", REPORT)
    (kernel,) = occplan.json("inspect", "a $b; c.ncu-rep")["kernels"]
    assert (kernel["regs"], kernel["plan"]["blocks_per_sm"]) == (16, 3)
    words = (occplan.folder / "words").read_text().splitlines()
    assert words[:5] == ["--import", "./a $b; c.ncu-rep", "--csv", "--page", "raw"]


def test_a_report_that_cannot_be_read_gives_the_export_command(occplan):
    occplan.write("a b.ncu-rep", REPORT)
    occplan.environment["PATH"] = str(occplan.folder)
    assert "ncu --import 'a b.ncu-rep' --csv" in occplan.error("inspect", "a b.ncu-rep")
    install_ncu(occplan, "echo '==ERROR== The report is too new'; exit 1")
    said = occplan.error("inspect", "a b.ncu-rep")
    assert "too new" in said and "ncu --import" in said
    assert "ncu --import" in occplan.error("inspect", occplan.write("z", gzip.compress(REPORT)))
