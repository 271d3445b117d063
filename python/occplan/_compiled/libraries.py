"""Finds the compiled code in each library's objects, without importing the library."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from .facts import Facts, Origin


def _only(builds: Iterable[Any], name: str, to_compile: str, to_choose: str) -> Any:
    found = list(builds)
    if not found:
        raise ValueError(f"kernel: {name} is not compiled yet; {to_compile}")
    if len(found) > 1:
        raise ValueError(f"kernel: {name} is compiled in {len(found)} ways; {to_choose}")
    return found[0]


def _wrong_object(kernel: object, expected: str) -> TypeError:
    return TypeError(f"kernel: expected {expected}, not an object of type {type(kernel).__name__}")


def _of_triton(kernel: Any) -> Facts:
    from .. import _readers

    while hasattr(kernel, "fn") and not hasattr(kernel, "device_caches"):
        kernel = kernel.fn  # an autotuner or heuristics
    if hasattr(kernel, "device_caches"):
        builds = {b.hash: b for cache in kernel.device_caches.values() for b in cache[0].values()}
        how = "pass what kernel[grid](...) or kernel.warmup(...) returns"
        kernel = _only(builds.values(), kernel.fn.__name__, how, how)
    if not hasattr(kernel, "asm"):
        raise _wrong_object(kernel, "what a launch of a Triton kernel returns")
    metadata = kernel.metadata
    if metadata.target.backend != "cuda":
        raise ValueError(f"kernel: it is compiled for {metadata.target.backend}, not for CUDA")
    arch, figures, *sizes = _readers.cubin(kernel.asm["cubin"])
    stack, spills = (None if size < 0 else size for size in sizes)
    launch = {"threads": metadata.num_warps * metadata.target.warp_size} | json.loads(figures)
    launch["smem"] = metadata.shared
    if columns := getattr(metadata, "tmem_size", None):
        launch["tmem_columns"] = columns
    if metadata.num_ctas > 1:
        launch["cluster"] = metadata.num_ctas
    launch["cooperative"] = bool(getattr(metadata, "launch_cooperative_grid", False))
    return Facts(Origin(metadata.name, stack, spills), [arch], launch)


def _of_cupy(kernel: Any) -> Facts:
    from .driver import facts_of_function

    cooperative = False
    if type(kernel).__name__ == "_JitRawKernel":  # of cupyx.jit.rawkernel
        builds = (build for build in kernel._cache.values() if isinstance(build, tuple))
        how = "make a separate kernel for the types that you want to plan"
        kernel, cooperative = _only(builds, kernel.__name__, "launch it once", how)
    elif hasattr(type(kernel), "kernel"):  # this compiles it, as its own attributes do
        kernel, cooperative = kernel.kernel, kernel.enable_cooperative_groups
    elif type(kernel).__name__ != "Function":
        raise _wrong_object(kernel, "a RawKernel, or what RawModule.get_function returns")
    return facts_of_function(kernel.ptr, cooperative=bool(cooperative))


def _address(handle: Any) -> int:
    """The CUfunction for a handle of cuda.bindings or of ctypes."""
    from .driver import function_of

    address = int(getattr(handle, "value", handle))
    return function_of(address) if type(handle).__name__ == "CUkernel" else address


def _of_numba(kernel: Any) -> Facts:
    from .driver import facts_of_function

    launch = {}
    if hasattr(kernel, "blockdim") and hasattr(kernel, "dispatcher"):  # kernel[grid, block]
        launch = {"threads": kernel.blockdim, "grid": kernel.griddim, "smem": kernel.sharedmem}
        kernel = kernel.dispatcher
    if hasattr(kernel, "overloads"):
        to_compile = "launch it once, or give cuda.jit a signature"
        to_choose = "pass one of kernel.overloads.values(), or kernel.specialize(*arguments)"
        kernel = _only(kernel.overloads.values(), kernel.py_func.__name__, to_compile, to_choose)
    if not hasattr(kernel, "_codelibrary"):
        raise _wrong_object(kernel, "a kernel of numba.cuda.jit")
    address = _address(kernel._codelibrary.get_cufunc().handle)
    name = kernel.py_func.__name__ if hasattr(kernel, "py_func") else None
    return facts_of_function(address, name, **launch, cooperative=bool(kernel.cooperative))


def _of_cuda_core(kernel: Any) -> Facts:
    from .driver import facts_of_function

    if not hasattr(type(kernel), "occupancy"):
        raise _wrong_object(kernel, "a Kernel, as from Program.compile(...).get_kernel(name)")
    return facts_of_function(
        _address(kernel.handle if hasattr(kernel, "handle") else kernel._handle)
    )


_BY_MODULE: dict[str, Callable[[Any], Facts]] = {
    "triton.": _of_triton,
    "cupy.": _of_cupy,
    "cupyx.": _of_cupy,
    "numba.": _of_numba,
    "numba_cuda.": _of_numba,
    "cuda.core.": _of_cuda_core,
}


def facts_of(kernel: object) -> Facts:
    for kind in type(kernel).__mro__:
        for start, read in _BY_MODULE.items():
            if f"{kind.__module__}.".startswith(start):
                return read(kernel)
    raise _wrong_object(
        kernel, "a compiled Triton, CuPy, Numba or cuda.core kernel (occplan.inspect reads files)"
    )
