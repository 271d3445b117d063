"""`occplan compare`, and what a baseline makes of times."""

import gzip
import json
import random

import occplan as package
import pytest
from timelines import A100, Program, repeated

from support import DATA, codes

RECORDINGS = DATA / "recordings"
BEFORE, AFTER = (RECORDINGS / f"torch_{name}.json.gz" for name in ("before", "after"))


def compare(occplan, old, new, flags="", status=0):
    texts = [each.as_torch() if isinstance(each, Program) else each for each in (old, new)]
    paths = [occplan.write(name, text) for name, text in zip(("old", "new"), texts, strict=True)]
    return occplan.json(f"compare {flags}", *paths, status=status)


def verdicts(result):
    return {change["name"]: change["verdict"] for change in result["changes"]}


def training(steps=20, seed=0, a=400, b_count=1, host=0, **figures):
    pick, p = random.Random(seed), Program()
    p.launch(700, "fill")
    for _ in range(steps):
        p.launch(a * pick.uniform(0.97, 1.03), "a", **figures)
        for name in ["b"] * b_count + ["c", "d"]:
            p.launch(100 * pick.uniform(0.9, 1.1), name)
        p.wait()
        p.work(host + pick.uniform(0, 60))
    return p


def test_an_operator_that_chose_another_kernel_is_one_change(occplan):
    result = occplan.json("compare --max-slowdown 10", BEFORE, AFTER, status=1)
    first, *rest = result["changes"]
    assert (first["name"], first["verdict"]) == ("aten::softmax", "slower")
    assert [change["verdict"] for change in rest] == ["same", "same"]
    assert (first["old"]["blocks"], first["new"]["blocks"]) == (4096, 4)
    assert "blocks per SM 2 → 1" in first["differences"]
    assert round(result["total"]["after"] / result["total"]["before"]) == 7
    assert occplan.json("compare --max-slowdown 0", AFTER, BEFORE)["total"]["verdict"] == "faster"
    assert "7.4 times as long" in occplan.text("compare --format markdown", BEFORE, AFTER)


def test_python_agrees_with_the_command(occplan):
    assert package.compare(BEFORE, AFTER) == occplan.json("compare", BEFORE, AFTER)
    assert package.compare(BEFORE, AFTER) and not package.compare(BEFORE, AFTER, max_slowdown=50)


@pytest.mark.parametrize("command", ["check --gpu h200", "inspect"])
def test_a_slower_timeline_fails_its_baseline(occplan, command):
    old, new = (occplan.write(f"{a}.json", training(a=a).as_torch()) for a in (400, 800))
    line = command.replace("h200", "a100")
    assert "slower" in occplan.json(line, new, "--baseline", old, status=1)["gate_failures"][0]
    assert occplan.json(line, old, "--baseline", new)["gate_failures"] == []
    assert occplan.json(line, new, "--kernel", "c", "--baseline", old)["gate_failures"] == []
    failures = occplan.json(command, AFTER, "--baseline", BEFORE, status=1)["gate_failures"]
    assert any("slower than the baseline" in each for each in failures)


def test_a_json_baseline_says_that_it_has_no_times(occplan):
    stored = occplan.write("old.json", occplan.text("inspect --json", BEFORE))
    notes = occplan.json("inspect", BEFORE, "--baseline", stored)["gate_notes"]
    assert "Times are not compared" in notes[0]["message"]


def test_the_steps_of_a_real_loop_raise_no_alarm(occplan):
    whole = json.loads(gzip.decompress((RECORDINGS / "torch_waits_for_host.json.gz").read_bytes()))
    spans = [event for event in whole["traceEvents"] if event["ph"] == "X"]
    starts = sorted(event["ts"] for event in spans if event["cat"] == "kernel")[37::37]
    cuts = [0, *(start - 5000 for start in starts), 1e20]

    def steps(first, last):
        events = [event for event in spans if cuts[first] <= event["ts"] < cuts[last]]
        return json.dumps(whole | {"traceEvents": events})

    for old, new in [((0, 3), (3, 6)), ((0, 2), (2, 6)), ((3, 6), (1, 3))]:
        result = compare(occplan, steps(*old), steps(*new), "--max-slowdown 2")
        assert set(verdicts(result).values()) == {"same"}
        assert result["length"] == pytest.approx((new[1] - new[0]) / (old[1] - old[0]))


@pytest.mark.parametrize(("seed", "steps"), [(1, 20), (2, 5), (3, 90)])
def test_another_length_is_no_change(occplan, seed, steps):
    result = compare(occplan, training(), training(steps, seed), "--max-slowdown 5")
    assert set(verdicts(result).values()) == {"same"} and result["length"] == steps / 20


def test_what_changed_stands_beside_the_time(occplan):
    result = compare(occplan, training(), training(60, 1, a=600, b_count=2, regs=64))
    a, b = result["changes"][:2]
    assert verdicts(result) == {"a": "slower", "b": "slower"} | dict.fromkeys(
        ["c", "d", "fill"], "same"
    )
    assert a["differences"] == ["registers 32 → 64", "blocks per SM 8 → 4"]
    assert b["differences"] == ["launches 20 → 40"]
    assert a["after"] == pytest.approx(20 * 600, rel=0.01)


def test_kernels_that_come_and_go(occplan):
    old = repeated(lambda p: (p.launch(50, "void t<1>(int)"), p.launch(20, "gone")))
    new = repeated(lambda p: (p.launch(50, "void t<2>(int)"), p.launch(30, "come")))
    result = compare(occplan, old, new)
    assert verdicts(result) == {"come": "added", "gone": "removed", "void t<1>(int)": "same"}
    assert (result["changes"][0]["before"], result["changes"][1]["after"]) == (None, None)


def test_a_start_up_is_left_out_only_before_a_steady_state(occplan):
    def one_pass(first):
        p = Program()
        p.launch(first, "first")
        p.work(90000)
        for index in range(12):
            p.launch(100, f"k{index}")
        return p

    assert verdicts(compare(occplan, one_pass(100), one_pass(900)))["first"] == "slower"
    tuned = []
    for trials in (3, 9):
        p = Program()
        for regs in range(40, 40 + trials):
            p.work(90000)
            p.launch(5000, regs=regs)
        p.work(90000)
        for _ in range(30):
            p.launch(100)
        tuned.append(p)
    assert verdicts(compare(occplan, *tuned, "--max-slowdown 1")) == {"k": "same"}


def test_the_gate_sees_a_slower_host(occplan):
    result = compare(occplan, training(), training(host=2000), "--max-slowdown 20%", status=1)
    assert (result["total"]["verdict"], result["elapsed"]["verdict"]) == ("same", "slower")


def test_the_gate_allows_its_percentage(occplan):
    assert compare(occplan, training(), training(a=520), "--max-slowdown 20")["passed"]
    assert not compare(occplan, training(), training(a=520), "--max-slowdown 10", 1)["passed"]


def test_waiting_for_other_gpus_hides_no_slower_kernel(occplan):
    old, new = (
        repeated(lambda p, us=us: (p.launch(us), p.launch(3000, "ncclDevKernel_AllReduce")))
        for us in (100, 200)
    )
    assert compare(occplan, old, new)["total"]["verdict"] == "slower"


def noisy(scale):
    pick = random.Random(5)
    return repeated(lambda p: p.launch(scale * pick.choice([10, 300])), 6)


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (noisy(1.3).as_torch(), "within the noise"),
        (noisy(1).as_torch(gpu=A100 | {"name": "NVIDIA A100 80GB PCIe"}), "different GPUs"),
        (repeated(lambda p: p.launch(1, "other")).as_torch(), "in common"),
        ((RECORDINGS / "refused.json").read_text(), "cannot be judged"),
    ],
    ids=["noise", "gpu", "strangers", "refused"],
)
def test_what_cannot_be_judged_does_not_pass(occplan, new, why):
    (failure,) = compare(occplan, noisy(1), new, "--max-slowdown 10", status=1)["gate_failures"]
    assert "cannot be judged" in failure and why in failure


def test_saved_runs(occplan):
    old = (RECORDINGS / "train.json").read_text()
    run = json.loads(old)
    slowed = max(run["launches"], key=lambda each: each["nanoseconds"])
    slowed["nanoseconds"] *= 2
    result = compare(occplan, old, json.dumps(run))
    assert [c["verdict"] for c in result["changes"] if c["verdict"] != "same"] == ["slower"]
    assert (result["elapsed"], codes(result)) == (None, ["partly_recorded"])


def test_two_real_runs_of_one_program(occplan):
    runs = [(RECORDINGS / f"train_timed_{number}.json").read_text() for number in (1, 2)]
    result = compare(occplan, *runs, "--max-slowdown 5")
    assert {change["verdict"] for change in result["changes"]} == {"same"}
    assert result["elapsed"]["verdict"] == "same"


def test_bad_input(occplan):
    assert "two runs" in occplan.error("compare", BEFORE)
    assert "no saved run" in occplan.error("compare", BEFORE, DATA / "logs/ptxas.log")
    for limit in ("-1", "soon", "nan"):
        assert "--max-slowdown" in occplan.error(f"compare --max-slowdown={limit}", BEFORE, AFTER)
