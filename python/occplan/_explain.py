import operator
import os
import re
from collections.abc import Iterable, Mapping

from ._compiled import resolve
from ._gpu import Gpu, GpuName, Path, choose_later, words_of
from ._launch import Launch
from ._record import parse
from ._typing import Unpack
from .results import Explanation

Timings = Mapping[int, float] | Iterable[tuple[int, float]]


def _points(timings: Timings) -> list[tuple[int, float]]:
    try:
        pairs = timings.items() if isinstance(timings, Mapping) else timings
        points = [(operator.index(blocks), float(time)) for blocks, time in pairs]
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"timings: expected a file, or pairs of a block count and a time ({error})"
        ) from None
    for blocks, _ in points:
        if not 0 < blocks < 2**63:
            raise ValueError(f"timings: {blocks} is not a count of blocks")
    return points


def _with_keywords(message: str, keywords: Iterable[str]) -> str:
    """The library names the command's flags."""
    flags = {f"--{name.rstrip('_').replace('_', '-')}": name for name in keywords}
    return re.sub(r"(?<!\S)--[a-z-]+", lambda flag: flags.get(flag[0], flag[0]), message)


def explain(
    gpu: Gpu | GpuName | None = None,
    *,
    observed_blocks: int | None = None,
    observed_blocks_per_sm: int | None = None,
    achieved_occupancy: float | str | None = None,
    timings: Path | Timings | None = None,
    trace: Path | None = None,
    solo_trace: Path | None = None,
    from_: Path | None = None,
    kernel: object = None,
    local_bytes: int | str | None = None,
    working_set: int | str | None = None,
    streams: int | None = None,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
    **launch: Unpack[Launch],
) -> Explanation:
    """Why block slots stood idle, or fewer blocks ran at once than you expected.

    Say what you saw with one of `observed_blocks`, `observed_blocks_per_sm`, `achieved_occupancy`,
    `timings` and `trace`, or give a profile as `from_`. `timings` is a CSV file, or the kernel's
    time for each block count. `kernel` is a name to choose in `from_`, or a compiled kernel.
    """
    from . import _readers  # needs libelf and SQLite, which the rest does not

    origin = None
    if kernel is None or isinstance(kernel, str):
        words, gpus, known = choose_later(gpu, arch, device, sms, mig, catalog)
    elif from_ is not None or trace is not None:
        raise ValueError("kernel: from_ and trace have their own figures; leave out the kernel")
    else:
        named, launch, origin = resolve(kernel, launch, gpu, arch, device, sms, mig, catalog)
        words, gpus, known, kernel = [], [named], None, None
        local_bytes = origin.stack if local_bytes is None else local_bytes
    points = None
    if timings is not None and not isinstance(timings, str | bytes | os.PathLike):
        points, timings = _points(timings), None
    paths = {"timings": timings, "trace": trace, "solo_trace": solo_trace, "from_": from_}
    figures = {
        "observed_blocks": observed_blocks,
        "observed_blocks_per_sm": observed_blocks_per_sm,
        "achieved_occupancy": achieved_occupancy,
        "local_bytes": local_bytes,
        "working_set": working_set,
        "streams": streams,
        "kernel": kernel,
    }
    words += words_of(paths, **figures)
    try:
        answer = _readers.explain(words, gpus, known, launch, points, origin and origin.figures())
    except ValueError as error:
        raise ValueError(
            _with_keywords(str(error), [*paths, *figures, "threads", "regs", "arch"])
        ) from None
    return parse(Explanation, answer)
