"""The GPU that Triton launches on."""

from contextlib import suppress
from functools import lru_cache

from .._core import NoGpuError
from .._gpu import Gpu
from ._stand_in import assumed_gpu, target_of


def has_gpu() -> bool:
    from triton.runtime import driver

    try:
        driver.active.get_current_target()
    except RuntimeError:
        return False
    return True


def as_pytorch_sees(device: int | None) -> Gpu:
    import torch

    seen = torch.cuda.get_device_properties(device)
    with suppress(ValueError):
        named = Gpu(seen.name, sms=seen.multi_processor_count)
        if target_of(named).capability == seen.major * 10 + seen.minor:
            return named
    return Gpu(arch=f"{seen.major}.{seen.minor}", sms=seen.multi_processor_count)


@lru_cache
def _live_gpu(device: int | None) -> Gpu:
    try:
        return Gpu(device=device)
    except NoGpuError:
        # Triton needs no CUDA toolkit, so many of its users build occplan without one.
        if not has_gpu():
            raise
        return as_pytorch_sees(device)


def launch_gpu(device: int | None = None) -> Gpu:
    return assumed_gpu() or _live_gpu(device)
