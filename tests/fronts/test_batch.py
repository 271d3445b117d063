"""`occplan batch`, and through it the model against what real GPUs did."""

import csv
import gzip
import io

import pytest

from support import DATA


def batch(occplan, content, flags="--gpu a100", status=0):
    done = occplan.run(f"batch {flags}", occplan.write("in.csv", content), status=status)
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


def test_measured_residency(occplan):
    rows, _ = batch(occplan, (DATA / "measured/h200_residency.csv").read_text(), "--gpu h200")
    assert len(rows) > 1000
    assert [
        r
        for r in rows
        if (r["blocks_per_sm"], r["api_blocks_per_sm"]) != (r["measured"], r["runtime_api"])
    ] == []


def test_measured_clusters(occplan):
    rows, _ = batch(occplan, (DATA / "measured/h200_clusters.csv").read_text(), "--gpu h200")
    assert len(rows) == 84
    assert [r for r in rows if r["concurrent_blocks"] != r["measured_blocks"]] == []


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_recorded_verify_run(occplan, gpu):
    rows, _ = batch(
        occplan,
        gzip.decompress((DATA / f"measured/{gpu}_launches.csv.gz").read_bytes()),
        f"--gpu {gpu}",
    )
    assert len(rows) == 5000
    assert [r for r in rows if r["concurrent_blocks"] != r["measured_blocks"]] == []


def test_carveouts_that_the_profiler_saw(occplan):
    rows, _ = batch(
        occplan,
        gzip.decompress((DATA / "measured/h100_carveouts.csv.gz").read_bytes()),
        "--gpu h100",
    )
    assert len(rows) == 790
    assert sum(row["carveout_bytes"] != row["profiler_bytes"] for row in rows) <= 1


@pytest.mark.parametrize(("gpu", "least"), [("h100", 900), ("h200", 4900)])
def test_default_carveouts_that_cupti_recorded(occplan, gpu, least):
    path = DATA / f"measured/{gpu}_default_carveouts.csv.gz"
    rows, _ = batch(occplan, gzip.decompress(path.read_bytes()), f"--gpu {gpu}")
    assert len(rows) > least
    assert [row for row in rows if row["carveout_bytes"] != row["recorded_bytes"]] == []


# Figures from Nsight Compute profiles that others have published.
@pytest.mark.parametrize(
    ("arch", "threads", "regs", "static_smem", "kib"),
    [
        ("8.0", 256, 38, 0, 32),
        ("8.0", 1024, 32, 0, 8),
        ("8.6", 128, 107, 0, 16),
        ("8.6", 256, 16, 4100, 64),
        ("8.6", 256, 121, 8192, 64),
        ("8.6", 512, 16, 0, 8),
        ("8.9", 128, 20, 0, 32),
        ("8.9", 256, 38, 0, 16),
        ("8.9", 512, 16, 2048, 32),
    ],
)
def test_default_carveouts_of_other_chips(occplan, arch, threads, regs, static_smem, kib):
    plan = occplan.json(
        f"--arch {arch} --threads {threads} --regs {regs} --static-smem {static_smem}"
    )
    assert plan["carveout_bytes"] == 1024 * kib


def test_rows_agree_with_plans(occplan):
    content = "gpu,threads,regs,smem,grid,label\n"
    content += "t4,256,,60K,100,first\n,16x16,40,0,,second\nh100,,64,,,third\n"
    rows, _ = batch(occplan, content)
    launches = [
        "--gpu t4 --threads 256 --smem 60K --grid 100",
        "--gpu a100 --threads 16x16 --regs 40",
        "--gpu h100 --regs 64",
    ]
    for row, launch in zip(rows, launches, strict=True):
        plan = occplan.json(launch)
        assert (row["gpu_name"], row["limiters"]) == (plan["gpu"], "+".join(plan["limiters"]))
        for key in ("blocks_per_sm", "concurrent_blocks", "occupancy", "waves", "carveout_bytes"):
            assert (float(row[key]) if row[key] else None) == pytest.approx(plan[key])
    assert [row["label"] for row in rows] == ["first", "second", "third"]
    assert [plan["blocks_per_sm"] for plan in occplan.json("batch in.csv --gpu a100")["plans"]] == [
        1,
        6,
        1,
    ]


def test_a_bad_row_does_not_stop_the_rest(occplan):
    rows, messages = batch(occplan, "threads,regs\n256,32\nx,32\n1,2,3\n2048,32\n", status=2)
    assert [bool(row["error"]) for row in rows] == [False, True, True, False]
    assert rows[3]["launchable"] == "false" and "line 3: threads" in messages


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfthreads,regs\r\n256,40\r\n",
        b"My launches\n\nThreads;REGS\n\n256;40\n",
        "threads\tregs\r\n256\t40\r\n".encode("utf-16"),
        b"```\nthreads,regs\n2.56E+02,4e+1\n```\n",
        b'"threads", "regs"\r256.0, 40\r',
    ],
)
def test_files_as_people_save_them(occplan, content):
    assert [row["blocks_per_sm"] for row in batch(occplan, content)[0]] == ["6"]


def test_quotes_comments_and_line_numbers(occplan):
    content = '"A title\nthreads,note\r\n# it\'s "open\n32,"two\nlines"\n\nx,last'
    rows, messages = batch(occplan, content.replace("A title", 'A title"'), status=2)
    assert [row["note"] for row in rows] == ["two\nlines", "last"] and "line 7: threads" in messages
    assert "line 3: a quote is never closed" in batch(occplan, 'threads\n32\n"64\n1', status=2)[1]
    assert "limit of 1 MiB" in batch(occplan, 'threads\n"' + "1\n" * 600_000, status=2)[1]


def test_an_empty_gpu_cell_stays_one_row(occplan):
    rows, _ = batch(occplan, "threads,gpu\n256,\n256,t4\n", "", status=2)
    assert [bool(row["error"]) for row in rows] == [True, False]


def test_near_misses_are_pointed_out(occplan):
    assert "did you mean regs?" in batch(occplan, "threads,registers\n256,40\n")[1]


def test_text_stays_text(occplan):
    rows, _ = batch(occplan, 'threads,note,occupancy\n32,"=1+1",mine\n32,"a,""b""",-1\n')
    assert [(row["note"], row["input_occupancy"]) for row in rows] == [
        ("'=1+1", "mine"),
        ('a,"b"', "-1"),
    ]


def test_gate_and_standard_input(occplan):
    gated = "batch - --gpu t4 --regs 32 --min-blocks 2"
    for table, status, blocks in [("512\n", 0, [2]), ("512\n1024\n", 1, [2, 1])]:
        plans = occplan.json(gated, stdin=f"threads\n{table}", status=status)["plans"]
        assert [plan["blocks_per_sm"] for plan in plans] == blocks


@pytest.mark.parametrize(
    ("row", "gate", "said"),
    [
        ("1024,,", "--min-occupancy 100%", "cannot be judged for 1 row"),
        ("1024,,", "--min-occupancy 50%", None),  # such a block has at most 64 registers
        ("1024,32,", "--min-occupancy 100%", None),
        ("1024,,", "--min-blocks 3", "the gate fails"),
        ("128,,", "--min-blocks 2", None),
        ("128,,", "--min-blocks 3", "cannot be judged"),
        ("128,,1024", "--min-blocks 8", None),
        (",,", "--min-occupancy 25% --smem 1", "cannot be judged"),
    ],
)
def test_a_gate_does_not_pass_on_assumed_registers(occplan, row, gate, said):
    content = f"name,threads,regs,launch_bounds\nk,{row}\n"
    _, messages = batch(occplan, content, f"--gpu a100 {gate}", status=int(bool(said)))
    assert said in messages if said else not messages


@pytest.mark.parametrize(
    "last",
    ["Total,384,72", "TOTAL:,,", ",Total,", "Grand Total,1,2", "Total", "sum,384,", "Mean,,"],
)
def test_a_total_is_not_a_launch(occplan, last):
    content = f"name,threads,regs\ntotal,128,32\nsum,256,40\n{last}\n"
    rows, messages = batch(occplan, content, "--gpu a100 --min-blocks 6")
    assert [row["name"] for row in rows] == ["total", "sum"]
    assert "line 4" in messages and "left out" in messages
