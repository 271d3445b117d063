import os
import sys

from ._gpu import GpuName, Path, list_gpus, read_catalog, words_of
from ._launch import Launch
from ._record import parse
from ._typing import Unpack
from .results import Tuning


def tune(
    *files: Path,
    gpu: GpuName | None = None,
    kernel: str | None = None,
    top: int | None = None,
    ptxas: Path | None = None,
    catalog: Path | None = None,
    **launch: Unpack[Launch],
) -> Tuning:
    """Rebuilds the kernels of binaries or PTX files at each step of blocks per SM.

    Each of its `kernels` has `forms`, with the compiler's own figures and the `line` to write.
    It needs ptxas, but no GPU.
    """
    from . import _readers  # needs libelf, which the rest does not

    texts = {"kernel": kernel, "ptxas": ptxas, "python_prefix": sys.prefix}
    words = words_of(texts, top=top) + [("", os.fsencode(path)) for path in files]
    handles = [each.handle for each in list_gpus(() if gpu is None else [gpu], catalog)]
    return parse(Tuning, _readers.tune(words, handles, read_catalog(catalog), launch))
