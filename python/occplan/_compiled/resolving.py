"""A kernel's facts, the caller's keywords and a GPU -> one launch."""

import json
import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from .. import _core
from .._gpu import Gpu, GpuName, Path, choose, describe
from .._launch import Launch
from .facts import Facts, Loaded, Origin
from .libraries import facts_of

PORTABLE_CLUSTER = 8
CALLER = 4  # the stack level of whoever called plan or explain


def _figures(launch: Mapping[str, object]) -> dict[str, Any]:
    """Checked and in one spelling, without those that have their default."""
    figures: dict[str, Any] = json.loads(_core.keywords(launch))
    return figures


def _count(dims: int | str) -> int:
    return math.prod(map(int, str(dims).split("x")))


def _own_gpu(facts: Facts, sms: int | None, mig: str | None, catalog: Path | None) -> object:
    """The GPU that it is loaded on, or device 0 if that can run it, or else its architecture."""
    with suppress(_core.NoGpuError):
        device = facts.loaded.device if facts.loaded else 0
        if describe(choose(None, None, device, None, None, catalog)).arch in facts.archs:
            return choose(None, None, device, sms, mig, catalog)
    return choose(None, facts.archs[0], None, sms, mig, catalog)


def _inferred(gpu: object, known: dict[str, Any], loaded: Loaded) -> dict[str, int]:
    """The driver has no attribute for launch bounds or barriers, but it shows their effects."""
    one_warp = {key: known.get(key) for key in ("regs", "static_smem", "carveout")} | {
        "threads": 32
    }
    inferred = {}
    # Registers lower the driver's figure too, and that is no bound.
    if loaded.max_threads < json.loads(_core.plan(gpu, one_warp, 0)[0])["max_threads_per_block"]:
        inferred["launch_bounds"] = loaded.max_threads
    if (barriers := _core.barriers(gpu, one_warp, loaded.one_warp_blocks or 0)) > 1:
        inferred["barriers"] = barriers
    return inferred


def _lacks_opt_in(gpu: object, launch: dict[str, Any], loaded: Loaded) -> bool:
    figures = _figures(launch)
    threads = _count(figures.get("threads", loaded.max_threads))
    smem = figures.get("smem", 0) + figures.get("smem_per_thread", 0) * threads
    if smem <= loaded.max_smem:
        return _count(figures.get("cluster", 1)) > PORTABLE_CLUSTER and not loaded.large_clusters
    if "threads" in figures and _core.residency(gpu, launch | {"no_opt_in": True})[0]:
        warnings.warn(
            f"the kernel's limit on dynamic shared memory was lowered to {loaded.max_smem} B, so "
            f"CUDA refuses {smem} B; the plan assumes that you raise it",
            stacklevel=CALLER,
        )
    return True


def _warn_of_replaced(name: str, known: dict[str, Any], given: dict[str, Any]) -> None:
    for key in sorted(known.keys() & given.keys()):
        if known[key] and _figures({key: known[key]}) != _figures({key: given[key]}):
            message = f"{key}={given[key]!r} is used, not the {known[key]} of {name}"
            warnings.warn(message, stacklevel=CALLER)


def resolve(
    kernel: object,
    keywords: Launch,
    gpu: Gpu | GpuName | None,
    arch: str | float | None,
    device: int | None,
    sms: int | None,
    mig: str | None,
    catalog: Path | None,
) -> tuple[object, Launch, Origin]:
    """The GPU's handle, the launch, and what else a plan says of the kernel."""
    facts = facts_of(kernel)
    name = facts.origin.kernel
    if gpu is None and arch is None and device is None:
        handle = _own_gpu(facts, sms, mig, catalog)
    else:
        handle = choose(gpu, arch, device, sms, mig, catalog)
    chosen = describe(handle)
    if chosen.arch not in facts.archs:
        raise ValueError(
            f"kernel: {name} is compiled for compute capability {facts.archs[-1]}, and its "
            f"registers and shared memory may differ when it is compiled for {chosen.arch}. To "
            "plan these figures there all the same, use plan(gpu, **plan(kernel=kernel).launch)."
        )
    known = facts.launch | (_inferred(handle, facts.launch, facts.loaded) if facts.loaded else {})
    given = {key: value for key, value in keywords.items() if value is not None}
    _warn_of_replaced(name, known, given)
    launch = known | given
    if facts.loaded and "no_opt_in" not in given:
        launch["no_opt_in"] = _lacks_opt_in(handle, launch, facts.loaded) or None
    smem_assumed = not launch.keys() & {"smem", "smem_per_thread"}
    return handle, cast(Launch, launch), facts.origin._replace(smem_assumed=smem_assumed)
