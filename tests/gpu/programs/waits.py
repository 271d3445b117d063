"""A loop that stages one use of the GPU's time: waits.py STAGE [TRACE.json].

With a path, the loop runs under PyTorch's profiler.
"""

import contextlib
import sys
import time

import torch

stage, *trace = sys.argv[1:]
tiny = torch.ones(256, device="cuda")
matrix = torch.ones(8192, 8192, device="cuda", dtype=torch.bfloat16)


def in_a_graph():
    graph, part = torch.cuda.CUDAGraph(), matrix[:2048]
    part.neg_()
    with torch.cuda.graph(graph):
        for _ in range(50):
            part.neg_()
    return graph.replay


def copying():
    pinned = torch.ones(matrix.shape, dtype=matrix.dtype).pin_memory()
    return lambda: (matrix.copy_(pinned, non_blocking=True), tiny.neg_())


prepare, steps = {
    "kernels": (lambda: lambda: matrix @ matrix, 300),
    "graph": (in_a_graph, 500),
    "copies": (copying, 150),
    "launch_bound": (lambda: tiny.neg_, 40000),
    "round_trips": (lambda: lambda: tiny.sum().item(), 10000),
    "host_work": (lambda: lambda: (matrix.neg_(), time.sleep(0.005)), 100),
}[stage]
step = prepare()
step()
torch.cuda.synchronize()
activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
with torch.profiler.profile(activities=activities) if trace else contextlib.nullcontext() as watch:
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
if trace:
    watch.export_chrome_trace(trace[0])
