"""What inspecting and checking files give."""

from .._record import Record, field
from .observations import SlotUse
from .plans import Finding, GpuInfo, PlanRecord


class Resources:
    """The fields of any kernel that was read. A figure is None where the file does not say."""

    __slots__ = ()

    symbol: str = field("The kernel's name as the file has it.")
    regs: int | None = field("Registers per thread.")
    static_smem: int | None = field("Bytes of static shared memory.")
    smem: int | None = field("Bytes of dynamic shared memory.")
    threads: list[int] | None = field("The block's x, y and z.")
    grid: list[int] | None = field("The grid's x, y and z, in blocks.")
    cluster: list[int] | None = field("The cluster's x, y and z, in blocks.")


class Built(Resources):
    """The fields of one build of a kernel."""

    __slots__ = ()

    file: str = field("The file that it was read from.")
    format: str = field("The kind of that file, such as 'ptxas' or 'cubin'.")
    arch: str | None = field("The compute capability that it was built for, such as '9.0'.")
    target: str | None = field("The compiler's target, such as 'sm_90a'.")
    note: str | None = field("What else to know about these figures.")
    barriers: int | None = field("Named barriers.")
    tmem_columns: int | None = field("Columns of tensor memory.")
    stack: int | None = field("Bytes of stack for each thread.")
    spills: int | None = field("Bytes of spills.")
    launch_bounds: int | None = field("The kernel's own limit on threads in a block.")


class BestLaunch(Record):
    """A kernel without a known block size: at its best one, or as a profiler stated it."""

    arch: str | None = field("The compute capability that this holds for.")
    threads: int | None = field("Threads in a block.")
    threads_chosen: bool = field("Whether that size was searched for.")
    launchable: bool = field("Whether CUDA accepts it.")
    blocks_per_sm: int = field("Blocks at once on one SM.")
    occupancy: float | None = field("The share of an SM's warp slots that are filled.")
    limiters: list[str] = field("The resources that allow the fewest blocks.")


class Kernel(Built, SlotUse, Record):
    """A kernel of a file. The fields from `launches` on are those of a recording."""

    _main = ("name", "target", "regs", "static_smem", "smem")

    name: str = field("The kernel's name, demangled.")
    plan: PlanRecord | None = field("Its plan, where the block size and the GPU are known.")
    best: BestLaunch | None = field("What stands in for the plan without a block size.")
    verdict: str | None = field("What explains its achieved occupancy, if a profile has one.")
    causes: list[Finding] | None = field("The causes behind that verdict.")
    launches: int | None = field("How often it was launched in this way.")
    microseconds: float | None = field("The time of those launches, added up.")
    untimed: int | None = field("How many of them have no time.")
    share: float | None = field("Its share of the recording's time, from 0 to 1.")
    waves: float | None = field("The grid divided by the blocks at once.")
    idle_sms: int | None = field("SMs that its grid leaves without a block.")
    idle_microseconds: float | None = field("The most time that idle SMs can cost it.")
    library: str | None = field("The library that it belongs to, if that is recognised.")
    advice: Finding | None = field("The change to try.")
    recorded_gpu: str | None = field("The name of the GPU that it ran on.")

    def _row(self) -> dict[str, object]:
        planned = self.plan or self.best or Record()
        return super()._row() | {name: planned.get(name) for name in ("blocks_per_sm", "limiters")}


class Lead(Record):
    """A kernel of a recording in which idle SMs can cost much."""

    name: str = field("The kernel's name.")
    index: int = field("The place in `kernels` of its costliest launch.")
    idle_microseconds: float = field("The most time that idle SMs can cost it.")
    share: float = field("The same, as a share of the recording's time.")


class Refusal(Resources, Record):
    """A call that CUDA refused during a recorded run."""

    _main = ("name", "call", "error")

    name: str = field("The kernel's name, demangled.")
    call: str = field("The CUDA function that failed.")
    error: int = field("CUDA's error number.")
    launches: int = field("How often it failed in this way.")
    recorded_gpu: str | None = field("The name of the GPU.")
    findings: list[Finding] = field("The causes.")


class Side(Record):
    """A kernel's figures on one side of a comparison with a baseline."""

    state: str | None = field("As for a cell.")
    target: str | None = field("The compiler's target.")
    threads: int | None = field("Threads in a block.")
    regs: int | None = field("Registers per thread.")
    smem: int | None = field("Bytes of shared memory.")
    spills: int | None = field("Bytes of spills.")
    stack: int | None = field("Bytes of stack for each thread.")
    blocks_per_sm: int | None = field("Blocks at once on one SM.")


class Change(Record):
    """How a kernel differs from the baseline."""

    _main = ("kernel", "change", "gpu_id")

    kernel: str = field("The kernel's name, demangled.")
    symbol: str | None = field("Its name as the file has it.")
    change: str = field("'changed', 'added' or 'removed'.")
    gpu_id: str | None = field("The GPU on which it changed.")
    before: Side | None = field("Its figures in the baseline.")
    after: Side | None = field("Its figures now.")


class Inspection(Record):
    """The kernels of a file."""

    _main = ("kernels", "findings")

    schema: int = field("The version of the JSON's layout, now 1.")
    kernels: list[Kernel] = field("Each kernel. A recording has the one with the most time first.")
    findings: list[Finding] = field("What could not be read or was not recorded, and why.")
    launches: int | None = field("For a recording, the count of its launches.")
    microseconds: float | None = field("For a recording, their time added up.")
    leads: list[Lead] | None = field("For a recording, where idle SMs can cost most.")
    refused: list[Refusal] | None = field("For a saved run, the calls that CUDA refused.")
    gate_failures: list[str] | None = field("With a gate, a sentence for each failure.")
    gate_notes: list[Finding] | None = field("With a gate, what was assumed.")


class Cell(Built, Record):
    """One kernel on one GPU."""

    _main = ("kernel", "gpu_id", "state", "gate_failed")

    kernel: str = field("The kernel's name, demangled.")
    gpu_id: str = field("The GPU's short name.")
    gpu_arch: str = field("The GPU's compute capability.")
    state: str = field("'runs', 'cannot_launch', 'no_image', 'jit' or 'unknown'.")
    reason: Finding | None = field("Why it is in that state, unless it runs.")
    assumed: list[str] = field("What was assumed: 'threads', 'smem', 'target' or 'linked'.")
    gate_failed: bool = field("Whether a gate fails here, or cannot be judged.")
    plan: PlanRecord | None = field("Its plan, where there are figures for one.")


class Check(Record):
    """Whether every kernel runs on every GPU."""

    _main = ("passed", "cells", "gate_failures")

    schema: int = field("The version of the JSON's layout, now 1.")
    passed: bool = field("Whether no gate fails, and each cell runs or would be compiled.")
    gpus: list[GpuInfo] = field("The GPUs that were checked.")
    cells: list[Cell] = field("Kernel by kernel, and within each GPU by GPU.")
    gate_failures: list[str] = field("A sentence for each failure of a gate.")
    gate_notes: list[Finding] = field("What was assumed.")
    changes: list[Change] | None = field("With a baseline, how the kernels differ from it.")
