"""occplan.triton against real launches."""

import math

import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch")

import triton  # noqa: E402
from occplan import plan  # noqa: E402
from occplan.triton import _live, autotune, check, prune_configs_by, watch  # noqa: E402
from sample_kernels import (  # noqa: E402
    attention,
    described,
    linear,
    one_block_a_tile,
    scale,
    set_boxes,
    tiles,
)
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

pytestmark = [
    pytest.mark.usefixtures("hopper", "triton_cache"),
    pytest.mark.filterwarnings("ignore:occplan.*unmeasured"),
]
MANY = ([64, 128, 256], [64, 128, 256], [32, 64, 128], [4, 8], [2, 3, 4, 5])
M, N, K = 2048, 4096, 1024


def random(*shape, dtype=torch.bfloat16):
    return torch.randint(-3, 4, shape, device="cuda").to(dtype)


def timed(tuner):
    return [times[0] for times in tuner.configs_timings.values() if times[0] < math.inf]


def test_check_equals_the_launch():
    heads = [random(1024, 256) for _ in range(4)]
    configs = [triton.Config({"BLOCK_Q": 64, "BLOCK_KV": 64}, 4, stages) for stages in (3, 4)]
    check(attention, *heads, 1024, HEAD=256, configs=configs, gpus="rtx-4090")
    fits, too_large = check(attention, *heads, 1024, HEAD=256, configs=configs).cells
    launched = attention[(16,)](*heads, 1024, HEAD=256, **configs[0].all_kwargs())
    assert (fits.launchable, fits.smem) == (True, launched.metadata.shared)
    with pytest.raises(triton.OutOfResources) as refusal:
        attention[(16,)](*heads, 1024, HEAD=256, **configs[1].all_kwargs())
    assert (too_large.launchable, too_large.smem) == (False, refusal.value.required)


@pytest.mark.parametrize("weights", [torch.bfloat16, torch.int8])
@pytest.mark.parametrize("by_hook", [False, True])
def test_few_configs_are_compiled_and_all_launch(triton_cache, weights, by_hook):
    a, b, c = random(M, K), random(N, K, dtype=weights).T, random(M, N)
    hooked = triton.autotune(tiles(*MANY), ["M"], prune_configs_by())
    tuner = (hooked if by_hook else autotune(tiles(*MANY), ["M"]))(triton.jit(linear.fn))
    tuner[one_block_a_tile](a, b, c, M, N, K, *b.stride())
    torch.testing.assert_close(c, a @ b.to(a.dtype))
    compiled = len(list(triton_cache.rglob("linear.cubin")))
    # A search may give up on a slow compile, which then ends by itself.
    assert 5 <= len(timed(tuner)) <= compiled <= (5 if by_hook else 36)


def test_descriptors_and_their_hook():
    a, b, c = random(M, K), random(N, K), random(M, N)
    tuner = autotune(tiles(*MANY, pre_hook=set_boxes), ["M"])(described)
    tuner[(132,)](*(TensorDescriptor.from_tensor(t, [16, 16]) for t in (a, b, c)), M, N, K)
    torch.testing.assert_close(c, a @ b.T)
    assert 5 <= len(timed(tuner)) <= 36


def test_a_search_restores_what_it_times():
    x = torch.ones(1 << 24, device="cuda")
    configs = [triton.Config({"BLOCK": 2**n}, 2**w) for n in range(4, 14) for w in range(5)]
    tuner = autotune(configs, ["count"], restore_value=["x"])(triton.jit(scale.fn))
    tuner[lambda meta: (len(x) // meta["BLOCK"],)](x, len(x))
    assert x.eq(2).all() and len(timed(tuner)) <= 24


def test_watched_kernels_still_run():
    x = torch.ones(1000, device="cuda")
    configs = [triton.Config({"BLOCK": 256}, warps) for warps in (1, 4, 64)]
    tuner = autotune(configs, ["count"], restore_value=["x"])(scale)
    with watch(gpus=["t4", "b200"]) as report:
        tuner[(4,)](x, 1000)
    assert x.eq(2).all() and len(timed(tuner)) == 2
    assert [cell.launchable for cell in report.cells] == [True] * 4 + [False] * 2


def test_pytorch_names_the_same_gpu(occplan):
    ours, theirs = occplan.json("--threads 32"), plan(_live.as_pytorch_sees(0), threads=32)
    assert (theirs.gpu_id, theirs.arch, theirs.sms) == (ours["gpu_id"], ours["arch"], ours["sms"])
