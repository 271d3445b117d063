"""The installed Python package, and its hooks against the real Triton and Kernel Tuner."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import occplan as package
import pytest

from support import DATA, rows


def test_keywords_and_attributes_are_the_commands(occplan):
    plan = package.plan(
        gpu="titan-rtx", threads=(16, 16), smem="60K", grid=np.int64(100), target_blocks=2
    )
    expected = occplan.json(
        "--gpu titan-rtx --threads 16x16 --smem 60K --grid 100 --target-blocks 2"
    )
    assert {key: getattr(plan, key) for key in expected} == expected
    assert plan.findings[0].code == "wave_tail"
    assert pickle.loads(pickle.dumps(plan)).blocks_per_sm == 1
    assert package.plan(arch=9.0, regs=40).concurrent_blocks is None


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"smem": -1}, "smem"),
        ({"smem": 2**64}, "smem"),
        ({"regs": 1.5}, "regs"),
        ({"thread": 1}, "threads"),
        ({"sms": 2**32 + 1}, "sms"),
        ({"target_blocks": -1}, "target_blocks"),
    ],
)
def test_bad_input(keywords, said):
    with pytest.raises(ValueError, match=said):
        package.plan("t4", **keywords)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint16, ">i4"])
def test_batch_equals_plans(dtype):
    threads, smem = np.random.default_rng(1).integers(1, [[1100], [60000]], (2, 300)).astype(dtype)
    for result in (
        package.batch("h100", threads=threads, smem=smem),
        package.batch("h100", threads=threads[::2], smem=smem[::2], regs=0),
    ):
        step = len(threads) // len(result.limiters)
        plans = [
            package.plan("h100", threads=t, smem=s)
            for t, s in zip(threads[::step], smem[::step], strict=True)
        ]
        assert result.blocks_per_sm.tolist() == [plan.blocks_per_sm for plan in plans]
        assert result.limiters.tolist() == [
            sum(1 << package.RESOURCES.index(name) for name in plan.limiters) for plan in plans
        ]


def test_batch_broadcasts_and_never_wraps():
    assert package.batch(
        "t4", threads=[[256], [512]], smem=[0, 2**32, -1]
    ).blocks_per_sm.tolist() == [[4, 0, 0], [2, 0, 0]]
    with pytest.raises(ValueError, match="broadcast"):
        package.batch("t4", threads=np.ones(3, np.int32), regs=np.ones(4, np.int32))
    with pytest.raises(ValueError, match="integers"):
        package.batch("t4", threads=[1.5])


def test_matmul_rank_and_inspect_are_the_commands(occplan):
    assert package.matmul("a100", tile=(128, 128, 64), warps=8) == occplan.json(
        "matmul --gpu a100 --tile 128x128x64 --warps 8"
    )
    assert package.rank("h100", shape=(512, 512, 512), top=3) == occplan.json(
        "matmul --gpu h100 --shape 512x512x512 --top 3"
    )
    kernels = package.inspect(DATA / "logs/ptxas.log", "h100", threads=128).kernels
    expected = occplan.json("inspect --gpu h100 --threads 128", DATA / "logs/ptxas.log")["kernels"]
    assert [kernel.plan for kernel in kernels] == [kernel["plan"] for kernel in expected]


def test_inspect_and_check_give_the_commands_whole_answer(occplan, tmp_path):
    log, gates = DATA / "logs/ptxas.log", {"threads": 256, "min_blocks": 5}
    assert package.inspect(log, sms=10) == occplan.json("inspect --sms 10", log)
    with pytest.warns(UserWarning, match="nothing was compiled for 8.0"):
        assert package.inspect(log, package.Gpu("a100")) == occplan.json("inspect --gpu a100", log)
    expected = occplan.json(
        "check --gpu t4,h100 --threads 256 --min-blocks 5 --baseline", log, log, status=1
    )
    for gpus in ("t4, h100", ["t4", package.Gpu("h100")]):
        assert package.check(log, gpus=gpus, baseline=log, **gates) == expected
    assert package.check(config=DATA / "stored/v1/occplan.ini").passed
    with pytest.raises(ValueError, match="did you mean max_spill"):
        package.check([log], max_spil=0)
    with pytest.raises(OSError, match="No such file"):
        package.check(tmp_path / "missing")


def test_a_gpu_file_is_told_as_the_command_tells_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sms in (72, 28):
        text = (DATA / "logs/device_query.txt").read_text().replace("(072)", f"({sms})")
        (tmp_path / "query").write_text(text)
        assert package.plan("query", threads=1024).concurrent_blocks == sms


def test_pairs_that_the_rule_was_not_derived_from():
    recorded = rows(DATA / "measured/h100_pairs_held_out.csv.gz")
    wrong = 0
    for row in recorded:
        launches = {
            side: {
                key[len(side) + 1 :]: value for key, value in row.items() if key.startswith(side)
            }
            for side in ("first", "second")
        }
        wrong += package.corun("h100", **launches).second_blocks_per_sm != int(row["measured"])
    assert len(recorded) >= 1000 and wrong <= len(recorded) / 100


@pytest.mark.parametrize(
    ("sm", "config"),
    [(80, (64, 128, 32, 4, 2)), (90, (128, 64, 64, 8, 7)), (100, (128, 128, 64, 4, 3))],
)
def test_a_real_triton_compile_and_its_cache(occplan, tmp_path, monkeypatch, sm, config):
    pytest.importorskip("triton")
    from triton_kernel import Config, compile_for

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    metadata = compile_for(sm, "fp16", Config(*config)).metadata
    ours = package.matmul(arch=f"sm_{sm}", **Config(*config)._asdict())
    assert (ours.smem, ours.tmem_columns) == (metadata.shared, metadata.tmem_size or 0)
    (kernel,) = occplan.json("inspect cache")["kernels"]
    assert (kernel["name"], kernel["smem"], kernel["static_smem"], kernel["barriers"]) == (
        "matmul",
        metadata.shared,
        0,
        1,
    )
    assert kernel["plan"]["threads"] == 32 * metadata.num_warps and kernel["regs"] > 32


@pytest.mark.parametrize("others", [[], ["tile < 100"]])
def test_kernel_tuner_restriction(others):
    searchspace = pytest.importorskip("kernel_tuner.searchspace")
    from occplan.kernel_tuner import restriction

    parameters = {"block_size_x": [32, 256, 1024], "tile": [1, 40, 70]}
    ours = restriction(parameters, "t4", smem=lambda p: 1024 * p["tile"], min_occupancy=0.5)
    space = searchspace.Searchspace(parameters, [ours, *others] if others else ours, 1024)
    assert sorted(space.list) == [(32, 1), (256, 1), (1024, 1), (1024, 40)]


EXPLAINED = [
    {"gpu": "titan-rtx", "threads": 256, "smem": "60K", "observed_blocks": 36},
    {"arch": 8.6, "threads": 128, "observed_blocks_per_sm": 3, "local_bytes": 0},
    {"gpu": "h100", "threads": 128, "grid": 4, "observed_blocks": 32, "streams": 24},
    {"gpu": "a100", "threads": 256, "grid": 20, "achieved_occupancy": 0.12, "working_set": "1M"},
    {"gpu": "h100", "threads": 256, "timings": DATA / "traces/sweep_matmul.csv"},
    {
        "trace": DATA / "traces/write_contention.json",
        "solo_trace": DATA / "traces/write_solo.json",
    },
    {"from_": DATA / "profiles/synthetic_small_grid.txt"},
    {
        "from_": DATA / "logs/ptxas.log",
        "kernel": "calling",
        "gpu": "h100",
        "threads": 64,
        "observed_blocks": 132,
    },
]


@pytest.mark.parametrize("keywords", EXPLAINED)
def test_explain_is_the_commands(occplan, keywords):
    flags = [f"--{key.strip('_').replace('_', '-')}={value}" for key, value in keywords.items()]
    assert package.explain(**keywords) == occplan.json("explain", *flags)


def test_what_is_no_path_is_a_type_error():
    for call in (
        lambda: package.explain(trace=5),
        lambda: package.explain(from_=["profile.txt"]),
        lambda: package.check("build.log", launches=3),
        lambda: package.probe(device=1.5),
    ):
        with pytest.raises(TypeError):
            call()


def test_explain_takes_timings_from_memory(occplan):
    times = {18: 1.0, 36: 1.01, 37: 2.0, 72: 2.02}
    path = occplan.write("t.csv", "blocks,time\n" + "".join(f"{b},{t}\n" for b, t in times.items()))
    expected = occplan.json("explain --gpu titan-rtx --threads 256 --smem 60K --timings", path)
    gpu = package.Gpu("titan-rtx")
    for given in (times, zip(np.array([*times]), np.array([*times.values()]), strict=True)):
        assert package.explain(gpu, threads=256, smem="60K", timings=given) == expected


@pytest.mark.parametrize(
    ("keywords", "error", "said"),
    [
        ({}, ValueError, "observed_blocks_per_sm"),
        ({"observed_blocks": 1, "timings": {1: 1, 2: 2}}, ValueError, "achieved_occupancy"),
        ({"observed_blocks": -1}, ValueError, "^observed_blocks"),
        ({"observed_blocks": 1, "min_blocks": 2}, ValueError, "min_blocks"),
        ({"timings": [1.0, 2.0]}, TypeError, "^timings"),
        ({"timings": {-1: 1, 2: 2}}, ValueError, "^timings"),
        ({"timings": {1: float("nan"), 2: 2}}, ValueError, "^timings"),
        ({"timings": {}}, ValueError, "^timings"),
        ({"trace": "missing.json"}, OSError, "missing.json"),
    ],
)
def test_explain_names_the_keyword_that_is_wrong(keywords, error, said):
    with pytest.raises(error, match=said):
        package.explain("t4", threads=64, **keywords)


def write_catalog(occplan, sms):
    """It changes a known GPU, and adds one."""
    mine = {"name": "My GPU", "compute_capability": "9.0", "sms": sms}
    return occplan.write("mine.json", json.dumps({"gpus": [mine, {"name": "t4", "sms": sms}]}))


def test_a_catalog_is_read_afresh_and_reaches_no_other_call(occplan):
    for sms in (7, 9):
        path = write_catalog(occplan, sms)
        for name in ("my-gpu", "t4"):
            assert package.plan(name, catalog=path, threads=64).sms == sms
        assert package.plan("t4", threads=64).sms == 40
    with pytest.raises(ValueError, match="my-gpu"):
        package.plan("my-gpu")
    with pytest.raises(ValueError, match="catalog"):
        package.plan(package.Gpu("t4"), catalog=path)
    with pytest.raises(ValueError, match=r"^catalog"):
        package.gpus(catalog=occplan.write("broken.json", "{"))


def test_every_function_takes_a_catalog(occplan):
    path, log, gpu = write_catalog(occplan, 7), DATA / "logs/ptxas.log", "my-gpu"
    pair = {"first": {"threads": 64}, "second": {"threads": 64}}
    for line, ours in {
        "matmul --tile 64x64x32": package.matmul(gpu, tile="64x64x32", catalog=path),
        "matmul --shape 99x99x99 --top 2": package.rank(gpu, shape=[99] * 3, top=2, catalog=path),
        "corun --first threads=64 --second threads=64": package.corun(gpu, **pair, catalog=path),
        f"inspect {log}": package.inspect(log, gpu, catalog=path),
        f"check {log}": package.check(log, gpus=gpu, catalog=path),
        "explain --threads 64 --observed-blocks 3": package.explain(
            gpu, threads=64, observed_blocks=3, catalog=path
        ),
    }.items():
        assert ours == occplan.json(line, "--gpu", gpu, "--catalog", path), line
    assert package.gpus(catalog=path) == occplan.json("gpus --catalog", path)["gpus"]
    assert package.batch(gpu, threads=[64], catalog=path).blocks_per_sm.tolist() == [32]


def test_a_rankings_findings_are_whole():
    (finding,) = package.rank("a100", shape=(512, 512, 512)).findings
    assert finding["fix"] is finding.fix is None


def test_the_output_of_device_query_is_a_gpu():
    text = (DATA / "logs/device_query.txt").read_text()
    assert package.plan(text, threads=1024).concurrent_blocks == 72
    assert package.explain(text, threads=1024, observed_blocks=36).sms == 72
    assert [gpu.sms for gpu in package.check(DATA / "logs/ptxas.log", gpus=text).gpus] == [72]
    with pytest.raises(TypeError, match="gpu"):
        package.plan(0)


@pytest.mark.parametrize("spell", [Path, str, os.fsencode])
def test_file_names_that_are_not_utf_8(occplan, spell):
    def odd(source):
        return spell(occplan.write(f"caf\udce9{source.name}", source.read_bytes()))

    log, trace = odd(DATA / "logs/ptxas.log"), odd(DATA / "traces/tail.json")
    assert package.plan(odd(DATA / "logs/device_query.txt"), threads=64).sms == 72
    assert package.plan("t4", catalog=odd(write_catalog(occplan, 7)), threads=64).sms == 7
    for result in (package.inspect(log), package.check(log, gpus="h100", baseline=log)):
        assert "calling" in result._repr_html_()
    assert package.explain(trace=trace) == package.explain(trace=DATA / "traces/tail.json")
    with pytest.raises(OSError, match="caf"):
        package.inspect(spell(occplan.folder / "caf\udce9"))


def test_rank_takes_triton_configs():
    triton = pytest.importorskip("triton")
    sides = [(16, 16, 16), (128, 128, 64)]
    configs = [
        triton.Config({"BLOCK_SIZE_M": m, "BLOCK_N": n, "BK": k, "GROUP_M": 8}, 8, 2)
        for m, n, k in sides
    ]
    as_dicts = [{"tile": tile, "warps": 8, "stages": 2} for tile in sides]
    ranked = package.rank("h100", shape=[4096] * 3, configs=configs)
    assert ranked == package.rank("h100", shape=[4096] * 3, configs=as_dicts)
    assert [config.index for config in ranked.configs] == [1, 0]
    with pytest.raises(ValueError, match=r"configs\[2\].*ROWS"):
        package.rank("h100", shape=[4096] * 3, configs=[*configs, triton.Config({"ROWS": 1})])


def test_a_result_with_a_verdict_is_false_when_that_is_no():
    log = DATA / "logs/ptxas.log"
    failed = package.check(log, gpus="h100", threads=256, min_blocks=99)
    assert not failed and not pickle.loads(pickle.dumps(failed))
    assert package.check(log, gpus="h100", threads=256)
    assert package.plan("t4", threads=1024) and not package.plan("t4", threads=2048)
    assert package.matmul("t4", tile=(64, 64, 32)) and not package.matmul("t4", tile=(512, 512, 64))
    small, large = {"threads": 256}, {"threads": 1024}
    assert package.corun("t4", first=small, second=small)
    assert not package.corun("t4", first=large, second=small)
    # `if kernel.plan` asks whether there is one.
    plan = package.inspect(log, "h100", threads=2048).kernels[0].plan
    assert plan and not plan.launchable
