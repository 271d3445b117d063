"""What is known about a compiled kernel."""

from typing import Any, NamedTuple


class Origin(NamedTuple):
    """What a plan keeps of its kernel, beside the launch."""

    kernel: str
    stack: int | None
    spills: int | None
    smem_assumed: bool = False

    def figures(self) -> tuple[str, int, int]:
        """As the library takes it."""
        stack, spills = (-1 if size is None else size for size in (self.stack, self.spills))
        return self.kernel, stack, spills


class Loaded(NamedTuple):
    """What the driver says of a kernel, and only a GPU's limits can interpret."""

    device: int
    max_threads: int
    max_smem: int  # dynamic, as far as it has opted in
    large_clusters: bool
    one_warp_blocks: int | None


class Facts(NamedTuple):
    origin: Origin
    archs: list[str]  # the compute capabilities on which this very code is known to run
    launch: dict[str, Any]
    loaded: Loaded | None = None
