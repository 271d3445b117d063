"""Asks the CUDA driver about a loaded kernel. The libraries each pass on only part of this."""

import ctypes
from contextlib import suppress
from enum import IntEnum
from functools import cache

from .. import _core
from .._gpu import WARP_SIZE
from .facts import Facts, Loaded, Origin

MAJOR, MINOR = 75, 76  # of CUdevice_attribute
LOAD_BALANCING = 2  # of CUclusterSchedulingPolicy
SMEM_MODE = 17  # of CUfunction_attribute, in newer drivers
REQUIRE_PORTABLE = 1  # of CUsharedMemoryMode; the later ones allow all that the GPU does
PORTABLE_SMEM = 48 << 10


class Attribute(IntEnum):
    """Of CUfunction_attribute."""

    MAX_THREADS = 0
    STATIC_SMEM = 1
    LOCAL_BYTES = 3
    REGS = 4
    BINARY_VERSION = 6
    MAX_DYNAMIC_SMEM = 8
    CARVEOUT = 9
    CLUSTER_X = 11
    CLUSTER_Y = 12
    CLUSTER_Z = 13
    LARGE_CLUSTERS = 14
    CLUSTER_POLICY = 15


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        text = ctypes.c_char_p()
        _driver().cuGetErrorName(status, ctypes.byref(text))
        raise RuntimeError(f"kernel: {name} failed with {(text.value or b'').decode() or status}")


def _number(name: str, *arguments: object) -> int:
    value = ctypes.c_int()
    _call(name, ctypes.byref(value), *arguments)
    return value.value


def _current_device() -> int:
    context = ctypes.c_void_p()
    _call("cuCtxGetCurrent", ctypes.byref(context))
    if not context:
        raise ValueError(
            "kernel: this thread has no current CUDA device; choose one first, as with "
            "cuda.core's Device().set_current()"
        )
    return _number("cuCtxGetDevice")


def function_of(kernel: int) -> int:
    """From a CUkernel to its CUfunction on the current device."""
    _current_device()
    function = ctypes.c_void_p()
    _call("cuKernelGetFunction", ctypes.byref(function), ctypes.c_void_p(kernel))
    return function.value or 0


def _name(function: ctypes.c_void_p) -> str:
    if not hasattr(_driver(), "cuFuncGetName"):  # before CUDA 12.3
        return "unnamed"
    symbol = ctypes.c_char_p()
    _call("cuFuncGetName", ctypes.byref(symbol), function)
    return _core.demangle(symbol.value or b"")


def _most_smem(function: ctypes.c_void_p, has: dict[Attribute, int]) -> int:
    """Once a kernel has a shared memory mode, CUDA ignores its old limit."""
    with suppress(RuntimeError):
        if mode := _number("cuFuncGetAttribute", SMEM_MODE, function):
            return PORTABLE_SMEM - has[Attribute.STATIC_SMEM] if mode == REQUIRE_PORTABLE else 2**31
    return has[Attribute.MAX_DYNAMIC_SMEM]


def facts_of_function(address: int, name: str | None = None, **launch: object) -> Facts:
    """`address` is a CUfunction of the current device, and `launch` what its library adds."""
    device, function = _current_device(), ctypes.c_void_p(address)
    has = {each: _number("cuFuncGetAttribute", each.value, function) for each in Attribute}
    cluster = [has[Attribute.CLUSTER_X], has[Attribute.CLUSTER_Y], has[Attribute.CLUSTER_Z]]
    launch |= {"regs": has[Attribute.REGS], "static_smem": has[Attribute.STATIC_SMEM]}
    if has[Attribute.CARVEOUT] >= 0:
        launch["carveout"] = has[Attribute.CARVEOUT]
    if has[Attribute.CLUSTER_POLICY] == LOAD_BALANCING:
        launch["cluster_policy"] = "balance"
    one_warp_blocks = None
    if cluster[0]:
        launch["cluster"] = cluster
    else:
        one_warp_blocks = _number(
            "cuOccupancyMaxActiveBlocksPerMultiprocessor", function, WARP_SIZE, ctypes.c_size_t(0)
        )
    here = [_number("cuDeviceGetAttribute", part, device) for part in (MAJOR, MINOR)]
    built = divmod(has[Attribute.BINARY_VERSION], 10)
    return Facts(
        Origin(name or _name(function), has[Attribute.LOCAL_BYTES], None),
        [f"{major}.{minor}" for major, minor in (here, built)],
        launch,
        Loaded(
            device,
            has[Attribute.MAX_THREADS],
            _most_smem(function, has),
            bool(has[Attribute.LARGE_CLUSTERS]),
            one_warp_blocks,
        ),
    )
