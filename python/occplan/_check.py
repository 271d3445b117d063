import os
from collections.abc import Iterable

from ._gpu import Gpus, Path, list_gpus, read_catalog, words_of
from ._launch import Launch
from ._record import parse
from ._typing import Unpack
from .results import Check


class CheckSettings(Launch, total=False):
    min_blocks: int | None
    min_occupancy: float | str | None
    max_spill: int | str | None
    max_stack: int | str | None
    stubs: str | None
    driver: str | float | None
    targets: str | None
    file: str | None
    skip_file: str | None


def check(
    *files: Path | Iterable[Path],
    gpus: Gpus = (),
    config: Path | None = None,
    launches: Path | None = None,
    baseline: Path | None = None,
    kernel: str | None = None,
    catalog: Path | None = None,
    **settings: Unpack[CheckSettings],
) -> Check:
    """Whether every kernel of the files runs on every GPU: `passed`, `cells` and `gate_failures`.

    A file may be a wheel, a conda package or a folder; `files` then sums up each one inside.
    A check that fails is an answer, not an error. Without `gpus` it takes those of the project
    file, or else the common ones. As for the command, that file is `occplan.ini` if there is one.
    """
    from . import _readers  # needs libelf, which the rest does not

    words = words_of(
        {"config": config, "launches": launches, "baseline": baseline, "kernel": kernel}
    )
    for given in files:
        paths = [given] if isinstance(given, str | bytes | os.PathLike) else given
        words += [("", os.fsencode(path)) for path in paths]
    handles = [gpu.handle for gpu in list_gpus(gpus, catalog)]
    return parse(Check, _readers.check(words, handles, read_catalog(catalog), settings))
