"""The search, on recorded times and on made-up ones."""

import itertools
import json
import math
import random
import statistics

import occplan
import pytest
from searched import five_kernels, held_out_matmuls, recorded_spaces, score

SPACES = five_kernels()
GATED = SPACES["gated", "4096x4096x4096"]


def grid_of(**choices):
    return [dict(zip(choices, v, strict=True)) for v in itertools.product(*choices.values())]


def timing(time):
    return lambda batch: [time(config) for config in batch]


@pytest.mark.parametrize(
    "spaces",
    [SPACES.values(), recorded_spaces("other_spaces").values(), list(held_out_matmuls())],
    ids=["own", "others", "matmuls"],
)
def test_a_fifth_of_the_configs_is_enough(spaces):
    mean, fifth_percentile, timed = score(spaces, 6)
    assert mean >= 0.985 and fifth_percentile >= 0.94 and timed <= 20


def test_kernels_that_it_was_not_developed_on():
    mean, _, timed = score(recorded_spaces("held_out_spaces").values(), 20)
    assert mean >= 0.985 and timed <= 20


def test_noise_costs_less_than_its_own_size():
    assert score(SPACES.values(), 4, noise=0.05)[0] > 0.95


def test_a_seed_repeats_and_another_differs():
    first, again, other = (GATED.search(seed=seed)[1].tried for seed in (1, 1, 2))
    assert first == again != other


def test_right_estimates_shorten_it_and_wrong_ones_do_not_mislead_it():
    misled = []
    for space in SPACES.values():
        times = [space.times.get(tuple(config.values())) for config in space.configs]
        speed, found = space.search(estimates=times)
        assert speed == 1 and len(found.tried) == 11
        backwards = [time and 1 / time for time in times]
        misled.append(score([space], 4, estimates=backwards))
    speeds, _, timed = map(statistics.mean, zip(*misled, strict=True))
    assert speeds > 0.98 and timed > 17
    backwards = [1 / GATED.times.get(tuple(config.values()), math.inf) for config in GATED.configs]
    assert score([GATED], 10, estimates=backwards)[2] >= 20


def test_its_own_estimates_hold_for_the_next_search():
    speed, first = GATED.search()
    again, second = GATED.search(estimates=first.estimates, seed=1)
    assert again >= speed and len(second.tried) < len(first.tried)


def test_settings_need_not_be_numbers_or_be_there():
    costs = {"rows": 3, None: 2, (1, 2): 1, "columns": 4}
    configs = grid_of(order=costs, size=[2**n for n in range(9)], shift=[-1, 0, 1])
    configs += [{"order": "rows", "size": 1, "shift": 0, "extra": [5]}]

    def time(c):
        return costs[c["order"]] + abs(math.log2(c["size"]) - 5) + abs(c["shift"])

    assert occplan.search(configs, timing(time)).best == {"order": (1, 2), "size": 32, "shift": 0}


def test_ten_thousand_configs():
    configs = grid_of(**dict.fromkeys("abcd", tuple(2**n for n in range(10))))

    def time(config):
        return 10 + sum((math.log2(value) - 3) ** 2 for value in config.values())

    found = occplan.search(configs, timing(time))
    assert len(found.tried) <= 120 and time(found.best) <= 11


@pytest.mark.parametrize("failure", [None, math.inf, math.nan])
def test_it_goes_on_until_one_runs(failure):
    configs = grid_of(size=range(1, 601))
    found = occplan.search(configs, timing(lambda c: 1 if c["size"] == 77 else failure))
    assert found.best == {"size": 77} and found.times.count(None) == len(found.tried) - 1
    nothing = occplan.search(configs, timing(lambda c: failure))
    assert not nothing and nothing.best is None and len(nothing.tried) == 600


def test_what_cannot_launch_is_not_asked_for():
    configs = grid_of(kib=[16, 64, 65], num_warps=[4, 33])
    found = occplan.search(configs, timing(lambda c: 1), "t4", smem=lambda c: 1024 * c["kib"])
    assert sorted(tuple(config.values()) for config in found.tried) == [(16, 4), (64, 4)]


@pytest.mark.parametrize("seed", range(40))
def test_any_search_keeps_its_promises(seed):
    pick = random.Random(seed)
    values = [0, 1, 2.5, -3, 1e-300, 10**400, True, "x", None]
    choices = {name: pick.sample(values, pick.randint(1, 5)) for name in "abcd"[: seed % 5]}
    configs, batches = grid_of(**choices), []
    budget = pick.choice([None, 1, 7, 1000])
    times = {id(c): pick.choice([None, 1, 1e-300, 1e300, pick.random() + 1]) for c in configs}

    def measure(batch):
        batches.append(batch)
        return [times[id(config)] for config in batch]

    found = occplan.search(configs, measure, budget=budget, seed=seed)
    asked = [id(config) for batch in batches for config in batch]
    assert asked == list(map(id, found.tried)) and len(set(asked)) == len(asked)
    assert found.times == [times[key] for key in asked]
    assert times.get(id(found.best)) == min(filter(None, found.times), default=None)
    assert all(time >= 0 for time in found.estimates)
    if budget or len(configs) <= 18:
        assert len(asked) == min(budget or 18, len(configs))


@pytest.mark.parametrize(
    ("configs", "times", "keywords", "message"),
    [
        ([], [], {}, "there are 0"),
        (itertools.repeat({}), [], {}, "from 1 to 100000"),
        ([3], [1], {}, r"configs\[0\]: expected a dict"),
        ([{}], [1, 2], {}, "expected a list of 1 times"),
        ([{}], None, {}, "expected a list of 1 times"),
        ([{}], [-1], {}, "its time is -1"),
        ([{}], ["1"], {}, "expected a number or None"),
        ([{}], [1], {"budget": 0}, "budget: expected"),
        ([{}], [1], {"seed": -1}, "seed: expected"),
        ([{}], [1], {"estimates": [1, 2]}, "one for each config"),
        ([{}], [1], {"estimates": [-1]}, "is not a time"),
        ([{}], [1], {"blocks": lambda config: "many"}, "many"),
        ([{}], [1], {"gpu": "h1000"}, "h1000"),
        ([dict.fromkeys(range(300), 1)], [1], {}, "300 settings"),
    ],
)
def test_bad_input(configs, times, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        occplan.search(configs, lambda batch: times, **keywords)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("objective", ["time", "rate"])
def test_as_kernel_tuners_strategy(tmp_path, objective):
    kernel_tuner = pytest.importorskip("kernel_tuner")
    from occplan.kernel_tuner import Strategy

    parameters = {name: sorted({c[name] for c in GATED.configs}) for name in GATED.configs[0]}
    cache = {}
    for config in GATED.configs:
        time = GATED.times.get(tuple(config.values()))
        result = {"time": time, "rate": 1 / time} if time else {"time": "RuntimeFailedConfig"}
        costs = dict.fromkeys(("compile_time", "verification_time", "benchmark_time"), 0)
        cache[",".join(map(str, config.values()))] = config | result | costs
    head = {"device_name": "", "kernel_name": "k", "problem_size": 1, "objective": "time"}
    head |= {"tune_params_keys": list(parameters), "tune_params": parameters}
    (tmp_path / "times.json").write_text(json.dumps(head | {"cache": cache}))
    results, summary = kernel_tuner.tune_kernel(
        *("k", "__global__ void k() {}", 1, [], parameters),
        strategy=Strategy(),
        objective=objective,
        objective_higher_is_better=objective == "rate",
        cache=str(tmp_path / "times.json"),
        simulation_mode=True,
        quiet=True,
    )
    assert len(results) < 30
    in_order = sorted(GATED.configs, key=lambda config: repr(tuple(config.values())))
    direct = GATED._replace(configs=in_order).search(gpu=None, blocks=None, threads=1)[1]
    assert [{name: each[name] for name in parameters} for each in results] == direct.tried
    assert summary["best_config"]["time"] == min(filter(None, direct.times))
