import json
import random

import pytest

from support import DATA, codes, synthetic_trace

TITAN = "explain --gpu titan-rtx --threads 256 --smem 61440"


def test_the_titan_rtx_report(occplan):
    result = occplan.json(f"{TITAN} --observed-blocks 36")
    assert (result["concurrent_blocks"], result["limits_explain_it"]) == (72, False)
    assert codes(result)[:2] == ["tpc_contention", "fewer_sms"]
    first = result["findings"][0]
    assert (
        first["confidence"] == "likely"
        and "TPC count" in first["evidence"]
        and "occplan sweep" in first["experiment"]
    )
    assert [finding["code"] for finding in result["ruled_out"]] == ["registers"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{TITAN} --observed-blocks 72", "as_expected"),
        ("explain --gpu h100 --threads 256 --smem 200K --observed-blocks 66", "fewer_sms"),
        ("explain --gpu a100 --threads 256 --observed-blocks-per-sm 4", "registers"),
        (
            "explain --gpu rtx5070ti --threads 25 --regs 79 --observed-blocks-per-sm 1",
            "barriers",
        ),
        ("explain --gpu h100 --threads 256 --regs 32 --observed-blocks-per-sm 20", "early_exit"),
        (
            "explain --gpu h100 --threads 256 --smem 200K --cluster 8 --observed-blocks 120",
            "cluster_groups",
        ),
        (f"{TITAN} --regs 32 --observed-blocks 1000000", "unexplained"),
    ],
)
def test_counts(occplan, words, cause):
    assert codes(occplan.json(words))[0] == cause


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("step", "cause"), [(36, "tpc_contention"), (72, "as_expected")])
def test_steps_are_found_despite_noise(occplan, seed, step, cause):
    noise = random.Random(seed)
    times = "".join(
        f"{n},{-(-n // step) * noise.gauss(1, 0.04) * (3 if n == 20 else 1):.3f}\n"
        for n in range(1, 145)
    )
    result = occplan.json(
        f"{TITAN} --timings", occplan.write("synthetic.csv", "blocks,time\n" + times)
    )
    assert (result["observed_blocks"], codes(result)[0]) == (step, cause)


@pytest.mark.parametrize("seed", range(10))
def test_a_time_in_proportion_has_no_step(occplan, seed):
    noise = random.Random(seed)
    times = "".join(f"{n},{n * noise.gauss(1, 0.02):.3f}\n" for n in range(1, 145))
    result = occplan.json(
        f"{TITAN} --timings", occplan.write("synthetic.csv", "blocks,time\n" + times)
    )
    assert (result["observed_blocks"], codes(result)) == (None, ["gpu_contention"])


def test_a_step_between_sparse_counts_is_an_assumption(occplan):
    times = "".join(f"{2**i},{-(-(2**i) // 72)}\n" for i in range(10))
    result = occplan.json(
        f"{TITAN} --timings", occplan.write("synthetic.csv", "blocks,time\n" + times)
    )
    assert (
        "72 is an assumption" in result["verdict"]
        and result["findings"][0]["confidence"] == "likely"
    )


def test_counts_and_the_grid(occplan):
    assert codes(occplan.json(f"{TITAN} --grid 10 --observed-blocks 72")) == ["unexplained"]
    assert "wave_tail" in codes(occplan.json(f"{TITAN} --grid 73 --observed-blocks 72"))


def test_recorded_timings(occplan):
    result = occplan.json(
        "explain --gpu h100 --threads 256 --smem 200K --timings", DATA / "traces/sweep_matmul.csv"
    )
    assert (result["observed_blocks"], codes(result)[0]) == (132, "as_expected")


EVEN_THEN_ODD = [*range(0, 72, 2), *range(1, 72, 2)]


@pytest.mark.parametrize("tick", [32, 1024])
def test_synthetic_tpc_contention(occplan, tick):
    used = EVEN_THEN_ODD[:54]
    blocks = [[sm, 0, (200 if sm ^ 1 in used else 100) * 1000 // tick * tick] for sm in used]
    path = occplan.write("t.json", synthetic_trace(blocks))
    assert codes(occplan.json("explain --trace", path))[0] == "tpc_contention"
    assert "synthetic" in occplan.text("explain --trace", path)


def test_synthetic_queueing_is_not_contention(occplan):
    blocks = [[sm, wave * 100000, (wave + 1) * 100000] for wave in range(2) for sm in range(36)]
    result = occplan.json("explain --trace", occplan.write("t.json", synthetic_trace(blocks)))
    assert codes(result)[0] == "fewer_sms" and "tpc_contention" not in codes(result)


def test_synthetic_other_kernel_on_half_the_sms(occplan):
    blocks = [
        [sm, t, t + 100000] for t in range(0, 400000, 100000) for sm in [*range(72), *range(36)]
    ]
    path = occplan.write("t.json", synthetic_trace(blocks))
    assert codes(occplan.json("explain --smem 32K --trace", path))[0] == "other_kernel"


def test_a_probe_that_disagrees_exits_1(occplan):
    blocks = [[sm, wave * 100000, (wave + 1) * 100000] for wave in range(2) for sm in range(36)]
    result = occplan.json(
        "probe --trace", occplan.write("t.json", synthetic_trace(blocks)), status=1
    )
    assert (result["agrees"], result["measured"]["concurrent_blocks"]) == (False, 36)


WHOLE = synthetic_trace([[0, 0, 10], [1, 0, 10]])


@pytest.mark.parametrize(
    ("flag", "content", "said"),
    [
        ("--trace", "", "empty"),
        ("--trace", WHOLE[:-9], "line"),
        ("--trace", WHOLE.replace("[1, 0, 10]", "[1, 20, 10]"), "blocks[1]"),
        ("--trace", WHOLE.replace(", [1, 0, 10]", ""), "blocks"),
        ("--trace", json.dumps({**json.loads(WHOLE), "version": 2}), "version"),
        ("--timings", "", "empty"),
        ("--timings", "blocks,time\n1,2\n1,3\n", "at least 2"),
        ("--trace", json.dumps({**json.loads(WHOLE), "debug_build": 1}), "debug_build"),
        ("--timings", "blocks,time\n1,2\n2,fast\n", "line 3"),
        ("--timings", "blocks,time\n1,2\n2\n", "line 3"),
    ],
)
def test_broken_input_names_the_place(occplan, flag, content, said):
    message = occplan.error(f"{TITAN} {flag}", occplan.write("broken", content))
    assert "broken" in message and said in message


def test_the_titan_rtx_answer_leaves_room_for_spills(occplan):
    result = occplan.json(f"{TITAN} --observed-blocks 36")
    assert result["verdict"].startswith("Registers do not keep the missing blocks off")
    assert "A TPC is a pair of SMs" in result["findings"][0]["message"]
    assert "grep spill" in result["findings"][codes(result).index("local_memory")]["experiment"]
    assert (
        codes(occplan.json(f"{TITAN} --observed-blocks 36 --local-bytes 800"))[0] == "local_memory"
    )
    assert "local_memory" not in codes(
        occplan.json(f"{TITAN} --observed-blocks 36 --local-bytes 0")
    )


H100 = "explain --gpu h100 --threads 256 --smem 200K"


@pytest.mark.parametrize(
    ("words", "rows", "cause"),
    [
        (TITAN, "36,1.0\n37,2.1", "tpc_contention"),
        (TITAN, "32,1.0\n64,2.0", "tpc_contention"),
        (TITAN, "32,1.0\n64,2.0\n128,4.0", "tpc_contention"),
        (TITAN, "72,1.0\n73,2.0", "as_expected"),
        (TITAN, "30,1.0\n70,1.02", "as_expected"),
        (H100, "10000,1\n20000,2", "as_expected"),
        (H100, "16,8\n32,4\n64,2\n128,1\n256,1", "unexplained"),
        (H100, "16,3\n32,1\n64,1\n128,1\n256,2", "as_expected"),
        (
            "explain --gpu h100 --threads 256",
            "32,3.3\n64,3.6\n128,4.2\n256,5.5\n512,8\n1024,13\n2048,23\n4096,44",
            "sm_contention",
        ),
        (H100, "64,1.0\n65,2.0", "fewer_sms"),
        (H100, "33,1.89\n66,3.30", "gpu_contention"),
        (H100, "100,1.0\n200,9.0", "gpu_contention"),
        (f"{H100} --local-bytes 2048", "33,1.89\n66,3.30", "local_memory"),
        (f"{H100} --local-bytes 2048", "1,1.55\n33,1.89\n66,3.30\n132,4.31", "local_memory"),
        (f"{H100} --working-set 1M", "20,1.0\n60,2.3", "l2_capacity"),
        (f"{H100} --working-set 8K", "20,1.0\n60,2.3", "gpu_contention"),
        (f"{H100} --grid 4 --streams 24", "32,1.0\n36,2.0", "hardware_queues"),
    ],
)
def test_a_few_timings_are_enough(occplan, words, rows, cause):
    path = occplan.write("synthetic.csv", f"blocks,time\n{rows}\n")
    assert codes(occplan.json(f"{words} --timings", path))[0] == cause


@pytest.mark.parametrize(
    ("seen", "cause"),
    [(32, "hardware_queues"), (4, "unexplained"), (96, "as_expected"), (100, "unexplained")],
)
def test_streams(occplan, seen, cause):
    result = occplan.json(f"{H100} --grid 4 --streams 24 --observed-blocks {seen}")
    assert codes(result)[0] == cause
    assert seen != 32 or "CUDA_DEVICE_MAX_CONNECTIONS" in result["findings"][0]["experiment"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--streams 4 --observed-blocks 8", "grid of one kernel"),
        ("--streams 4 --grid 4 --observed-blocks-per-sm 1", "whole GPU"),
        ("--local-bytes much --observed-blocks 8", "--local-bytes"),
        ("--achieved-occupancy 21", "50%"),
        ("--achieved-occupancy 0", "above 0"),
        ("--achieved-occupancy 0.1 --observed-blocks 8", "exactly one"),
    ],
)
def test_observations_that_make_no_sense(occplan, flags, said):
    assert said in occplan.error(f"{H100} {flags}")


def test_a_file_that_the_gpu_cannot_load(occplan):
    words = "explain --threads 64 --observed-blocks 4 --from"
    cubin = DATA / "binaries/small.cubin"
    assert codes(occplan.json(words, cubin, "--gpu=t4", status=1))[0] == "no_image"
    assert "no_image" not in codes(occplan.json(words, cubin, "--gpu=h100"))


def test_the_size_of_a_step_is_said_to_be_that_of_the_medians(occplan):
    occplan.write("step.csv", "blocks,time\n34,1\n35,1\n36,1\n37,1.9\n38,2.1\n39,2.1\n")
    verdict = occplan.json(f"{TITAN} --timings step.csv")["verdict"]
    assert "Between 36 and 37 blocks" in verdict and "median after the step is 2.1 times" in verdict
