"""One rank under torchrun, which also replays a graph and forks a loader."""

import torch

x = torch.ones(1 << 20, device="cuda")
graph = torch.cuda.CUDAGraph()
x.cos_()
with torch.cuda.graph(graph):
    x.cos_()
for _ in torch.utils.data.DataLoader(range(10), num_workers=2):
    graph.replay()
torch.cuda.synchronize()
