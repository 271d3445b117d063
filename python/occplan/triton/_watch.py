"""Checks every kernel that a block of code calls."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any
from unittest.mock import patch

from .._gpu import Gpus
from .._matmul_names import is_tensor
from ._call import Call, Job, UnknownKernel, is_descriptor, require_triton
from ._cells import Question
from ._check import Task, own_configs, sections_of, targets_of
from ._compiler import key_of
from ._live import has_gpu
from ._report import Report
from ._stand_in import Target, assuming

# An autotuner's trial launches are not calls of their own.
_inside_launch = ContextVar("inside_launch", default=False)


def _outline(value: Any) -> Hashable:
    """All that a heuristic or the compiler sees of an argument."""
    if is_descriptor(value):
        return _outline(value.base), str(value.shape), str(value.block_shape)
    if is_tensor(value):
        strides = value.stride() if hasattr(value, "stride") else ()
        return str((value.dtype, getattr(value, "shape", ()), strides, value.data_ptr() % 16))
    return tuple(map(_outline, value)) if isinstance(value, tuple) else repr(value)


class _Calls:
    """The calls that compile to different code."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = targets
        self.tasks: dict[Hashable, Task] = {}
        self.seen: set[Hashable] = set()

    def add(self, call: Call) -> None:
        outlines = ((name, _outline(v)) for name, v in call.values.items() if name != "grid")
        outline = (call.tuner or call.function, *outlines)
        if outline in self.seen:
            return
        self.seen.add(outline)
        configs = own_configs(call)
        jobs = (Question(call, c, target).job() for c in configs for target in self.targets)
        keys = (key_of(job) if isinstance(job, Job) else job for job in jobs)
        self.tasks.setdefault((call.name, *keys), (call, configs))


def _is_on_gpu(value: Any) -> bool:
    tensor = value.base if is_descriptor(value) else value
    if not is_tensor(tensor):
        return True
    device = getattr(getattr(tensor, "device", None), "type", None)
    absent = tensor.is_pinned() is False if device == "cpu" else device == "meta"
    return not absent and type(tensor).__name__ not in ("MockTensor", "FakeTensor")


def _watched(run: Callable[..., Any], calls: _Calls, can_launch: bool) -> Callable[..., Any]:
    @wraps(run)
    def watched(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        if _inside_launch.get():
            return run(kernel, *args, **kwargs)
        try:
            call = Call(kernel, args, kwargs)
        except UnknownKernel:  # the launches that it makes are watched instead
            return run(kernel, *args, **kwargs)
        token = _inside_launch.set(True)
        try:
            calls.add(call)
            launches = can_launch and all(map(_is_on_gpu, call.values.values()))
            return run(kernel, *args, **kwargs) if launches else None
        finally:
            _inside_launch.reset(token)

    return watched


@contextmanager
def watch(
    gpus: Gpus = (), *, full_compile: bool = False, progress: bool = True
) -> Iterator[Report]:
    """Does `check` for every Triton kernel that is called inside, when the block ends.

    Kernels still run if their tensors are on a GPU. Otherwise they are skipped.
    """
    from triton.runtime import Autotuner, JITFunction

    require_triton()
    calls, can_launch, report = _Calls(targets_of(gpus)), has_gpu(), Report()
    with ExitStack() as stack:
        for kind in (Autotuner, JITFunction):
            stack.enter_context(patch.object(kind, "run", _watched(kind.run, calls, can_launch)))
        if not can_launch:
            stack.enter_context(assuming(calls.targets[0]))
        yield report
    report._sections = sections_of([*calls.tasks.values()], calls.targets, full_compile, progress)
