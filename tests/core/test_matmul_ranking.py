import json
import re
import statistics

import occplan as package
import pytest
from compare_pickers import first_and_five, from_occplan
from recorded_times import (
    FIELDS,
    FITTING_FILES,
    PROBLEMS,
    by_kind,
    config_of,
    fixed_list,
    mean_speed,
    offered_configs,
    read_recordings,
)

from support import DATA, ROOT, codes

FITTED = by_kind(read_recordings(*FITTING_FILES))


def scores(recordings):
    offered = offered_configs(recordings[0].kind)
    return first_and_five(recordings, [from_occplan(r, offered) for r in recordings])


def median_error(recordings):
    errors = []
    for recording in recordings:
        limit = 2 * min(recording.times.values())
        fast = [dict(zip(FIELDS, c, strict=True)) for c, t in recording.times.items() if t < limit]
        ranking = package.rank(shape=recording.shape, configs=fast, **PROBLEMS[recording.kind])
        errors += [abs(c.microseconds / recording.times[config_of(c)] - 1) for c in ranking.configs]
    return statistics.median(errors)


@pytest.mark.parametrize("kind", PROBLEMS)
def test_ranking_on_the_fitting_shapes(kind):
    first, five = scores(FITTED[kind])
    error = median_error(FITTED[kind])
    print(kind, first, five, error)
    assert first >= 0.95 and five >= 0.99
    assert error <= (0.2 if kind == "cutlass_2080_ti" else 0.1)


@pytest.mark.parametrize("name", ["held_out", "other_kernel"])
def test_ranking_on_shapes_that_were_not_fitted(name):
    recordings = read_recordings(DATA / f"triton/h100_times_{name}.csv.gz")
    first, five = scores(recordings)
    error = median_error(recordings)
    print(name, first, five, error)
    assert first >= 0.97 and five >= 0.985 and error <= 0.1
    assert five > mean_speed(recordings, [fixed_list(FITTED["fp16_rowmajor"])] * len(recordings))


def test_ranking_of_each_kind_on_shapes_that_were_not_fitted():
    kinds = by_kind(read_recordings(DATA / "triton/h100_kinds_held_out.csv.gz"))
    firsts = []
    for kind, recordings in kinds.items():
        assert not {r.shape for r in recordings} & {r.shape for r in FITTED[kind]}
        first, five = scores(recordings)
        assert first >= 0.92 and five >= 0.985 and median_error(recordings) <= 0.1, kind
        firsts.append(first)
    assert len(firsts) == 5 and statistics.geometric_mean(firsts) >= 0.96


def test_the_first_five_differ_and_the_rest_follow_by_time():
    varied = plain = 0
    for recording in FITTED["fp16_rowmajor"]:
        ranked = package.rank("h100", shape=recording.shape).configs
        assert sorted(config.index for config in ranked) == list(range(480))
        launchable = [config for config in ranked if config.launchable]
        assert launchable == ranked[: len(launchable)]
        times = [config.microseconds for config in launchable]
        assert times[0] == pytest.approx(min(times), rel=1e-6)
        assert times[5:] == pytest.approx(sorted(times[5:]), rel=1e-6)
        by_time = sorted(launchable, key=lambda config: config.microseconds)
        varied += len({config_of(config)[:3] for config in ranked[:5]})
        plain += len({config_of(config)[:3] for config in by_time[:5]})
    assert varied > 1.15 * plain


@pytest.mark.parametrize("count", range(1, 5))
def test_a_config_that_cannot_launch_never_joins_the_first_five(count):
    twins = [{"tile": (128, 128, 64), "stages": 2 + i} for i in range(count)]
    configs = [{"tile": (256, 256, 128), "stages": 5}, *twins]
    assert package.rank("h100", shape=(512, 512, 512), configs=configs).configs[-1].index == 0


@pytest.mark.parametrize(("dtype", "least"), [("fp8", 64), ("bf16", 32), ("tf32", 16)])
def test_the_usual_k_tiles_follow_the_type(dtype, least):
    configs = package.rank("h100", shape=(512, 512, 512), dtype=dtype).configs
    assert {config.block_k for config in configs} == {least, 2 * least, 4 * least}


@pytest.mark.parametrize(
    ("flags", "measured"),
    [
        ("", True),
        ("--dtype bf16 --cache cold", True),
        ("--layout rc", True),
        ("--dtype bf16 --layout rc --loads tma --persistent --cache cold", True),
        ("--dtype fp8 --layout rc --out-dtype bf16 --cache cold", True),
        ("--dtype int8 --layout rc", True),
        ("--dtype tf32 --cache cold", True),
        ("--gpu a100", False),
        ("--gpu h200", False),
        ("--sms 66", False),
        ("--style cutlass2", False),
        ("--layout cr", False),
        ("--layout cc", False),
        ("--unaligned", False),
        ("--accumulate fp16", False),
        ("--out-dtype fp32", False),
        ("--layout rc --b-dtype int8", False),
        ("--layout rc --loads tma", False),
        ("--layout rc --persistent", False),
        ("--loads tma --persistent", False),
        ("--dtype fp8 --layout rc --loads tma --persistent", False),
        ("--dtype fp8", False),
        ("--dtype int8", False),
        ("--dtype tf32 --layout rc", False),
        ("--dtype fp32", False),
        ("--split-k 2", False),
        ("--cluster 1x2", False),
    ],
)
def test_the_caveat_is_absent_for_exactly_what_was_measured(occplan, flags, measured):
    gpu = "" if "--gpu" in flags else "--gpu h100"
    ranking = occplan.json(f"matmul {gpu} --shape 512x512x512 --top 1 {flags}")
    assert (ranking["caveat"] is None) == measured
    assert codes(ranking) == ([] if measured else ["unmeasured"])


@pytest.mark.parametrize("flags", ["", "--split-k 2", "--cluster 2x1"])
def test_one_config_has_the_caveat_too(occplan, flags):
    one = occplan.json(f"matmul --gpu h100 --shape 512x512x512 --tile 64x64x32 {flags}")
    assert ("unmeasured" in codes(one)) == bool(flags)


def test_the_constants_are_in_the_order_that_the_fit_assumes():
    header = (ROOT / "src/matmul/timing.h").read_text()
    members = re.search(r"typedef struct \{(.*?)\} matmul_constants", header, re.DOTALL)[1]
    constants = json.loads((ROOT / "data/matmul_model.json").read_text())["constants"]
    assert re.findall(r"(\w+)[,;]", members) == list(constants)
