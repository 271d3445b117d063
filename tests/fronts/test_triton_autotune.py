"""`autotune` and `prune_configs_by`: what they keep is held against the full compile."""

import sys
import warnings
from types import SimpleNamespace
from unittest import mock

import occplan as package
import pytest
import triton
import triton.language as tl
from occplan.triton import _live, _ranking, _tuning, autotune, check, prune_configs_by
from recorded_times import config_of
from sample_kernels import (
    Tensor,
    attention,
    described,
    linear,
    linear_arguments,
    one_block_a_tile,
    set_boxes,
    tiles,
)
from synthetic_gpu import launch
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernel import STANDARD_CONFIGS, matmul

from support import DATA, rows

pytestmark = [
    pytest.mark.usefixtures("triton_cache"),
    pytest.mark.filterwarnings("ignore:occplan.*unmeasured"),
]
SMALL = tiles([32, 64], [32, 64], [32], [4], [2, 3])


def kept_by(tuner, *arguments, grid=one_block_a_tile, **keywords):
    """What a launch times, if the times bear the model out."""
    if "prune_configs" not in vars(tuner):
        tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
        return tuner.prune_configs({"grid": grid, "warmup": False, **keywords})
    tuner.cache.clear()
    with mock.patch.object(_tuning.Tuning, "_contradicts", return_value=False):
        launches = launch(tuner, lambda _: 1.0, *arguments, grid=grid, **keywords)
    launched = (
        config
        for given in launches
        for config in tuner.configs
        if config.all_kwargs().items() <= given.items()
    )
    return list(dict.fromkeys(launched))


def with_hook(configs, kernel=linear, gpu="h100", **keywords):
    return triton.autotune(configs, ["M"], prune_configs_by(gpu=gpu, **keywords))(kernel)


def with_autotune(configs, kernel=linear, gpu="h100", **keywords):
    return autotune(configs, [], gpu=gpu, **keywords)(kernel)


either_way = pytest.mark.parametrize("tuned", [with_hook, with_autotune])


@pytest.fixture
def problems(monkeypatch):
    """What the time model was asked."""
    asked = []

    def rank(gpu, configs, **problem):
        asked.append(SimpleNamespace(**problem))
        return package.rank(gpu, configs=configs, **problem)

    monkeypatch.setattr(_ranking, "rank", rank)
    return asked


@either_way
def test_a_matmul_keeps_the_first_of_the_ranking(tuned):
    configs = tiles([16, 64, 128], [32, 64, 128], [32, 64], [4], [2, 4])
    listed = [
        {name.lower(): value for name, value in c.all_kwargs().items() if name != "num_ctas"}
        for c in configs
    ]
    problem = {"shape": (512, 2048, 1024), "dtype": "bf16", "layout": "rc", "cache": "cold"}
    best = package.rank("h100", configs=listed, top=3, **problem).configs
    kept = kept_by(tuned(configs, top_k=3), *linear_arguments(m=512))
    assert kept == [configs[entry.index] for entry in best]


@either_way
def test_every_kept_config_launches_where_the_model_is_too_hopeful(tuned):
    configs = tiles([64, 128], [64, 128], [32, 128], [8], [2])
    arguments = linear_arguments(b=tl.int8)
    kept = kept_by(tuned(configs, top_k=4, gpu="rtx-4090"), *arguments, PIPELINE=6)
    report = check(linear, *arguments, PIPELINE=6, gpus="rtx-4090", configs=configs)
    fitting = [cell.config for cell in report.cells if cell.launchable]
    assert len(kept) == len(fitting) == 4 and set(kept) == set(fitting)


@pytest.mark.parametrize(("pipeline", "count"), [(None, 1), (2, 2)])
@pytest.mark.parametrize("top_k", [None, 2])
def test_only_the_compiler_proves_a_config_too_large(pipeline, count, top_k):
    configs = tiles([64], [64], [128], [4], [2, 9])
    kept = kept_by(with_hook(configs, top_k=top_k), *linear_arguments(), PIPELINE=pipeline)
    assert len(kept) == count


def test_a_config_that_the_model_doubts_can_come_first():
    slow, doubted = *tiles([16], [16], [16], [4], [2]), *tiles([128], [128], [64], [8], [9])
    tuner = with_autotune([slow, doubted], top_k=1)
    assert kept_by(tuner, *linear_arguments(), PIPELINE=3) == [doubted]
    assert kept_by(tuner, *linear_arguments()) == [slow]


def test_settings_that_the_model_cannot_see_are_all_timed():
    configs = [
        triton.Config(config.kwargs | {"GROUP": group})
        for config in tiles([16, 128], [128], [32], [4], [3])
        for group in (1, 8)
    ]
    assert kept_by(with_autotune(configs, top_k=1), *linear_arguments()) == configs[2:]


def test_a_few_configs_of_any_other_kernel_are_all_that_fit():
    configs = [triton.Config({"BLOCK_Q": 64, "BLOCK_KV": 64}, 4, stages) for stages in (4, 1, 2)]
    tuner = with_autotune(configs, attention, "rtx-4090", top_k=1)
    heads = [Tensor(tl.float16, 1024, 128)] * 4
    assert set(kept_by(tuner, *heads, 1024, HEAD=128, grid=(16,))) == set(configs[1:])


def test_a_batch_is_not_ranked():
    tuner = with_autotune(SMALL[:3], top_k=1)
    kept = kept_by(tuner, *linear_arguments(), grid=lambda meta: (*one_block_a_tile(meta), 8))
    assert set(kept) == set(SMALL[:3])


def test_the_users_pruning_and_hooks_stay():
    hook = mock.Mock()
    own = {"early_config_prune": lambda configs, named, **_: configs[:3]}
    tuner = with_autotune(SMALL, top_k=2, prune_configs_by=own, pre_hook=hook, reset_to_zero=["c"])
    kept = kept_by(tuner, *linear_arguments())
    assert len(kept) == 2 and set(kept) < set(SMALL[:3])
    assert hook.call_count == 5  # each is timed briefly and then in full, and the last call resets
    assert type(tuner) is triton.runtime.Autotuner
    assert (tuner.pre_hook, tuner.reset_to_zero) == (hook, ["c"])


def test_a_config_that_does_not_build_is_dropped_with_a_warning():
    configs = [triton.Config(SMALL[0].kwargs | {"GROUP": group}) for group in (0, 1)]
    with pytest.warns(UserWarning, match="a group cannot be empty"):
        assert kept_by(with_autotune(configs), *linear_arguments()) == configs[1:]


def test_a_warm_up_compiles_what_the_model_would_time():
    tuner = with_autotune(SMALL, top_k=2)
    kept = kept_by(tuner, *linear_arguments())
    tuner.nargs = dict(zip(tuner.arg_names, linear_arguments(), strict=False))
    assert tuner.prune_configs({"grid": one_block_a_tile}) == kept


@either_way
def test_never_none(tuned):
    hopeless = tiles([64], [64], [128], [4], [12, 9])
    assert kept_by(tuned(hopeless, top_k=1), *linear_arguments()) == hopeless[1:]


@pytest.mark.parametrize(
    ("arguments", "keywords", "expected"),
    [
        ({"m": 1000}, {}, {"unaligned": False, "layout": "rc", "dtype": "bf16", "cache": "cold"}),
        ({"k": 1000}, {}, {"unaligned": True}),
        ({"b": tl.int8}, {}, {"dtype": "bf16", "b_dtype": "int8"}),
        ({"a": tl.float32, "b": tl.float32}, {}, {"dtype": "tf32", "out_dtype": "fp32"}),
        ({"a": tl.float32, "b": tl.float32}, {"PRECISION": "ieee"}, {"dtype": "fp32"}),
    ],
)
def test_the_problem_is_read_from_the_call(problems, arguments, keywords, expected):
    kept_by(with_hook(SMALL[:2], top_k=1), *linear_arguments(**arguments), **keywords)
    assert expected.items() <= vars(problems[-1]).items()


def test_descriptors_and_a_persistent_grid(problems):
    sides = [(2048, 512), (1024, 512), (2048, 1024)]
    boxes = [TensorDescriptor(Tensor(tl.float16, *s), s, [s[1], 1], [16, 16]) for s in sides]
    tuner = with_autotune(
        tiles([16, 128], [64], [64], [4], [3], pre_hook=set_boxes), described, top_k=1
    )
    (kept,) = kept_by(tuner, *boxes, 2048, 1024, 512, grid=(132,))
    assert kept.kwargs["BLOCK_M"] == 128
    assert (problems[-1].loads, problems[-1].persistent, problems[-1].layout) == ("tma", True, "rc")


def test_one_warning_outside_what_was_measured():
    with warnings.catch_warnings(record=True, action="always") as given:
        kept_by(with_hook(SMALL, top_k=1), *linear_arguments())
        assert not given
        tuner = with_hook(SMALL, gpu="rtx-4090", top_k=1)
        for m in (512, 1024):
            kept_by(tuner, *linear_arguments(m=m))
    assert len(given) == 1 and "H100" in str(given[0].message)


@pytest.mark.parametrize("m", [64, lambda values: values["a"].shape[0], "M", ["rows", "M"]])
def test_a_size_may_be_a_number_a_function_or_a_name(problems, m):
    kept_by(with_hook(SMALL[:2], top_k=1, m=m), *linear_arguments(m=64))
    assert problems[-1].shape == (64, 2048, 1024)


@pytest.mark.parametrize(
    ("tuned", "keywords", "message"),
    [
        (with_hook, {"m": "a"}, r"a is a Tensor, not a size.*prune_configs_by\(m="),
        (with_hook, {"block_m": "BM"}, r"found no BM.*prune_configs_by\(block_m="),
        (with_autotune, {"m": "rows"}, r"found no rows.*autotune\(m="),
        (with_autotune, {"top_k": 0}, "less than 1"),
    ],
)
def test_bad_names(tuned, keywords, message):
    with pytest.raises(ValueError, match=message):
        kept_by(tuned(SMALL, **keywords), *linear_arguments())


def pruned_without_a_compile(configs, address=0, **keywords):
    """An argument is missing, so only the model can answer."""
    listed = [tiles(*([value] for value in config))[0] for config in configs]
    a, b = Tensor(tl.float16, 1000, 2048, address=address), Tensor(tl.float16, 2048, 512)
    kept = kept_by(with_hook(listed, matmul, **keywords), a, b, M=1000, N=512, K=2048)
    return [configs[listed.index(config)] for config in kept]


def test_the_model_alone():
    best = package.rank("h100", shape=(1000, 512, 2048), cache="cold", top=5).configs
    assert pruned_without_a_compile(STANDARD_CONFIGS) == [config_of(entry) for entry in best]
    launching = {
        config_of(row) for row in rows(DATA / "triton/h100_resources.csv") if row["launches"] == "1"
    }
    assert set(pruned_without_a_compile(STANDARD_CONFIGS, top_k=None)) == launching
    unaligned = pruned_without_a_compile(STANDARD_CONFIGS, address=2, top_k=None)
    assert len(unaligned) == len(STANDARD_CONFIGS)


def test_a_decorator_that_is_not_tritons_keeps_every_config():
    wrapped = SimpleNamespace(fn=linear, arg_names=linear.arg_names)
    wrapped.run = lambda *given, **settings: linear.run(*given, **settings)
    with pytest.warns(UserWarning, match="All configs of linear are timed"):
        assert kept_by(with_autotune(SMALL, wrapped), *linear_arguments()) == SMALL


@pytest.mark.parametrize(
    ("name", "minor", "expected"),
    [
        ("NVIDIA GeForce RTX 4090", 9, "rtx-4090"),
        ("Prototype", 9, "sm_89"),
        ("NVIDIA L4", 6, "sm_86"),
    ],
)
def test_a_build_without_cuda_asks_pytorch(monkeypatch, name, minor, expected):
    seen = SimpleNamespace(name=name, major=8, minor=minor, multi_processor_count=40)
    cuda = SimpleNamespace(get_device_properties=lambda _: seen)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    plan = package.plan(_live.as_pytorch_sees(0), threads=32)
    assert (plan.gpu_id, plan.arch, plan.sms) == (expected, f"8.{minor}", 40)
