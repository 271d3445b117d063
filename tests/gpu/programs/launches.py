"""Launches each kernel that standard input lists, and prints what came of it, until one traps."""

import ctypes
import json
import struct
import sys

MAX_DYNAMIC_SMEM, LARGE_CLUSTERS, CLUSTER_DIMENSION = 8, 14, 4
NO_IMAGE, NOT_FOUND = 209, 500
GRID = 16
cuda = ctypes.CDLL("libcuda.so.1")
ref = ctypes.byref


def launch(path, name, threads, smem, cluster=0):
    module, kernel, memory = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
    if error := cuda.cuModuleLoad(ref(module), path.encode()):
        return "no_image" if error == NO_IMAGE else f"error {error}"
    if error := cuda.cuModuleGetFunction(ref(kernel), module, name.encode()):
        return {NO_IMAGE: "no_image", NOT_FOUND: "absent"}.get(error, f"error {error}")
    assert not cuda.cuMemAlloc_v2(ref(memory), ctypes.c_size_t(1 << 16))
    assert not cuda.cuMemsetD8_v2(memory, 0, ctypes.c_size_t(1 << 16))
    cuda.cuFuncSetAttribute(kernel, MAX_DYNAMIC_SMEM, smem)
    cuda.cuFuncSetAttribute(kernel, LARGE_CLUSTERS, 1)
    values = [memory, ctypes.c_uint64(memory.value + 256), ctypes.c_int(0)]
    arguments = (ctypes.c_void_p * 3)(*map(ctypes.addressof, values))
    attribute = ctypes.create_string_buffer(
        struct.pack("i4x3I52x", CLUSTER_DIMENSION, cluster, 1, 1)
    )
    sizes = (GRID, 1, 1, threads, 1, 1, smem)
    config = struct.pack("7IPPI4x", *sizes, 0, ctypes.addressof(attribute), bool(cluster))
    if cuda.cuLaunchKernelEx(config, kernel, arguments, None):
        return "refused"
    done = ctypes.c_int()
    if cuda.cuMemcpyDtoH_v2(ref(done), memory, ctypes.c_size_t(4)):
        return "trapped"
    return "worked" if done.value else "did nothing"


context = ctypes.c_void_p()
assert not cuda.cuInit(0) and not cuda.cuDevicePrimaryCtxRetain(ref(context), 0)
assert not cuda.cuCtxSetCurrent(context)
for case in json.load(sys.stdin):
    outcome = launch(**case)
    print(f"\noutcome: {outcome}", flush=True)
    if outcome == "trapped":
        break
