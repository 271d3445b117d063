"""`autotune` inside Triton's own launch. The compiler is real, and the GPU is synthetic."""

import gc
import math
import time
import weakref

import pytest
import triton
import triton.language as tl
from occplan.triton import _workers, autotune
from recorded_times import read_recordings
from sample_kernels import Tensor, linear, linear_arguments, one_block_a_tile, scale, tiles
from synthetic_gpu import launch, timed

from support import DATA

pytestmark = pytest.mark.usefixtures("triton_cache")
SIZES = [triton.Config({"BLOCK": 2**n}, warps) for n in range(5, 13) for warps in (1, 2, 4, 8)]


def bowl(given):
    return 1 + abs(math.log2(given["BLOCK"] / 512)) + abs(math.log2(given["num_warps"] / 2))


def scaled(tuner, count=4096, time_of=bowl, x=None):
    x = x or Tensor(tl.float16, count)
    return launch(tuner, time_of, x, count, grid=lambda meta: (-(-count // meta["BLOCK"]),))


def tuner_of(configs=SIZES, **keywords):
    return autotune(configs, ["count"], gpu="h100", **keywords)(scale)


def test_only_what_is_timed_is_compiled_and_the_best_is_launched(triton_cache):
    tuner, x = tuner_of(reset_to_zero=["x"]), Tensor(tl.float16, 4096)
    launches = scaled(tuner, x=x)
    assert (launches[-1]["BLOCK"], launches[-1]["num_warps"]) == (512, 2)
    assert len(timed(tuner)) == len(list(triton_cache.rglob("scale.cubin"))) <= 15
    assert x.cleared == len(launches)
    assert len(scaled(tuner)) == 1


@pytest.mark.parametrize(("configs", "top_k"), [(SIZES[:18], 5), (SIZES[:20], None)])
def test_a_small_space_and_top_k_none_are_timed_whole(configs, top_k):
    tuner = tuner_of(configs, top_k=top_k)
    scaled(tuner)
    assert set(timed(tuner)) == set(configs)


def test_the_next_shape_starts_from_the_last_ones_best():
    tuner = tuner_of()
    scaled(tuner)
    first = len(timed(tuner))
    assert bowl(scaled(tuner, 8192)[0]) == 1 and len(timed(tuner)) < first


def test_only_the_leaders_get_more_than_a_brief_run():
    launches = scaled(tuner_of(SIZES[:8]), time_of=lambda given: given["BLOCK"] / 32)
    assert [given["BLOCK"] for given in launches[:-1] if not given["brief"]] == [32] * 3


def test_a_lead_that_does_not_last_does_not_win():
    def time_of(given):
        fades = given["BLOCK"] == 32 and given.get("brief")
        return 0.5 if fades else 3 if given["BLOCK"] == 32 else given["num_warps"]

    chosen = scaled(tuner_of(SIZES[:8]), time_of=time_of)[-1]
    assert (chosen["BLOCK"], chosen["num_warps"]) == (64, 1)


@pytest.mark.parametrize("form", [float, lambda ms: (ms, ms)])
def test_the_users_own_do_bench(form):
    def do_bench(call, quantiles):
        call()
        return form(bowl(launch.latest))

    assert bowl(scaled(tuner_of(do_bench=do_bench))[-1]) == 1


def test_stored_results_need_no_compile_and_are_not_taken_for_all(monkeypatch):
    assert bowl(scaled(tuner_of(cache_results=True))[-1]) == 1
    with monkeypatch.context() as patch:
        patch.setattr(_workers, "allocate", None)
        assert [bowl(given) for given in scaled(tuner_of(cache_results=True))] == [1]
    tuner = tuner_of(cache_results=True, top_k=None)
    scaled(tuner)
    assert len(timed(tuner)) == len(SIZES)


def test_no_tensor_is_kept_alive():
    for _ in "searched", "stored":
        tuner, x = tuner_of(SIZES[:6], cache_results=True), Tensor(tl.float16, 4096)
        alive = weakref.ref(x)
        scaled(tuner, x=x)
        del x
        gc.collect()
        assert alive() is None


def test_a_compile_that_does_not_end_is_left_behind(monkeypatch):
    allocate, ended = _workers.allocate, []

    def stuck(job, stop_early):
        while job.options["num_warps"] == 8 and not stop_early and not ended:
            time.sleep(0.01)
        return allocate(job, stop_early)

    monkeypatch.setattr(_workers, "allocate", stuck)
    monkeypatch.setattr(_workers, "cores", lambda: 4)
    monkeypatch.setattr(_workers.Patience, "LEAST_SECONDS", 0)
    monkeypatch.setattr(_workers.Patience, "CACHED_SECONDS", 0)
    tuner = tuner_of(SIZES[:4], top_k=1)
    try:
        scaled(tuner)
    finally:
        ended.append(True)
    assert SIZES[3] not in timed(tuner) and len(timed(tuner)) >= 2


@pytest.mark.filterwarnings("ignore:occplan.*unmeasured")
@pytest.mark.parametrize("is_as_modelled", [True, False])
def test_a_matmul_is_searched_only_if_its_times_contradict_the_model(is_as_modelled):
    recordings = read_recordings(DATA / "triton/h100_kinds_held_out.csv.gz")
    (_, shape, times) = next(r for r in recordings if r.kind == "bf16_linear" and r.shape[0] > 999)
    configs = tiles([32, 64, 128], [64, 128], [32, 64], [4], [3, 4])

    def time_of(given):
        names = "BLOCK_M", "BLOCK_N", "BLOCK_K", "num_warps", "num_stages"
        spills = not is_as_modelled and given["BLOCK_M"] * given["BLOCK_N"] > 4096
        return times[tuple(map(given.get, names))] * (4 if spills else 1) / 1000

    tuner = autotune(configs, ["M"], gpu="h100")(linear)
    chosen = launch(tuner, time_of, *linear_arguments(*shape), grid=one_block_a_tile)[-1]
    assert time_of(chosen) < 1.02 * min(time_of(config.all_kwargs()) for config in configs)
    assert (len(timed(tuner)) == 5) == is_as_modelled


def test_a_kernel_with_other_names_needs_no_word(recwarn, capsys, monkeypatch):
    monkeypatch.setattr(triton.knobs.autotuning, "print", True)
    scaled(tuner_of(SIZES[:6]))
    assert "keeps 6 of 6 configs: those that a search chose\n" in capsys.readouterr().out
    assert not [each for each in recwarn if "occplan" in str(each.message)]
