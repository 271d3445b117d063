"""Makes Triton build for a GPU that is not there. Other threads keep the real driver."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._gpu import WARP_SIZE, Gpu


class Target(NamedTuple):
    gpu: Gpu
    id: str
    capability: int  # 90 for 9.0
    sms: int | None


def target_of(gpu: Gpu) -> Target:
    info = gpu.info
    return Target(gpu, info.id or info.name, int(info.arch.replace(".", "")), info.sms)


class _AbsentGpu:
    """As much of a driver as compiling asks for."""

    def __init__(self, target: Target) -> None:
        self.target = target

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", self.target.capability, WARP_SIZE)

    def get_current_device(self) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_current_stream(self, _device: int) -> int:
        return 0


class _Thread(threading.local):
    driver: _AbsentGpu | None = None


_thread = _Thread()


class _Switch:
    """Triton's active driver for as long as any thread assumes a GPU."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.real: Any = None
        self.state: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(_thread.driver or self.real.active, name)

    def __enter__(self) -> None:
        from triton.runtime import driver

        with self.lock:
            if not self.users:
                # Reading `active` would start the real driver, which fails without a GPU.
                self.real, self.state = copy.copy(driver), dict(vars(driver))
                driver.set_active(self)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        from triton.runtime import driver

        with self.lock:
            self.users -= 1
            if not self.users:
                vars(driver).update(self.state)


_switch = _Switch()


@contextmanager
def assuming(target: Target) -> Iterator[None]:
    before, _thread.driver = _thread.driver, _AbsentGpu(target)
    try:
        with _switch:
            yield
    finally:
        _thread.driver = before


def assumed_gpu() -> Gpu | None:
    return _thread.driver.target.gpu if _thread.driver else None
