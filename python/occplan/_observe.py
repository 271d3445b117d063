import os

from . import _core
from ._gpu import Gpu, GpuName, as_typed, choose
from ._plan import Launch
from ._record import Record, parse
from ._typing import Unpack


def probe(
    *, device: int = 0, save_trace: str | os.PathLike[str] | None = None, **launch: Unpack[Launch]
) -> Record:
    """Launches it on a live GPU, in a context of its own, and counts the blocks."""
    path = None if save_trace is None else os.fspath(save_trace)
    result: Record = parse(_core.probe(device, launch, path))
    return result


def inspect(
    path: str | os.PathLike[str],
    gpu: Gpu | GpuName | None = None,
    *,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    **launch: Unpack[Launch],
) -> Record:
    """The `kernels` of a log, profile, recording, binary or Triton cache.

    Keywords fill in what it lacks. A saved run or a timeline also has `leads`, the kernels in which
    idle SMs can cost most.
    """
    from . import _readers  # needs libelf and SQLite, which the rest does not

    if isinstance(gpu, Gpu):
        named, choice = choose(gpu, arch, device, sms, mig), as_typed(None, None, None, None, None)
    else:
        named, choice = None, as_typed(gpu, arch, device, sms, mig)
    result: Record = parse(_readers.inspect(os.fsencode(path), named, choice, launch))
    return result
