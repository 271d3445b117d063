"""What probing and explaining give."""

from .._record import Record, field
from .plans import Finding, PlanRecord


class Counts(Record):
    """Blocks that run at once."""

    blocks_per_sm: int | None = field("On one SM.")
    concurrent_blocks: int | None = field("On the whole GPU.")


class ApiCounts(Record):
    """What the CUDA runtime's occupancy calls say. None where it gave no answer."""

    blocks_per_sm: int | None = field("Blocks on one SM.")
    clusters: int | None = field("Clusters on the whole GPU.")


class Probe(PlanRecord):
    """A plan, and what the GPU did with the same launch."""

    _main = ("gpu", "agrees", "predicted", "measured")

    predicted: Counts = field("What the model says.")
    measured: Counts = field("What was counted.")
    api: ApiCounts = field("What the CUDA runtime says.")
    agrees: bool = field("Whether the GPU did as predicted.")
    disturbed: bool = field("Whether other work interrupted it, so that it proves nothing.")
    launch_error: str | None = field("CUDA's error, if it refused the launch.")
    driver: str | None = field("The driver's version.")
    source: str | None = field("What made the trace.")
    blocks_by_sm: list[int] = field("The most blocks that were seen at once on each SM.")


class IdleShare(Record):
    """One cause of idle block slots."""

    code: str = field("The code of its finding.")
    share: float = field("Its share of all slot time, from 0 to 1.")


class SlotUse:
    """The fields that a trace or a profile adds. They are None without one."""

    __slots__ = ()

    achieved_occupancy: float | None = field("The occupancy that was reached, from 0 to 1.")
    slot_use: float | None = field("The share of the block slots' time that was used.")
    idle: list[IdleShare] | None = field("The causes of the rest of that time.")


class Explanation(SlotUse, PlanRecord):
    """A plan, and why the GPU did something else."""

    _main = ("gpu", "verdict", "findings")

    findings: list[Finding] = field("The causes, the likeliest first.")
    verdict: str = field("The conclusion, in a sentence.")
    limits_explain_it: bool = field("Whether the SM's limits alone give what was seen.")
    observed_blocks: int | None = field("The blocks that were seen at once, if that is known.")
    ruled_out: list[Finding] = field("Causes that the evidence speaks against.")
    notes: list[Finding] = field("The findings of the plan itself.")
    slot_use_inferred: float | None = field("The part of `slot_use` that was inferred, not seen.")
