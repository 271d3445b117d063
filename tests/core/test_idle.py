"""The account of the slot time, on recordings from the GPU and on synthetic traces."""

import csv
import gzip
import json
import random
import shutil

import pytest
import staged

from support import DATA, codes, synthetic_trace

TRACES = DATA / "traces"
PROFILES = DATA / "profiles"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for archive in TRACES.glob("*.tar.xz"):
        shutil.unpack_archive(archive, folder / archive.name.split(".")[0])
    return folder


def shares(result):
    return {part["code"]: part["share"] for part in result["idle"]}


@pytest.mark.parametrize("name", staged.ANOMALIES)
def test_each_staged_cause_comes_first(occplan, recorded, name):
    result = staged.explain_anomaly(occplan, recorded / "anomalies", name)
    assert codes(result)[0] == staged.ANOMALIES[name]
    assert result["verdict"].startswith("No problem was found") == (
        codes(result) == ["as_expected"]
    )
    blocks = json.loads((recorded / f"anomalies/{name}.json").read_text())["blocks"]
    slot_time = result["sms"] * result["blocks_per_sm"] * max(end for *_, end in blocks)
    used = sum(end - start for _, start, end in blocks)
    assert result["slot_use"] == pytest.approx(used / slot_time)


@pytest.mark.parametrize(
    "name", ["healthy", "green_context", "clusters_of_4", "carveout", "barriers", "tail"]
)
def test_traces_of_the_released_tracer(occplan, name):
    assert codes(staged.explain_anomaly(occplan, TRACES, name))[0] == staged.ANOMALIES[name]


def test_staged_timings(occplan, recorded):
    staged.check_timings(occplan, recorded / "anomalies")


def test_achieved_occupancy_is_nsight_computes(occplan, recorded):
    staged.check_achieved_occupancy(occplan, recorded / "everyday")


def test_library_kernels_raise_no_alarm(occplan, recorded):
    staged.check_no_false_alarm(occplan, recorded / "library")


def test_measured_queues(occplan, recorded):
    staged.check_queues(occplan, recorded / "queues")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("anomalies/growing", ["grows with blockIdx.x", "395 with", "reverse the index"]),
        ("anomalies/shrinking_in_y", ["falls with blockIdx.y", ", 0) with"]),
        ("anomalies/stragglers", ["3 of 1056", "77 with", "478 with", "879 with", "no trend"]),
        ("anomalies/scattered", ["no trend"]),
        ("everyday/mandelbrot", ["depends on blockIdx."]),
    ],
)
def test_uneven_blocks_are_named(occplan, recorded, name, said):
    first = staged.explain(occplan, recorded / f"{name}.json")["findings"][0]
    assert (first["code"], first["confidence"]) == ("uneven_blocks", "measured")
    assert all(words in first["evidence"] + first["fix"] for words in said), first


def test_equal_blocks_that_take_turns_are_not_called_uneven(occplan, recorded):
    for name in ("n_body", "arithmetic", "arithmetic_one_wave", "arithmetic_much_smem"):
        assert codes(staged.explain(occplan, recorded / f"everyday/{name}.json")) == ["as_expected"]
    assert codes(staged.explain(occplan, TRACES / "busy_sms.json")) == ["as_expected"]
    # In one wave, and without any waiting, the trace cannot tell.
    first = staged.explain(occplan, recorded / "everyday/n_body_one_wave.json")["findings"][0]
    assert first["confidence"] == "possible" and "oldest first" in first["evidence"]


def test_a_block_alone_is_compared_with_itself(occplan, recorded):
    """Block 0 is the shortest here, and no slower among the others."""
    path = recorded / "anomalies/growing.json"
    trace = json.loads(path.read_text())
    solo = {**trace, "launch": {**trace["launch"], "grid": 1}, "blocks": trace["blocks"][:1]}
    result = staged.explain(occplan, path, "--solo-trace", occplan.write("solo", json.dumps(solo)))
    assert codes(result) == ["uneven_blocks"]


def test_warps_that_end_early(occplan, recorded):
    content = gzip.decompress((TRACES / "layer_norm.json.gz").read_bytes())
    result = staged.explain(occplan, occplan.write("layer_norm.json", content))
    assert codes(result) == ["as_expected"] and "83%" in result["verdict"]
    assert "Up to 19 blocks" in result["ruled_out"][-1]["message"]
    assert "early_exit" in codes(
        staged.explain(occplan, recorded / "everyday/one_warp_finishes.json")
    )


def test_local_memory_in_traces(occplan):
    def causes(*more):
        result = staged.explain(occplan, TRACES / "local_array.json", *more)
        return [(finding["code"], finding["confidence"]) for finding in result["findings"]]

    solo = ["--solo-trace", TRACES / "local_array_solo.json"]
    assert causes(*solo) == causes(*solo, "--local-bytes=0") == [("gpu_contention", "measured")]
    assert causes(*solo, "--local-bytes=2K")[0] == ("local_memory", "likely")
    assert causes("--local-bytes=2K") == [("local_memory", "possible")]
    assert causes("--local-bytes=32") == [("as_expected", "measured")]
    assert causes(*solo, "--working-set=64K") == [("gpu_contention", "measured")]
    assert codes(staged.explain(occplan, TRACES / "sweep_write.json")) == ["gpu_contention"]


def explain_synthetic(occplan, blocks, *flags):
    return staged.explain(occplan, occplan.write("t.json", synthetic_trace(blocks)), *flags)


def test_synthetic_shares_are_exact(occplan):
    """60 of 72 SMs, with two full waves and one of 15."""
    blocks = [[i % 60, i // 60 * 100000, (i // 60 + 1) * 100000] for i in range(135)]
    result = explain_synthetic(occplan, blocks)
    # With all 72 there would be two waves, with 9 slots empty in the second.
    assert shares(result) == pytest.approx({"fewer_sms": 72 / 216, "wave_tail": 9 / 216})
    assert result["achieved_occupancy"] == pytest.approx(0.25)


def test_synthetic_pause_is_not_passed_over(occplan):
    starts = [0, 100000, 900000]
    result = explain_synthetic(occplan, [[sm, t, t + 100000] for t in starts for sm in range(72)])
    assert codes(result) == ["other_kernel"] and shares(result) == pytest.approx(
        {"other_kernel": 0.7}
    )


def test_synthetic_time_slice_of_another_process(occplan):
    edges = [100000 * wave + (2000000 if wave > 4 else 0) for wave in range(11)]
    blocks = [[sm, *edges[wave : wave + 2]] for wave in range(10) for sm in range(72)]
    result = explain_synthetic(occplan, blocks)
    assert (codes(result), result["limits_explain_it"]) == (["other_kernel"], False)


def test_synthetic_patterns_of_uneven_blocks(occplan):
    def evidence(blocks):
        return explain_synthetic(occplan, blocks, "--smem=0")["findings"][0]["evidence"]

    every_fifth = [[i % 72, 0, 300000 if i % 5 == 3 else 100000] for i in range(288)]
    assert "index % 5 is 3" in evidence(every_fifth)
    one_sm = [[i % 72, 0, 300000 if i % 72 == 7 else 100000] for i in range(288)]
    assert "SM 7 is the slowest" in evidence(one_sm)


def test_synthetic_rest_is_admitted(occplan):
    lanes = [[0, 100, 200, 300, 400, 500], [50, 250, 450]]
    starts = sorted((1000 * t, sm) for lane in lanes for t in lane for sm in range(72))
    blocks = [[sm, t, t + 100000 - sm] for t, sm in starts]
    result = explain_synthetic(occplan, blocks, "--smem=32K")
    assert codes(result)[0] == "unexplained" and shares(result)["unexplained"] > 0.1


@pytest.mark.parametrize("seed", range(40))
def test_any_synthetic_trace_adds_up(occplan, seed):
    choose = random.Random(seed)
    count, sms = choose.choice([1, 7, 72, 200, 900]), choose.choice([1, 30, 72])
    longest, spread = choose.choice([1, 3000, 10**6]), choose.choice([1, 10**4, 10**7])
    starts = sorted(choose.randrange(spread) for _ in range(count))
    blocks = [[choose.randrange(sms), t, t + choose.randint(1, longest)] for t in starts]
    result = explain_synthetic(occplan, blocks, f"--smem={choose.choice([0, 30000, 61440])}")
    assert all(part["share"] > 0 for part in result["idle"])
    assert len(shares(result)) == len(result["idle"])
    if "as_expected" in codes(result):
        assert result["slot_use"] + shares(result).get("sm_contention", 0) >= 0.8


def test_a_run_within_one_tick_has_no_account(occplan):
    result = occplan.json("explain --trace", occplan.write("t", synthetic_trace([[0, 5, 5]])))
    assert (codes(result), result["idle"], result["achieved_occupancy"]) == (
        ["coarse_timer"],
        None,
        None,
    )


def test_the_split_is_drawn(occplan):
    path = TRACES / "growing_blocks.json"
    assert "idle: uneven blocks    49%  [##########.........." in occplan.text(
        "explain --trace", path
    )
    assert "idle: uneven blocks, 49%</text>" in occplan.text("explain --format html --trace", path)


def flat(text):
    return " ".join(text.split())


def test_a_profile_with_a_small_grid(occplan):
    path = PROFILES / "synthetic_small_grid.txt"
    text = flat(occplan.text("inspect", path))
    assert "12 blocks leave 56 of 68 SMs idle" in text and "full" not in text
    assert shares(occplan.json("explain --from", path))["small_grid"] == pytest.approx(
        0.985, abs=0.001
    )
    lines = [line for line in path.read_text().splitlines(True) if "# SMs" not in line]
    assert "0.01 of a wave" in flat(occplan.text("inspect", occplan.write("p", "".join(lines))))


def test_a_profile_whose_grid_explains_nothing(occplan):
    path = PROFILES / "synthetic_achieved_gap.txt"
    text = flat(occplan.text("inspect", path))
    assert "21% of a theoretical 100%" in text and "neither the grid nor the last wave" in text
    kernel = occplan.json("inspect", path)["kernels"][0]
    assert (kernel["achieved_occupancy"], kernel["causes"][0]["code"]) == (0.214, "unexplained")
    typed = "explain --gpu t4 --threads 512 --regs 28 --smem 8K --grid 60000 --achieved-occupancy"
    assert shares(occplan.json(typed, "21.4%")) == pytest.approx(shares(kernel))


def test_a_profile_holds_only_for_its_own_launch(occplan):
    path = PROFILES / "synthetic_achieved_gap.txt"
    assert "chieved" not in occplan.text("inspect --gpu h100", path)
    for flags in ("--gpu h100", "--threads 128", "--grid 10"):
        assert "another GPU or launch" in occplan.error(f"explain {flags} --from", path)
    result = occplan.json("explain --gpu t4 --threads 256 --smem 60K --achieved-occupancy 0.9")
    assert result["verdict"].startswith("The figures contradict")


def test_profiles_agree_with_traces(occplan, recorded):
    folder = recorded / "everyday"
    with (folder / "achieved.csv").open() as file:
        names = [row["case"] for row in csv.DictReader(file)]
    warm = occplan.json("inspect", folder / "profile.txt")["kernels"][1::2]
    profiled = dict(zip(names, warm, strict=True))
    for name in ("row_sums_few", "row_sums_one_warp", "row_sums_much_smem", "saxpy", "copy"):
        traced = staged.explain(occplan, folder / f"{name}.json")
        assert profiled[name]["causes"][0]["code"] == codes(traced)[0], name
    for name, kernel in profiled.items():
        assert kernel["slot_use"] + sum(shares(kernel).values()) == pytest.approx(1), name


@pytest.mark.parametrize("name", ["ncu_details.txt", "ncu_details.csv", "ncu_raw.csv"])
def test_each_form_of_a_profile_has_the_achieved_occupancy(occplan, name):
    result = occplan.json("explain --from", PROFILES / name)
    assert result["achieved_occupancy"] == pytest.approx(0.36, abs=0.01)
    assert codes(result)[0] == "wave_tail"
