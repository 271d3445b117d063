"""Steps of a transformer that knows nothing of occplan: train.py STEPS [TRACE.json].

It prints the last loss and the median step in ms. With a path, it runs under PyTorch's profiler.
"""

import contextlib
import statistics
import sys
import time

import torch

steps, *trace = sys.argv[1:]
torch.manual_seed(0)
torch.use_deterministic_algorithms(True, warn_only=False)
activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
with torch.profiler.profile(activities=activities) if trace else contextlib.nullcontext() as watch:
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).to("cuda", torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    batch = torch.randn(16, 1024, 1024, device="cuda", dtype=torch.bfloat16)
    times = []
    for _ in range(int(steps)):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = (model(batch).float() - batch).square().mean()
        loss.backward()
        optimizer.step()
        last = loss.item()
        times.append(time.perf_counter() - start)
if trace:
    watch.export_chrome_trace(trace[0])
print(last.hex(), 1e3 * statistics.median(times))
