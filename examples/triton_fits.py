"""Which configs of a Triton kernel fit on which GPUs. It needs no GPU, and no PyTorch."""

import sys

import occplan.triton
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": 64}, 8, stages) for stages in (3, 4, 5)], ["length"])
@triton.jit
def outer_sum(x, y, out, length, HEAD: tl.constexpr, BLOCK: tl.constexpr):
    across = tl.arange(0, HEAD)
    total = tl.zeros((HEAD, HEAD), tl.float32)
    for start in range(0, length, BLOCK):
        rows = (start + tl.arange(0, BLOCK))[:, None] * HEAD + across[None, :]
        total = tl.dot(tl.load(x + rows).T, tl.load(y + rows), total)
    tl.store(out + across[:, None] * HEAD + across[None, :], total)


x = y = out = triton.MockTensor(tl.float32)
report = occplan.triton.check(
    outer_sum, x, y, out, 4096, HEAD=128, gpus=["rtx-4090", "a100", "h100"]
)
print(report)
sys.exit(0 if report.passed else 1)
