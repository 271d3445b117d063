import json
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count, takewhile
from typing import Protocol, runtime_checkable

from . import _core
from ._record import Table, brief, typed
from .results import GpuInfo

WARP_SIZE = 32
Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@runtime_checkable
class DeviceProperties(Protocol):
    """What torch.cuda.get_device_properties gives."""

    @property
    def multi_processor_count(self) -> int: ...


GpuName = Path | DeviceProperties


class Gpu:
    """A GPU chosen as on the command line: by name, file or architecture, or else a live one.

    `gpu` may also be PyTorch's device properties, or the output of deviceQuery or nvidia-smi.
    `catalog` is a JSON file that adds GPUs and architectures.

    Every function takes these keywords too. Making one yourself saves reading a file each time.
    Two are equal when all their figures are, and a pickle holds the figures, so it needs no file.
    """

    __slots__ = ("handle",)

    def __init__(
        self,
        gpu: GpuName | None = None,
        arch: str | float | None = None,
        device: int | None = None,
        sms: int | None = None,
        mig: str | None = None,
        *,
        catalog: Path | None = None,
    ) -> None:
        self.handle = _core.gpu(as_typed(gpu, arch, device, sms, mig), read_catalog(catalog))

    @property
    def info(self) -> GpuInfo:
        """Its name, architecture, SM count and main limits."""
        return describe(self.handle)

    def __getstate__(self) -> str:
        return _core.gpu_state(self.handle)

    def __setstate__(self, state: str) -> None:
        self.handle = _core.gpu_from_state(state)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Gpu):
            return NotImplemented
        return self is other or self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __repr__(self) -> str:
        return brief("Gpu", self.info, ("name", "arch", "sms"))

    def _repr_html_(self) -> str:
        return self.info._repr_html_()


def describe(handle: object) -> GpuInfo:
    return typed(GpuInfo, json.loads(_core.describe(handle)))


def read_catalog(path: Path | None) -> object:
    """Afresh each time, because the file may change."""
    return None if path is None else _core.catalog(os.fsencode(path))


def words_of(texts: Mapping[str, Path | None], **figures: object) -> list[tuple[str, bytes]]:
    """Keywords as the command's flags, without those that are None."""
    spelled = {key: None if value is None else str(value) for key, value in figures.items()}
    return [
        (key.rstrip("_").replace("_", "-"), os.fsencode(text))
        for key, text in {**texts, **spelled}.items()
        if text is not None
    ]


def as_typed(
    gpu: GpuName | None,
    arch: str | float | None,
    device: int | None,
    sms: int | None,
    mig: str | None,
) -> list[tuple[str, bytes]]:
    """The choice as it would be typed, so that the library makes it as it does for the command."""
    if isinstance(gpu, bytes | os.PathLike):
        gpu = os.path.join(os.curdir, os.fsdecode(gpu))
    elif isinstance(gpu, DeviceProperties):
        gpu = repr(gpu)
    elif not isinstance(gpu, str | None):
        raise TypeError(
            f"gpu: expected a name, a file, a Gpu or PyTorch's device properties, not {gpu!r:.60}"
        )
    return words_of({"gpu": gpu}, arch=arch, device=device, sms=sms, mig=mig)


@lru_cache(maxsize=256)
def _remembered(
    gpu: str | None, arch: str | float | None, device: int | None, sms: int | None, mig: str | None
) -> object:
    """None for a file, which may change."""
    is_file = gpu is not None and os.path.exists(gpu)
    return None if is_file else Gpu(gpu, arch, device, sms, mig).handle


def choose(
    gpu: Gpu | GpuName | None,
    arch: str | float | None,
    device: int | None,
    sms: int | None,
    mig: str | None,
    catalog: Path | None,
) -> object:
    if catalog is None and (gpu is None or isinstance(gpu, str)):
        return _remembered(gpu, arch, device, sms, mig) or Gpu(gpu, arch, device, sms, mig).handle
    if not isinstance(gpu, Gpu):
        return Gpu(gpu, arch, device, sms, mig, catalog=catalog).handle
    if (arch, device, sms, mig, catalog) != (None, None, None, None, None):
        raise ValueError(
            "a Gpu is complete: give arch, device, sms, mig or catalog when you make it"
        )
    return gpu.handle


def choose_later(
    gpu: Gpu | GpuName | None,
    arch: str | float | None,
    device: int | None,
    sms: int | None,
    mig: str | None,
    catalog: Path | None,
) -> tuple[list[tuple[str, bytes]], list[object], object]:
    """Flags, a Gpu's handle and a catalog, for the library to choose: a file may name the GPU."""
    if isinstance(gpu, Gpu):
        return [], [choose(gpu, arch, device, sms, mig, catalog)], None
    return as_typed(gpu, arch, device, sms, mig), [], read_catalog(catalog)


Gpus = Gpu | GpuName | Iterable[Gpu | GpuName]


def list_gpus(given: Gpus, catalog: Path | None = None) -> list[Gpu]:
    """One GPU, several, or their names with commas."""
    if isinstance(given, str):
        is_output = "\n" in given or "major=" in given
        given = [given] if is_output else [name.strip() for name in given.split(",")]
    listed = [given] if isinstance(given, Gpu | bytes | os.PathLike | DeviceProperties) else given
    return [gpu if isinstance(gpu, Gpu) else Gpu(gpu, catalog=catalog) for gpu in listed]


def gpus(*, catalog: Path | None = None) -> list[GpuInfo]:
    """The built-in GPUs, and those of `catalog`."""
    known = read_catalog(catalog)
    return Table(map(describe, takewhile(bool, (_core.gpu_at(known, i) for i in count()))))
