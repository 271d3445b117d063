"""Triton and cuBLAS, from a program that knows nothing of occplan: tiles.py [TRACE.json]."""

import contextlib
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def product(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    inner = tl.arange(0, 64)
    total = tl.zeros((tile, tile), tl.float32)
    for k in range(0, size, 64):
        left = tl.load(a + rows * size + k + inner[None, :])
        total += tl.dot(left, tl.load(b + (k + inner[:, None]) * size + columns))
    tl.store(c + rows * size + columns, total)


torch.manual_seed(0)
with torch.profiler.profile() if sys.argv[1:] else contextlib.nullcontext() as watch:
    a = torch.randn(4096, 4096, device="cuda", dtype=torch.float16)
    c = torch.empty_like(a)
    for tile, stages in [(64, 2), (128, 3), (128, 4)] * 5:
        product[4096 // tile, 4096 // tile](a, a, c, 4096, tile, num_stages=stages)
    for _ in range(5):
        half, single = a @ a, a.float() @ a.float()
    print(*(result.double().sum().item().hex() for result in (c, half, single)))
if sys.argv[1:]:
    watch.export_chrome_trace(sys.argv[1])
