"""The start of a program that runs on the synthetic driver, whose path is its argument."""

import ctypes
import os  # noqa: F401
import struct
import sys

cuda = ctypes.CDLL(sys.argv[1])
handles = {}

# The driver's call that each of the runtime's makes.
INNER = {
    "cudaLaunchKernel": "cuLaunchKernel",
    "cudaLaunchKernelExC": "cuLaunchKernelEx",
    "cudaLaunchCooperativeKernel": "cuLaunchCooperativeKernel",
    "cudaGraphAddKernelNode": "cuGraphAddKernelNode_v2",
    "cudaFuncSetAttribute": "cuFuncSetAttribute",
}
# In the order of mock_request.
USUAL = {
    "stream": 0,
    "device": 0,
    "blocks": 54,
    "threads": 256,
    "smem": 0,
    "cluster": 0,
    "cooperative": 0,
    "node_type": 0,
    "carveout": -1,
}


def handle_of(symbol):
    """Never freed, since the last records are read after Python has shut down."""
    if symbol not in handles:
        handles[symbol] = ctypes.create_string_buffer(symbol.encode())
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(handles[symbol]))
    return handles[symbol]


def call(name, kernel="work", **figures):
    handle = handle_of(f"_Z{len(kernel)}{kernel}v")
    request = struct.pack("PP7Ii", ctypes.addressof(handle), *(USUAL | figures).values())
    inner = INNER.get(name.split("_")[0])
    return cuda.mock_call(name.encode(), inner and inner.encode(), request)


def launch(count=1, **figures):
    for _ in range(count):
        call("cuLaunchKernel", **figures)


def counter(name):
    return ctypes.c_int.in_dll(cuda, f"mock_{name}").value
