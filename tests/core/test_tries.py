"""The changes worth timing, against the timings of other people's kernels."""

import json
import random
import re

import occplan as package
import pytest
from timed_forms import first_tries, tally, trial

from support import DATA, ptxas_log

FITTED, HELD_OUT = (DATA / f"measured/{gpu}_forms.csv.gz" for gpu in ("h100", "h200"))


def tries(occplan, words, *more):
    return occplan.json("--gpu h100", *words.split(), *more)["tries"]


def test_the_first_try_helps_kernels_that_it_was_not_fitted_on():
    _, faster, slower, mean = held_out = tally(first_tries(HELD_OUT))
    assert faster >= 3 * slower and mean >= 1.08
    page = (DATA.parents[1] / "docs/accuracy.md").read_text()
    for figures in (held_out, tally(first_tries(FITTED))):
        assert "| {} | {} | {} | {:.2f} |".format(*figures) in page


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("smaller blocks", "smaller_blocks", "--threads 512 --regs 20 --grid 40"),
        ("larger blocks", "larger_blocks", "--threads 32 --regs 20 --grid 1000000"),
        ("free registers", "more_registers", "--threads 256 --regs 40 --grid 138"),
        ("giving up a block", "more_registers", "--threads 256 --regs 64 --spills 40"),
        ("fewer registers", "fewer_registers", "--threads 256 --regs 42"),
        ("a full grid", "grid", "--threads 256 --regs 20 --grid 264"),
        ("a larger L1 cache", "carveout", "--threads 256 --regs 20 --carveout 100"),
        ("twice the blocks", "less_smem", "--threads 256 --regs 20 --smem 120K"),
        ("twice the blocks", "carveout", "--threads 256 --regs 20 --smem 20K --carveout 10"),
    ],
)
def test_the_evidence_is_what_was_timed(occplan, name, kind, words):
    (change,) = (each for each in tries(occplan, words) if each["kind"] == kind)
    cited = re.findall(r"(?<![\w.])\d[\d.]*", change["evidence"])
    assert tuple(map(float, cited)) == trial(name, FITTED, HELD_OUT)


def test_registers_that_a_small_grid_leaves_free(occplan):
    first, *others = tries(occplan, "--threads 256 --regs 40 --grid 138")
    assert (first["kind"], first["regs"], first["min_blocks"]) == ("more_registers", 128, 2)
    assert "fewer_registers" not in [each["kind"] for each in others]
    assert "to 32 registers" not in occplan.text("--gpu h100 --threads 256 --regs 40 --grid 138")


def test_spills_that_cost_no_block_to_end(occplan):
    log = occplan.write("build.log", ptxas_log(("small_tile", 64, 20), target="sm_86"))
    text = " ".join(occplan.text("inspect --threads 32", log).split())
    assert "128 registers, which cost no block" in text and "__launch_bounds__(32, 16)" in text


def test_no_advice_rests_on_a_block_size_that_was_not_given(occplan):
    text = occplan.text("inspect --gpu h100", occplan.write("log", ptxas_log(("k", 42))))
    assert not re.search(r"\d+ (threads|regs)|launch_bounds", text)
    plan = occplan.json("--gpu h100 --regs 42")
    assert plan["tries"] == plan["gains"] == []


def test_nothing_to_try_is_said(occplan):
    assert "Nothing here is likely to help.\n" in occplan.text(
        "--gpu h100 --threads 256 --regs 24 --grid 10000"
    )


def test_a_table_counts_shared_memory_per_thread(occplan):
    log = occplan.write("build.log", ptxas_log(("k", 32)))
    assert " 25600 " in occplan.text("inspect --threads 256 --smem-per-thread 100", log)


def test_a_matmul_says_that_its_registers_are_estimated(occplan):
    text = occplan.text("matmul --gpu titan-rtx --style wmma --tile 128x128x64 --warps 8")
    assert "estimate" in " ".join(text.splitlines()[:2]) and "occplan explain" in text


def test_every_try_can_be_followed_and_none_makes_room_that_the_grid_cannot_use():
    rng, kinds = random.Random(1), set()
    for _ in range(3000):
        gpu = rng.choice(["h100", "a100", "t4", "rtx-4090", "b200"])
        launch = {
            "threads": rng.choice([32, 48, 64, 128, 256, 384, 1024]),
            "regs": rng.randint(16, 255),
            "smem": rng.choice([0, 0, rng.randint(1, 100_000)]),
            "grid": int(10 ** rng.uniform(0, 6)),
        } | rng.choice([{}, {}, {"carveout": rng.randint(0, 100)}])
        before = package.plan(gpu, **launch)
        for change in before.tries:
            kinds.add(change.kind)
            sets = {key: change[key] for key in ("threads", "regs", "smem", "carveout")}
            sets["grid"] = change.blocks
            after = package.plan(gpu, **launch | {k: v for k, v in sets.items() if v is not None})
            assert after.launchable, (gpu, launch, change)
            if change.kind == "more_registers":
                assert after.concurrent_blocks >= min(launch["grid"], before.concurrent_blocks)
            if change.threads is None and after.blocks_per_sm > before.blocks_per_sm:
                assert launch["grid"] > before.concurrent_blocks, (gpu, launch, change)
    assert len(kinds) == 7


@pytest.mark.parametrize(
    ("gpu", "microseconds", "named"),
    [("h100", 680, True), ("h200", 680, True), ("h100", 1500, False), ("a100", 680, False)],
)
def test_the_block_rate_is_named_only_where_it_was_measured(occplan, gpu, microseconds, named):
    """Made-up records of the su3 program's launch, which takes 680 us, and of a slower one."""
    launch = {"symbol": "su3", "gpu": 0, "grid": [1 << 20, 1, 1], "threads": [64, 1, 1], "regs": 32}
    launch |= {"static_smem": 0, "smem": 0, "launches": 2, "nanoseconds": 2000 * microseconds}
    run = {"format": "occplan-run", "version": 1, "launches": [launch], "refused": [], "gaps": []}
    known = occplan.json("--threads 32 --gpu", gpu)
    major, minor = map(int, known["arch"].split("."))
    run["gpus"] = [{"name": known["gpu"], "major": major, "minor": minor, "sms": known["sms"]}]
    profile = f"""  su3() (1048576, 1, 1)x(64, 1, 1), Context 1, Stream 7, Device 0, CC {major}.0
    Duration                                      us    {microseconds}
    Block Size                                          64
    Grid Size                                           1048576
    Registers Per Thread             register/thread    32
    Dynamic Shared Memory Per Block       byte/block    0
    Static Shared Memory Per Block        byte/block    0
"""
    explained = profile + "    Achieved Occupancy                             %    90\n"
    for words, text in [
        ("inspect", json.dumps(run)),
        (f"inspect --gpu {gpu}", profile),
        (f"inspect --gpu {gpu}", explained),
        (f"explain --gpu {gpu} --from", explained),
    ]:
        report = " ".join(occplan.text(words, occplan.write("input", text)).split())
        assert ("Starting its 1048576 blocks takes 629.1 us" in report) == named, report
