"""`check` and `watch`, against Triton's own full compile."""

import os

import pytest
import triton
import triton.language as tl
from occplan import Gpu
from occplan.triton import _call, _compiler, _workers, check, watch
from sample_kernels import (
    Tensor,
    attention,
    described,
    linear,
    linear_arguments,
    one_block_a_tile,
    scale,
    set_boxes,
    tiles,
)
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

pytestmark = pytest.mark.usefixtures("triton_cache")
HEADS = [triton.MockTensor(tl.float16)] * 4
WIDE = {"HEAD": 256, "BLOCK_Q": 64, "BLOCK_KV": 64}


def figures(report):
    return [(c.smem, c.tmem_columns, c.threads, c.launchable) for c in report.cells]


def compiled_attention(capability, config):
    """Without any of occplan."""
    constants = {"HEAD": 128, **config.kwargs}
    signature = dict.fromkeys(("q", "k", "v", "out"), "*fp16") | {"length": "i32"}
    source = triton.compiler.ASTSource(
        attention,
        signature | dict.fromkeys(constants, "constexpr"),
        constants,
        {(place,): [["tt.divisibility", 16]] for place in range(5)},
    )
    options = {"num_warps": config.num_warps, "num_stages": config.num_stages}
    return triton.compile(source, GPUTarget("cuda", capability, 32), options).metadata


def test_the_figures_are_the_compilers():
    configs = [triton.Config({"BLOCK_Q": 64, "BLOCK_KV": 64}, 4, stages) for stages in (2, 4)]
    gpus = {"rtx-4090": (89, 101376), "h100-sxm": (90, 232448), "b200": (100, 232448)}
    report = check(attention, *HEADS, 1024, HEAD=128, gpus=list(gpus), configs=configs)
    assert [(c.config, c.gpu_id) for c in report.cells] == [(c, g) for c in configs for g in gpus]
    for cell in report.cells:
        capability, limit = gpus[cell.gpu_id]
        real = compiled_attention(capability, cell.config)
        assert (cell.smem, cell.tmem_columns) == (real.shared, real.tmem_size or 0)
        assert cell.launchable == (real.shared <= limit)
    assert {cell.launchable for cell in report.cells} == {True, False}
    assert report and report.passed and f"no: {report.cells[3].smem}" in str(report)


def test_it_stops_early_and_remembers(monkeypatch, triton_cache):
    def ask():
        return check(
            linear, *linear_arguments(), gpus="a100", configs=tiles([64], [64], [32], [4], [3])
        )

    first = ask()
    assert first.cells[0].smem == 2 * (64 + 64) * 32 * 2
    assert not list(triton_cache.rglob("*.cubin"))
    with monkeypatch.context() as patch:
        patch.setattr(_workers, "allocate", None)
        assert figures(ask()) == figures(first)
    (stored,) = triton_cache.rglob("occplan-*")
    stored.write_text('{"smem": 1')
    assert figures(ask()) == figures(first)


@pytest.mark.parametrize(
    ("name", "value"), [("NEWEST_COMPARED_TRITON", (3, 0)), ("_install_stop", None)]
)
def test_unknown_internals_get_a_full_compile(monkeypatch, triton_cache, name, value):
    monkeypatch.setattr(_compiler, name, value)
    report = check(
        linear, *linear_arguments(), gpus="a100", configs=tiles([64], [64], [32], [4], [3])
    )
    assert report.cells[0].smem == 16384 and list(triton_cache.rglob("*.cubin"))


def test_arguments_are_specialised_as_in_a_launch():
    def smem(address):
        a, *others = linear_arguments()
        a.address = others[0].address = address
        configs = tiles([64], [64], [32], [4], [5])
        return check(linear, a, *others, gpus="a100", configs=configs).cells[0].smem

    assert (smem(0), smem(2)) == (4 * 8192, 8192)  # unaligned loads are not pipelined


def test_the_nearest_config_that_fits():
    report = check(attention, *HEADS, 1024, **WIDE, num_stages=4, gpus=["rtx-4090", "a100"])
    assert not report and not report.passed
    for failure in report.failures:
        nearest = failure.nearest.config
        assert nearest.kwargs == {"BLOCK_Q": 64, "BLOCK_KV": 64}
        around = [{**nearest.kwargs, "num_stages": nearest.num_stages + more} for more in (0, 1)]
        again = check(
            attention,
            *HEADS,
            1024,
            HEAD=256,
            gpus=failure.gpu_id,
            configs=around,
            full_compile=True,
        )
        assert [cell.launchable for cell in again.cells] == [True, False]
        assert f"num_stages={nearest.num_stages}" in repr(report)
    assert [failure.gpu_id for failure in report.failures] == ["rtx-4090", "a100-sxm-40gb"]


def test_hooks_shape_descriptors_and_change_nothing():
    out = Tensor(tl.float16, 512, 512)
    boxes = [TensorDescriptor(out, [512, 512], [512, 1], [16, 16]) for _ in range(3)]
    configs = tiles([64, 128], [64], [64], [4], [3], pre_hook=set_boxes)
    kernel = triton.autotune(configs, ["M"])(described)
    quick, full = (
        check(kernel, *boxes, 512, 512, 512, gpus="h100", full_compile=f) for f in (0, 1)
    )
    assert figures(quick) == figures(full) and quick.cells[0].smem < quick.cells[1].smem
    assert boxes[0].block_shape == [16, 16]
    clearing = triton.Config({"BLOCK": 128}, pre_hook=lambda values: values["x"].zero_())
    assert check(scale, out, 64, gpus="t4", configs=[clearing]).passed and not out.cleared


def test_heuristics_and_the_kernels_own_pruning():
    configs = [triton.Config({"BLOCK_Q": 64}, 4, stages) for stages in (1, 4)]
    pruning = {"early_config_prune": lambda configs, named, **_: configs[1:]}
    inner = triton.heuristics({"BLOCK_KV": lambda values: values["BLOCK_Q"]})(attention)
    outer = triton.heuristics({"HEAD": lambda values: values["length"] // 8})
    report = check(outer(triton.autotune(configs, [], pruning)(inner)), *HEADS, 1024, gpus="l4")
    assert [(c.launchable, c.pruned) for c in report.cells] == [(True, True), (False, False)]
    assert not report.passed and "its own pruning drops" in str(report)


def test_what_cannot_be_built_and_what_is_unknown():
    def broken(_values):
        raise OSError("needs a device")

    tile = {"BLOCK_M": 32, "BLOCK_N": 32, "BLOCK_K": 32}
    configs = [tile | {"GROUP": 0}, triton.Config(tile, pre_hook=broken), tile | {"num_warps": 64}]
    report = check(linear, *linear_arguments(), gpus="a100", configs=configs)
    assert [cell.launchable for cell in report.cells] == [False, None, False]
    assert "a group cannot be empty" in report.cells[0].reason
    assert (
        not report.passed and "unknown whether" in repr(report) and "needs a device" in str(report)
    )


def test_a_chip_that_triton_cannot_compile_for():
    report = check(scale, HEADS[0], 64, BLOCK=256, gpus=["k80", "t4"])
    assert [cell.launchable for cell in report.cells] == [False, True] and not report
    assert "ptxas does not know sm_37" in str(report)


@triton.jit
def specialised(a, b, c, K, SIDE: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [SIDE, K], [K, 1], [SIDE, 64])
    right = tl.make_tensor_descriptor(b, [SIDE, K], [K, 1], [SIDE, 64])
    out = tl.make_tensor_descriptor(c, [SIDE, SIDE], [SIDE, 1], [SIDE, SIDE])
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for i in tl.range(0, tl.cdiv(K, 64), warp_specialize=True):
        total = tl.dot(left.load([0, i * 64]), right.load([0, i * 64]).T, total)
    out.store([0, 0], total.to(tl.float16))


@pytest.mark.skipif(_call.triton_version() != (3, 6), reason="others specialise differently")
def test_specialised_warps_need_registers_too():
    configs = [{"SIDE": 128, "maxnreg": regs} for regs in (200, 168)]
    report = check(specialised, *HEADS[:3], 4096, gpus="h100", configs=configs)
    assert [(cell.threads, cell.launchable) for cell in report.cells] == [(384, False), (384, True)]


@pytest.mark.skipif(_call.triton_version() < (3, 8), reason="needs Triton 3.8")
def test_oversized_shared_memory():
    configs = tiles([128], [128], [128], [4], [3, 5, 7])
    report = check(linear, *linear_arguments(), gpus=Gpu(arch="10.7"), configs=configs)
    assert [cell.launchable for cell in report.cells] == [True, True, False]
    assert report.cells[1].smem > 232448 and "the most is 334848" in report.cells[2].reason


def test_a_crash_of_the_compiler_spoils_one_cell(monkeypatch):
    def crashing(job, stop_early):
        if job.options["num_warps"] == 2:
            os._exit(9)
        return _compiler.allocate(job, stop_early)

    monkeypatch.setattr(_workers, "allocate", crashing)
    configs = [{"BLOCK": 256, "num_warps": warps} for warps in (1, 2, 4, 8)]
    report = check(scale, HEADS[0], 64, gpus="t4", configs=configs)
    assert [cell.launchable for cell in report.cells] == [True, None, True, True]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((print,), {}, "expected a triton.jit function"),
        ((scale, HEADS[0]), {"BLOCK": 8}, "scale also needs count"),
        ((scale, 1, 2, 3, 4), {}, "takes 3 arguments, not 4"),
        ((scale, HEADS[0], 8), {"configs": []}, "the list is empty"),
        ((scale, HEADS[0], 8), {"configs": [7]}, "expected a triton.Config or a dict"),
        ((scale, HEADS[0], 8, 8), {"gpus": "h1000"}, "h1000"),
    ],
)
def test_bad_input(arguments, keywords, message):
    with pytest.raises((TypeError, ValueError, LookupError), match=message):
        check(*arguments, **{"gpus": "t4", **keywords})


def test_watch():
    run = triton.runtime.JITFunction.run
    tuned = triton.autotune(tiles([32, 64], [64], [32], [4], [3]), ["M"])(linear)
    with watch(gpus=["rtx-4090", "h100"]) as report:
        for length in (1024, 1024, 2048):  # these compile to the same code
            attention[(8,)](*HEADS, length, **WIDE, num_stages=3)
        tuned[one_block_a_tile](*(HEADS[:3]), 64, 64, 64, 64, 1)
    assert [cell.kernel for cell in report.cells] == ["attention"] * 2 + ["linear"] * 4
    direct = check(attention, *HEADS, 1024, **WIDE, num_stages=3, gpus=["rtx-4090", "h100"])
    assert figures(report)[:2] == figures(direct)
    assert [(f.kernel, f.gpu_id) for f in report.failures] == [("attention", "rtx-4090")]
    assert triton.runtime.JITFunction.run is run and not tuned.cache


def test_watching_nothing_is_no_pass():
    with watch(gpus="t4") as report:
        pass
    assert not report and "no Triton kernel" in str(report)


def test_a_report_shows_as_a_table_in_a_notebook():
    report = check(scale, triton.MockTensor(tl.float32), 1000, BLOCK=256, gpus=["t4", "h100"])
    shown = report._repr_html_()
    assert shown.count("<table>") == 1 and ">h100" in shown and "scale" in shown
