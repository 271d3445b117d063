"""Advice that holds when it is followed."""

import pytest

from support import DATA, HUNGRY, codes, compiled, ptxas_log


def changed(plan):
    return [gain["changes"] for gain in plan["gains"]]


@pytest.mark.parametrize(("values", "threads"), [(150, 128), (90, 256)])
def test_the_line_gives_the_block_and_the_warning_comes_true(occplan, values, threads):
    def plan_with(line):
        log = compiled(HUNGRY % (line, values), "-arch=sm_86", "-cubin")[1]
        return occplan.json(f"--gpu rtx-3090 --threads {threads} --from", log)

    before = plan_with("")
    gain = before["gains"][0]
    assert (before["spills"], list(gain["changes"])) == (0, ["regs"]) and "spill" in gain["risk"]
    after = plan_with(gain["line"])
    assert after["blocks_per_sm"] == gain["blocks_per_sm"] and after["spills"] > 0
    assert not any("regs" in changes for changes in changed(after)) and "spills" in codes(after)


def test_no_report_advises_fewer_registers_to_a_kernel_that_spills(occplan):
    for spills, advised in [(0, True), (3316, False)]:
        log = occplan.write("build.log", ptxas_log(("gemm", 128, spills)))
        text = occplan.text("--gpu a100 --threads 128 --from", log)
        assert ("to 96 registers" in text) == advised and "spill" in text
        for words in ("inspect", "explain --observed-blocks-per-sm 4 --from"):
            assert "96" not in occplan.text(words, log, "--gpu=a100", "--threads=128"), words
        refused = occplan.text("--gpu a100 --threads 1024 --from", log, status=1)
        assert ("__launch_bounds__" in refused) == advised


def test_more_blocks_with_no_more_warps_are_not_offered(occplan):
    assert changed(occplan.json("--gpu rtx-3090 --threads 128 --regs 168")) == [{"regs": 128}]
    assert changed(occplan.json("--gpu h100 --threads 256 --regs 32")) == []
    assert changed(occplan.json("--gpu rtx-3090 --threads 1024 --regs 32")) == [{"threads": 768}]


def test_a_larger_block_when_block_slots_are_the_limit(occplan):
    profile = DATA / "profiles/synthetic_block_slots.txt"
    plan = occplan.json("--from", profile)
    assert (changed(plan), plan["gains"][0]["occupancy"]) == ([{"threads": 96}], 1)
    assert "256 threads" in occplan.text("inspect", profile)
    assert changed(occplan.json("--launch-bounds 64 --from", profile)) == [{"threads": 64}]


def test_the_best_block_size_counts_what_clusters_leave_empty(occplan):
    launch = "--gpu rtx-5060 --regs 91 --cluster 8"
    best = occplan.json(launch)
    assert best["threads"] * best["concurrent_blocks"] == 19200


@pytest.mark.parametrize("words", ["plan", "explain --observed-blocks 7"])
def test_a_report_names_the_kernel_of_from(occplan, words):
    log = occplan.write("build.log", ptxas_log(("_Z4gemmPf", 32), ("_Z4scanPi", 32)))
    text = occplan.text(f"{words} --gpu a100 --threads 128 --kernel gem --from", log)
    assert "The kernel is gemm(float*)" in text
