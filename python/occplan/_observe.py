import operator
import os

from . import _core
from ._gpu import Gpu, GpuName, Path, choose_later, read_catalog, words_of
from ._launch import Launch
from ._record import parse
from ._typing import Unpack
from .results import Inspection, Probe


def probe(
    *,
    device: int = 0,
    save_trace: Path | None = None,
    catalog: Path | None = None,
    **launch: Unpack[Launch],
) -> Probe:
    """Launches it on a live GPU, in a context of its own, and counts the blocks."""
    words = words_of({"save_trace": save_trace}, device=operator.index(device))
    return parse(Probe, _core.probe(words, read_catalog(catalog), launch))


def inspect(
    path: Path,
    gpu: Gpu | GpuName | None = None,
    *,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
    **launch: Unpack[Launch],
) -> Inspection:
    """The `kernels` of a log, profile, recording, binary or Triton cache.

    Keywords fill in what it lacks. A saved run or a timeline also has `leads`, the kernels in which
    idle SMs can cost most.
    """
    from . import _readers  # needs libelf and SQLite, which the rest does not

    words, gpus, known = choose_later(gpu, arch, device, sms, mig, catalog)
    words.append(("", os.fsencode(path)))
    return parse(Inspection, _readers.inspect(words, gpus, known, launch))
