import json
import operator
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._compiled import Origin, resolve
from ._gpu import Gpu, GpuName, Path, choose
from ._launch import Launch
from ._record import brief, keywords_of, parse
from ._typing import Unpack
from .results import Corun, PlanRecord
from .results.plans import Planned

#: Bit i of a batch's `limiters` stands for RESOURCES[i].
RESOURCES = (
    "warps",
    "registers",
    "shared_memory",
    "blocks",
    "barriers",
    "cluster",
    "tensor_memory",
)


def limiter_names(bits: int) -> list[str]:
    return [name for bit, name in enumerate(RESOURCES) if bits >> bit & 1]


_AT_ONCE = ("launchable", "blocks_per_sm", "concurrent_blocks", "occupancy")


class Plan(Planned, Mapping[str, Any]):
    """How many blocks of a launch run at once, why not more, and what to change.

    It is true if it can launch. The fields are keys too. Those that take work are computed when
    one is first asked for.
    """

    __slots__ = {
        **{name: vars(Planned)[name].__doc__ for name in _AT_ONCE},
        **dict.fromkeys(("_gpu", "_launch", "_limiters", "_origin", "_record", "_target_blocks")),
    }

    def __init__(
        self,
        gpu: object,
        launch: Launch,
        target_blocks: int,
        origin: Origin | None = None,
        arch: str | None = None,
    ) -> None:
        self._gpu = gpu
        self._target_blocks = target_blocks
        self._origin = origin
        self._record: PlanRecord | None = None
        (
            self.launchable,
            self.blocks_per_sm,
            self.concurrent_blocks,
            self.occupancy,
            self._limiters,
            self._launch,
        ) = _core.residency(gpu, launch, arch)

    @property
    def limiters(self) -> list[str]:  # type: ignore[override]
        """The resources that allow the fewest blocks, named as in `limits`."""
        return limiter_names(self._limiters)

    def _answer(self) -> PlanRecord:
        question = self._gpu, self._launch, self._target_blocks
        if (origin := self._origin) is None:
            return parse(PlanRecord, _core.plan(*question))
        return parse(PlanRecord, _core.plan(*question, origin.figures(), origin.smem_assumed))

    def as_dict(self) -> PlanRecord:
        """What `occplan --json` prints."""
        if self._record is None:
            self._record = self._answer()
        return self._record

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.as_dict())

    def __len__(self) -> int:
        return len(self.as_dict())

    def __bool__(self) -> bool:
        return self.launchable

    def __hash__(self) -> int:
        return hash((self.blocks_per_sm, self.concurrent_blocks, self.occupancy))

    def __getstate__(self) -> dict[str, Any]:
        """The answer itself, so that no later version changes it; and the question, to draw it."""
        return {
            "answer": self.as_dict(),
            "gpu": _core.gpu_state(self._gpu),
            "launch": json.loads(_core.keywords(self._launch)),
            "target_blocks": self._target_blocks,
            "origin": self._origin and tuple(self._origin),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        gpu, origin = _core.gpu_from_state(state["gpu"]), state["origin"]
        Plan.__init__(
            self, gpu, state["launch"], state["target_blocks"], origin and Origin(*origin)
        )
        self._record = answer = state["answer"]
        self._limiters = sum(1 << RESOURCES.index(name) for name in answer["limiters"])
        for name in _AT_ONCE:
            setattr(self, name, answer[name])

    def __repr__(self) -> str:
        return brief("Plan", self, ("kernel",) * bool(self._origin) + PlanRecord._main)

    def _repr_html_(self) -> str:
        return self._answer()._repr_html_()


def plan(
    gpu: Gpu | GpuName | None = None,
    *,
    kernel: object = None,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
    target_blocks: int = 0,
    **launch: Unpack[Launch],
) -> Plan:
    """Plans a launch. One that cannot run is an answer, not an error.

    `kernel` is a compiled Triton, CuPy, Numba or cuda.core kernel, which gives the figures that it
    knows. Without `threads`, from there or here, the best block size is found.
    """
    if target_blocks and not 0 < (target_blocks := operator.index(target_blocks)) < 2**31:
        raise ValueError(f"target_blocks: {target_blocks} is not a count of blocks")
    if kernel is None:
        handle = choose(gpu, arch, device, sms, mig, catalog)
        return Plan(handle, launch, target_blocks, None, arch if isinstance(arch, str) else None)
    handle, whole, origin = resolve(kernel, launch, gpu, arch, device, sms, mig, catalog)
    return Plan(handle, whole, target_blocks, origin)


def corun(
    gpu: Gpu | GpuName | None = None,
    *,
    first: Launch,
    second: Launch,
    arch: str | float | None = None,
    device: int | None = None,
    sms: int | None = None,
    mig: str | None = None,
    catalog: Path | None = None,
) -> Corun:
    """Whether the second kernel can join the first on an SM."""
    handle = choose(gpu, arch, device, sms, mig, catalog)
    launches = keywords_of("first", first), keywords_of("second", second)
    return parse(Corun, _core.corun(handle, *launches))
