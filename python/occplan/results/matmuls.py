"""What planning and ranking matmuls give."""

from typing import ClassVar

from .._record import Record, field
from .plans import Finding, OnGpu, PlanRecord


class Tiling(Record):
    """One config of a matmul."""

    _main: ClassVar[tuple[str, ...]] = ("block_m", "block_n", "block_k", "num_warps", "num_stages")

    block_m: int = field("Rows of the output tile.")
    block_n: int = field("Columns of the output tile.")
    block_k: int = field("The depth of one step.")
    num_warps: int | None = field("Warps in a block. None for the style's own choice.")
    num_stages: int | None = field("Stages of the pipeline. None for the style's own choice.")
    skew: int = field("Bytes of padding after each row in shared memory.")
    split_k: int = field("Blocks that share the depth of one tile.")
    cluster: list[int] = field("Blocks in a cluster, along M and N.")


class RankedConfig(Tiling):
    """A config, and how it is expected to do."""

    _main = (*Tiling._main, "smem", "launchable", "microseconds")

    index: int = field("Its place among the configs that were given.")
    smem: int = field("Its bytes of shared memory.")
    launchable: bool = field("Whether it is expected to launch.")
    impossible: bool = field("Whether it cannot launch, whatever the estimates got wrong.")
    blocks_per_sm: int = field("Its blocks on one SM.")
    spill_risk: str = field("How likely its registers are to spill.")
    microseconds: float | None = field("Its estimated time. None where there is no estimate.")


class OfProblem:
    """The fields that say what is multiplied."""

    __slots__ = ()

    style: str = field("The kind of kernel, such as 'triton'.")
    dtype: str = field("The type of A.")
    b_dtype: str = field("The type of B.")
    layout: str = field("Whether A and B lie by rows or by columns, such as 'rc'.")
    loads: str = field("How tiles are loaded.")
    persistent: bool = field("Whether a block goes on to further tiles.")
    cache: str = field("Whether the L2 cache is taken to be warm or cold.")
    shape: list[int] | None = field("M, N and K, if they were given.")


class SmemBreakdown(Record):
    """What a matmul's shared memory holds, in bytes."""

    operands: int = field("The tiles of A and B, over all stages.")
    epilogue: int = field("The output on its way out.")
    barriers: int = field("The pipeline's barriers.")
    epilogue_reuses_operands: bool = field("Whether the first two share their room.")


class MatmulPlan(OfProblem, PlanRecord):
    """The plan of one config of a matmul."""

    _main = ("gpu", "launchable", "blocks_per_sm", "smem", "regs", "microseconds")

    config: Tiling = field("The config, with its defaults filled in.")
    smem: int = field("Its bytes of shared memory.")
    smem_breakdown: SmemBreakdown = field("What those bytes hold.")
    smem_estimated: bool = field("Whether `smem` is an estimate.")
    regs: int = field("Its registers per thread.")
    regs_estimated: bool = field("Whether `regs` is an estimate.")
    spill_risk: str = field("How likely its registers are to spill.")
    tmem_columns: int = field("Its columns of tensor memory.")
    blocks: int | None = field("Blocks in the grid. This and the next five need a shape.")
    tile_waste: float | None = field("The share of the work that falls outside the matrices.")
    wave_waste: float | None = field("The share of block slots that the last wave leaves idle.")
    microseconds: float | None = field("The estimated time.")
    tensor_instructions: int | None = field("Tensor-core instructions in the whole launch.")
    tensor_instructions_sum: str | None = field("How that count comes about.")
    alternatives: list[Tiling] = field("The nearest configs that fit, when this one does not.")


class Ranking(OfProblem, OnGpu, Record):
    """Configs of a matmul, by their estimated time."""

    _main = ("gpu", "shape", "dtype", "configs")

    configs: list[RankedConfig] = field("The configs, the best first.")
    caveat: str | None = field("Why the order is in doubt. None where the model was measured.")
    findings: list[Finding] = field("The caveat, as a finding.")
