import os

from ._gpu import GpuName, Path, list_gpus, read_catalog, words_of
from ._record import parse
from .results import Comparison


def compare(
    old: Path,
    new: Path,
    *,
    max_slowdown: float | None = None,
    gpu: GpuName | None = None,
    catalog: Path | None = None,
) -> Comparison:
    """What became slower or faster between two saved runs or timelines.

    With `max_slowdown`, in percent, the result is false if that gate fails or cannot be judged.
    """
    from . import _readers  # needs libelf, which the rest does not

    words = words_of({}, max_slowdown=max_slowdown)
    words += [("", os.fsencode(path)) for path in (old, new)]
    handles = [each.handle for each in list_gpus(() if gpu is None else [gpu], catalog)]
    return parse(Comparison, _readers.compare(words, handles, read_catalog(catalog), {}))
