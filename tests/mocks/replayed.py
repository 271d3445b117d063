"""Follows guest.py: makes the calls and does the work of a PyTorch trace, at the trace's times."""
# ruff: noqa: F821

import ctypes
import decimal
import json

DRIVER_CALLS = {
    "GraphLaunch": b"cuGraphLaunch",
    "Launch": b"cuLaunchKernel",
    "MemcpyAsync": b"cuMemcpyAsync",
    "Memcpy": b"cuMemcpyDtoH_v2",
    "Memset": b"cuMemsetD8Async",
    "Synchronize": b"cuStreamSynchronize",
}
RECORD_KINDS = {"kernel": 10, "gpu_memcpy": 1, "gpu_memset": 2}


def nanoseconds(microseconds):
    return ctypes.c_uint64(int(1000 * (microseconds + 1)))


def replay(path, delivered=lambda event: event["ts"] + event["dur"]):
    with open(path) as file:
        events = json.load(file, parse_float=decimal.Decimal)["traceEvents"]
    for event in sorted((event for event in events if event["ph"] == "X"), key=delivered):
        name, given = event["name"], event.get("args", {})
        span = nanoseconds(event["ts"]), nanoseconds(event["ts"] + event["dur"])
        span += (given.get("correlation", 0),)
        calls = [ours for part, ours in DRIVER_CALLS.items() if part in name]
        if event["cat"] in ("cuda_runtime", "cuda_driver") and calls:
            cuda.mock_replay_call(calls[0], *span)
        elif event["cat"] in RECORD_KINDS:
            blocks, regs = given.get("grid", [0])[0], given.get("registers per thread", 0)
            figures = given["device"], blocks, regs, "DtoH" in name
            kind = 22 if "PtoP" in name else RECORD_KINDS[event["cat"]]
            cuda.mock_replay_work(kind, handle_of(name), *span, *figures)
