"""plan(kernel=...) without a GPU: Triton compiles for any. tests/gpu has the other libraries."""

import pickle

import occplan as package
import pytest
import triton
import triton.language as tl
from occplan import Gpu, plan
from occplan._compiled import resolving
from occplan._compiled.facts import Facts, Loaded, Origin
from occplan.triton._stand_in import assuming, target_of
from triton_kernel import Config, compile_for

pytestmark = pytest.mark.usefixtures("triton_cache")


@pytest.mark.parametrize(("sm", "gpu"), [(80, "a100"), (90, "h100"), (100, "b200")])
def test_a_triton_kernel_plans_as_its_cache_does(occplan, triton_cache, sm, gpu):
    kernel = compile_for(sm, "fp16", Config(64, 64, 32, 4, 3))
    ours = plan(gpu, kernel=kernel, grid=1000)
    assert ours == occplan.json(f"--gpu {gpu} --grid 1000 --from", triton_cache)
    assert (ours.threads, ours.launch.smem) == (128, kernel.metadata.shared)
    assert plan(kernel=kernel).blocks_per_sm == ours.blocks_per_sm
    back = pickle.loads(pickle.dumps(ours))
    assert back == ours and "matmul" in repr(back) and "matmul" in back._repr_html_()
    why = package.explain(gpu, kernel=kernel, observed_blocks_per_sm=1)
    assert why == occplan.json(
        f"explain --gpu {gpu} --observed-blocks-per-sm 1 --from", triton_cache
    )


def test_another_architecture_is_refused_and_a_keyword_wins_with_a_warning():
    kernel = compile_for(80, "fp16", Config(32, 32, 32, 2, 2))
    for other in ("t4", "rtx-4090", "h100"):
        with pytest.raises(ValueError, match=r"8\.0"):
            plan(other, kernel=kernel)
    assert plan("t4", **plan(kernel=kernel).launch).launch.smem == kernel.metadata.shared
    with pytest.warns(UserWarning, match="regs=255") as caught:
        assert plan("a100", kernel=kernel, regs=255, threads=(64, 1)).launch.regs == 255
    assert [warning.filename for warning in caught] == [__file__]


def test_a_jit_function_must_be_compiled_in_one_way():
    @triton.jit
    def clear(x, BLOCK: tl.constexpr):
        tl.store(x + tl.arange(0, BLOCK), 0)

    tuned = triton.autotune([triton.Config({"BLOCK": 64})], key=[])(clear)
    for kernel in (clear, tuned):
        with pytest.raises(ValueError, match="clear is not compiled"):
            plan("a100", kernel=kernel)
    with assuming(target_of(Gpu("a100"))):
        built = clear.warmup(triton.MockTensor(tl.float32), BLOCK=64, num_warps=2, grid=(1,))
        assert plan("a100", kernel=clear) == plan("a100", kernel=built)
        clear.warmup(triton.MockTensor(tl.float32), BLOCK=128, grid=(1,))
    with pytest.raises(ValueError, match="2 ways"):
        plan("a100", kernel=tuned)


@pytest.mark.parametrize(
    ("blocks", "barriers"), [(32, None), (8, 8), (4, 16), (11, None), (None, None)]
)
def test_barriers_follow_from_the_drivers_count(monkeypatch, blocks, barriers):
    loaded = Loaded(0, 1024, 49152, False, blocks)
    facts = Facts(Origin("k", 0, None), ["9.0"], {"regs": 16}, loaded)
    monkeypatch.setattr(resolving, "facts_of", lambda kernel: facts)
    assert plan("h100", kernel=object(), threads=32).launch.barriers == barriers


@pytest.mark.parametrize("wrong", ["name", b"\x7fELF", 0, print, triton.Config({})])
def test_anything_else_is_refused(wrong):
    with pytest.raises(TypeError, match="Triton"):
        plan("a100", kernel=wrong)
