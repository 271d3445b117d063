"""Input is read as it was meant, or refused, or a warning says what was not used."""

import csv
import io
import os
import pty
import subprocess

import pytest

from support import BINARY, DATA, ptxas_log, synthetic_trace

RANK = "matmul --gpu a100 --shape 4096x4096x4096"
TIMINGS = "explain --gpu titan-rtx --threads 256 --smem 61440 --timings"
STEPS = "".join(f"{blocks},{1 + (blocks - 1) // 36}\n" for blocks in range(4, 145, 4))


def batch(occplan, content, flags="--gpu a100", status=0):
    done = occplan.run(f"batch {flags}", occplan.write("in.csv", content), status=status)
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("smem (KB)", "96"),
        ("SMEM [KiB]", "96.0"),
        ("smem (Kbyte/block)", "96"),
        ("smem (dynamic, kB)", "0x60"),
        ("smem_kb", "96"),
        ("smem in KiB", "96"),
        ("smem (MB)", "0.09375"),
        ("smem (KB)", '"95,5"'),
        ("smem (KB)", "96K"),
        ("smem (KB)", "98304 B"),
        ("smem (bytes)", "98304"),
        ("smem_bytes", "98304"),
        ("smem_per_thread (KB)", "0.375"),
    ],
)
def test_a_size_in_its_column_s_unit(occplan, heading, cell):
    rows, messages = batch(occplan, f'name,threads,regs,"{heading}"\nk,256,32,{cell}\n')
    assert (rows[0]["blocks_per_sm"], messages) == ("1", "")


@pytest.mark.parametrize(
    "heading",
    [
        "smem (floats)",
        "smem (GB)",
        "smem (static)",
        "smem (bytes per thread)",
        "regs (per block)",
        "regs (K)",
        "threads (warps)",
        "grid (x1000)",
        "carveout (KB)",
    ],
)
def test_a_unit_that_does_not_fit_is_refused(occplan, heading):
    path = occplan.write("in.csv", f"name,{heading}\nk,32\n")
    assert heading in occplan.error("batch --gpu a100", path)


def test_units_in_configs_and_timings(occplan):
    path = occplan.write("in.csv", "block_m,block_n,block_k,smem (KB)\n128,128,32,96\n")
    assert occplan.json(f"{RANK} --configs", path)["configs"][0]["smem"] == 98304
    clean = occplan.json(TIMINGS, occplan.write("in.csv", "blocks,time\n" + STEPS))
    assert occplan.json(TIMINGS, occplan.write("in.csv", "blocks,time (ms)\n" + STEPS)) == clean
    path = occplan.write("in.csv", "blocks (per SM),time\n" + STEPS)
    assert "blocks (per SM)" in occplan.error(TIMINGS, path)


@pytest.mark.parametrize(
    "heading",
    [
        "Registers Per Thread",
        "Shared Memory (bytes)",
        "launch__shared_mem_per_block_static",
        "n_regs",
        "Block Size",
        "blockDim.x",
        "num_warps",
        "Grid Size",
        "gpu_name",
        "Compute Capability",
        "regs (ptxas)",
        "from",
        "min_blocks",
        "Min-Occupancy",
    ],
)
def test_a_column_that_is_not_read_as_meant_is_named(occplan, heading):
    assert f"'{heading}'" in batch(occplan, f"threads,{heading}\n256,128\n")[1]


def test_labels_and_earlier_results_pass_in_silence(occplan):
    content = "name,kernel,note,time (ms),threads\na,b,c,1,256\n"
    first = occplan.run("batch --gpu a100", occplan.write("in.csv", content))
    assert first.stderr == batch(occplan, first.stdout, "")[1] == ""


def test_a_column_of_configs_that_is_not_read_is_named(occplan):
    content = "block_m,block_n,block_k,num_warps,n_stages\n128,256,128,8,2\n"
    done = occplan.run(f"{RANK} --configs", occplan.write("in.csv", content), status=(0, 1))
    assert "'n_stages' is ignored; did you mean num_stages?" in done.stderr


TITLES = [
    "GPU,A100\n",
    "GPU,Titan RTX,,\nDate,2024-01-01,,\n,,,\n",
    "GPU;A100;Arch;sm_80\n",
    "threads,256\ngrid,100\nblock_m,64\n",
    "Threads\n",
    "Time (ms)\n",
    "# threads, regs, smem, blocks, time, block_m\n",
    "# grid\n# threads (per block)\n",
    "# a long licence\n" * 80,
    "GPU,A100\n" + ("x" * 9000 + "\n") * 20,
]


@pytest.mark.parametrize("title", TITLES, ids=range(len(TITLES)))
@pytest.mark.parametrize(
    ("words", "content"),
    [
        ("batch --gpu a100", "name,threads,regs\nk,256,40\n"),
        ("batch --gpu a100", "name,threads\ngrid,256\n"),
        (f"{RANK} --configs", "block_m,block_n,block_k\n128,128,32\n"),
        (TIMINGS, "blocks,time\n" + STEPS),
    ],
    ids=["batch", "one column", "configs", "timings"],
)
def test_what_is_above_the_header_changes_nothing(occplan, title, words, content):
    clean = occplan.text(words, occplan.write("in.csv", content))
    done = occplan.run(words, occplan.write("in.csv", title + content))
    assert (done.stdout, done.stderr) == (clean, "")


def test_no_row_is_taken_for_a_title(occplan):
    rows, _ = batch(occplan, "# threads,regs\n256,40\n")
    assert [row["blocks_per_sm"] for row in rows] == ["6"]
    rows, _ = batch(occplan, "threads,regs\n# threads, regs, smem\n256,40\n")
    assert [row["blocks_per_sm"] for row in rows] == ["6"]
    rows, _ = batch(occplan, "threads\n256\nthreads,regs\n256,40\n", status=2)
    assert rows[0]["blocks_per_sm"] == "8"
    rows, _ = batch(occplan, (DATA / "synthetic_launches.csv").read_text())
    assert [row["blocks_per_sm"] for row in rows] == ["1", "12"]


def test_json_keeps_every_column(occplan):
    path = occplan.write("in.csv", b"threads,gr\xf6\xdfe,gr\xfc\xdfe,a,a\n256,1,2,3,4\n")
    kept = occplan.json("batch --gpu a100", path)["plans"][0]["input"]
    assert list(kept.values()) == ["256", "1", "2", "3", "4"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_cell_cannot_steer_a_terminal(occplan, flags):
    content = "threads,n\033[2J\n256,a\033]0;title\a\x9b31mb\n"
    path = occplan.write("in.csv", content)
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "batch", path, "--gpu", "a100", *flags], stdout=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "title" in shown and not set(shown) & set("\033\a\x9b")
    assert batch(occplan, content)[0][0]["n\033[2J"] == "a\033]0;title\a\x9b31mb"


@pytest.mark.parametrize("sides", ["512x512.0", "512x512,0", "5.12E+02", "+512x512"])
@pytest.mark.parametrize("flag", ["--shape", "--tile"])
def test_a_side_is_not_made_up(occplan, flag, sides):
    assert "is not MxNxK" in occplan.error(f"matmul --gpu a100 {flag} {sides}")


def test_a_ranking_keeps_a_skew_of_zero(occplan):
    for flags, skew in (("--skew 0", 0), ("--skew 32", 32), ("", 16)):
        configs = occplan.json(f"{RANK} --style wmma {flags}")["configs"]
        assert {config["skew"] for config in configs} == {skew}


def test_the_last_of_a_repeated_flag(occplan):
    done = occplan.run("--gpu a100 --threads 128 --threads=256")
    assert "--threads is given twice; the last, 256, is used" in done.stderr
    assert done.stdout == occplan.text("--gpu a100 --threads 256")


FILES = {
    "log": ptxas_log(("k", 40), ("l", 48)),
    "trace": synthetic_trace([[0, 0, 10], [1, 0, 10]]),
    "rows": "gpu,arch,threads\nt4,9.0,128\nt4,9.0,64\n",
    "configs": "block_m,block_n,block_k,num_warps\n64,64,32,4\n64,64,64,4\n",
    "ini": "[project]\ngpus = a100\nthreads = 128\n[kernel k]\nsmem = 1K\n",
}


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("inspect log --regs 64", "--regs 64 is not used where log has its own value, such as 40"),
        ("inspect log --barriers 3", "--barriers 3 is not used"),
        ("check log --gpu a100,a10 --regs 64", "--regs 64 is not used"),
        ("check log --config ini --threads 64", "--threads 64 is used, not the 128 of ini"),
        ("check log --config ini --smem 2K", "--smem 2K is not used where ini has a section"),
        ("check log --config ini --gpu a10", "not those of ini"),
        ("check log --gpu a100 --top 1 --json", "--top is ignored"),
        ("--from log --kernel k --regs 64", "--regs 64 is used, not the 40 of log"),
        ("explain --trace trace --regs 32", "--regs 32 is used, not the 64 of the trace"),
        ("probe --trace trace --kernel k", "--kernel is ignored"),
        ("--gpu h100 --cluster-policy balance", "--cluster-policy is ignored"),
        ("batch rows --threads 256", "--threads 256 is not used where the column 'threads'"),
        ("batch rows --gpu a100", "--gpu a100 is not used where the column 'gpu'"),
        ("batch rows", "the column 'arch' is not used"),
        (f"{RANK} --configs configs --warps 8", "--warps 8 is not used"),
        (f"{RANK} --skew 16", "--skew is ignored"),
        (f"{RANK} --schedule pingpong", "--schedule is ignored"),
        (f"{RANK} --smem 0", "--smem is ignored"),
        ("corun --gpu h100 --first threads=32,threads=64 --second threads=32", "the later, 64,"),
    ],
)
def test_input_that_is_not_used_gets_one_warning(occplan, words, warning):
    for name, content in FILES.items():
        occplan.write(name, content)
    assert occplan.run(words, status=(0, 1)).stderr.count(warning) == 1


@pytest.mark.parametrize(
    "words",
    [
        "inspect log --threads 256 --smem 1K",
        "inspect log --kernel k --regs 40",
        "--from log --kernel k --regs 40 --threads 64",
        "check log --gpu a100 --gpu a10",
        "explain --trace trace --threads 256",
    ],
)
def test_input_that_is_used_gets_none(occplan, words):
    for name, content in FILES.items():
        occplan.write(name, content)
    assert occplan.run(words).stderr == ""


def test_a_trace_one_block_over_the_limit(occplan):
    path = occplan.write("trace", synthetic_trace([[0, 0, 1]] * (2**20 + 1)))
    assert "there are 1048577, past the limit of 1048576" in occplan.error("explain --trace", path)
