import os
from functools import lru_cache

from . import _core
from ._record import Record, parse

GpuName = str | os.PathLike[str]


class Gpu:
    """A GPU chosen as on the command line: by name or file, by architecture, or else a live one.

    Every function takes these keywords too. Making one yourself saves reading a file each time.
    """

    __slots__ = ("handle",)

    def __init__(
        self,
        gpu: GpuName | None = None,
        arch: str | float | None = None,
        device: int | None = None,
        sms: int | None = None,
        mig: str | None = None,
    ) -> None:
        if sum(choice is not None for choice in (gpu, arch, device)) > 1:
            raise ValueError("give only one of gpu, arch and device")
        if sms is not None and mig is not None:
            raise ValueError("sms: a MIG profile has its own SM count; give only one")
        for name, number in (("sms", sms), ("device", device)):
            if number is not None and not 0 <= number < 2**31:
                raise ValueError(f"{name}: {number} is out of range")
        if gpu is not None:
            kind, text = "file" if _is_file(gpu) else "name", os.fspath(gpu)
        else:
            kind, text = "device" if arch is None else "arch", str(arch)
        self.handle = _core.gpu(kind, text, device or 0, -1 if sms is None else sms, mig)


def _is_file(gpu: GpuName) -> bool:
    return not isinstance(gpu, str) or "/" in gpu or gpu.endswith((".json", ".txt", ".log"))


@lru_cache(maxsize=256)
def _remembered(
    gpu: str | None, arch: str | float | None, device: int | None, sms: int | None, mig: str | None
) -> object:
    """None for a file, which may change."""
    return None if gpu is not None and _is_file(gpu) else Gpu(gpu, arch, device, sms, mig).handle


def choose(
    gpu: Gpu | GpuName | None,
    arch: str | float | None,
    device: int | None,
    sms: int | None,
    mig: str | None,
) -> object:
    if gpu is None or isinstance(gpu, str):
        return _remembered(gpu, arch, device, sms, mig) or Gpu(gpu, arch, device, sms, mig).handle
    if not isinstance(gpu, Gpu):
        return Gpu(gpu, arch, device, sms, mig).handle
    if (arch, device, sms, mig) != (None, None, None, None):
        raise ValueError("a Gpu is complete: give arch, device, sms or mig when you make it")
    return gpu.handle


def gpus() -> list[Record]:
    """The built-in catalogue."""
    catalogue: list[Record] = parse(_core.gpus())
    return catalogue
