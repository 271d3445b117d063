"""What planning one launch gives."""

from typing import ClassVar

from .._record import Record, field


class Finding(Record):
    """A cause, a refusal or a remark, and how sure it is."""

    _main = ("code", "confidence", "message")

    code: str = field("A permanent name, such as 'wave_tail'. docs/findings.md lists them.")
    message: str = field("What was found, in a sentence.")
    confidence: str = field("'certain', 'measured', 'likely' or 'possible'.")
    evidence: str | None = field("What it rests on.")
    experiment: str | None = field("What would settle it.")
    fix: str | None = field("What to change.")
    cuda_error: str | None = field("What CUDA or the compiler says when it refuses the launch.")


class Limits(Record):
    """The blocks per SM that each resource allows. None stands for no limit."""

    warps: int | None = field("By the SM's warp slots.")
    registers: int | None = field("By its registers.")
    shared_memory: int | None = field("By its shared memory.")
    blocks: int | None = field("By its block slots.")
    barriers: int | None = field("By its named barriers.")
    cluster: int | None = field("By what a cluster launch may use.")
    tensor_memory: int | None = field("By its tensor memory.")


class LaunchFigures(Record):
    """Keywords of a launch, as `plan` takes them. Those that have their default are left out."""

    threads: int | str | None = field("Threads in a block, such as 256 or '16x16'.")
    regs: int | None = field("Registers per thread.")
    smem: int | None = field("Bytes of dynamic shared memory.")
    static_smem: int | None = field("Bytes of static shared memory.")
    smem_per_thread: int | None = field("More bytes of dynamic shared memory for each thread.")
    barriers: int | None = field("Named barriers.")
    carveout: int | None = field("The carve-out hint, in percent.")
    grid: int | str | None = field("Blocks in the grid.")
    cluster: int | str | None = field("Blocks in a cluster.")
    cluster_policy: str | None = field("'balance', or None to spread.")
    cooperative: bool | None = field("True for a cooperative launch.")
    tmem_columns: int | None = field("Columns of tensor memory.")
    launch_bounds: int | None = field("The kernel's own limit on threads in a block.")
    no_opt_in: bool | None = field("True without the opt-ins for large shared memory and clusters.")

    def __repr__(self) -> str:
        return dict.__repr__(self)


class Gain(Record):
    """A change that puts more warps on an SM."""

    _main = ("changes", "blocks_per_sm", "occupancy", "message")

    changes: LaunchFigures = field("The keywords to change, with their new values.")
    blocks_per_sm: int = field("Blocks per SM after the change.")
    occupancy: float = field("Occupancy after the change, from 0 to 1.")
    message: str = field("The change, in words.")
    line: str | None = field("The code to write, where there is such a line.")
    risk: str = field("What the change may cost.")


class Headroom(Record):
    """The most that loses no block. None when no block fits."""

    regs: int | None = field("Registers per thread.")
    smem: int | None = field("Bytes of dynamic shared memory.")


class Target(Record):
    """What reaches a wanted count of blocks by changing one thing. None where that cannot."""

    blocks_per_sm: int = field("The count that was asked for.")
    carveout: int | None = field("The least carve-out hint, in percent.")
    smem: int | None = field("The most bytes of dynamic shared memory.")
    regs: int | None = field("The most registers per thread.")
    threads: int | None = field("The most threads in a block.")


class OnGpu:
    """The fields that say which GPU an answer is for."""

    __slots__ = ()

    schema: int = field("The version of the JSON's layout, now 1.")
    gpu: str = field("The GPU's name.")
    gpu_id: str = field("Its short name, as `gpu` takes it.")
    arch: str = field("Its compute capability, such as '9.0'.")
    sms: int | None = field("Its usable SMs. None when they are unknown.")
    mig: str | None = field("The MIG profile, if one was chosen.")


class Planned(OnGpu):
    """The fields of every answer that plans a launch."""

    __slots__ = ()

    launch: LaunchFigures = field("The launch that was planned.")
    threads: int = field("Threads in a block.")
    threads_chosen: bool = field("Whether the block size was searched for, as none was given.")
    launchable: bool = field("Whether CUDA accepts it. If not, the first finding says why.")
    blocks_per_sm: int = field("Blocks that the hardware holds at once on one SM.")
    api_blocks_per_sm: int = field("What NVIDIA's occupancy API says, which can differ.")
    concurrent_blocks: int | None = field("Blocks at once on the GPU. None without an SM count.")
    upper_bound: bool = field("Whether `concurrent_blocks` is only a ceiling.")
    occupancy: float = field("The share of an SM's warp slots that are filled, from 0 to 1.")
    max_threads_per_block: int = field("The largest block that registers and launch bounds allow.")
    waves: float | None = field("The grid divided by the blocks at once. None without a grid.")
    carveout_bytes: int = field("The shared memory that the SM is configured with.")
    limits: Limits = field("The blocks per SM that each resource allows.")
    limiters: list[str] = field("The resources that allow the fewest, named as in `limits`.")
    gains: list[Gain] = field("Changes that put more warps on an SM, the smallest first.")
    headroom: Headroom = field("The most registers and shared memory that lose no block.")
    findings: list[Finding] = field("What else to know, the most important first.")
    target: Target | None = field("What reaches `target_blocks`, if that was given.")
    kernel: str | None = field("The kernel's name, if the figures came from one.")
    stack: int | None = field("That kernel's bytes of stack for each thread, if known.")
    spills: int | None = field("That kernel's bytes of spills, if known.")


PLAN_MAIN = ("gpu", "launchable", "blocks_per_sm", "concurrent_blocks", "occupancy", "limiters")


class PlanRecord(Planned, Record):
    """A plan as a dict: what `Plan.as_dict` gives, and what other results hold."""

    _main: ClassVar[tuple[str, ...]] = PLAN_MAIN


class Corun(OnGpu, Record):
    """Whether a second kernel can join a first on an SM."""

    _main = ("gpu", "corun", "first_blocks_per_sm", "second_blocks_per_sm", "limiters")

    corun: bool = field("Whether any block of the second fits beside the first.")
    first_blocks_per_sm: int = field("Blocks of the first kernel on an SM.")
    second_blocks_per_sm: int = field("Blocks of the second kernel that fit beside them.")
    free_sms: int = field("SMs that the first kernel's grid leaves empty.")
    first_carveout_bytes: int = field("The shared memory that the first configures an SM with.")
    second_carveout_bytes: int = field("The same for the second.")
    limits: Limits = field("The second kernel's blocks that each resource has room for.")
    limiters: list[str] = field("The resources that have room for the fewest.")
    findings: list[Finding] = field("Why, and what to change.")


class GpuInfo(Record):
    """A GPU of the catalog."""

    _main = ("id", "name", "arch", "sms", "smem_per_sm")

    name: str = field("Its full name.")
    id: str = field("Its short name, as `gpu` takes it.")
    aliases: list[str] = field("Other names that `gpu` takes.")
    arch: str = field("Its compute capability, such as '9.0'.")
    family: str | None = field("The architecture's name, such as 'Hopper'.")
    sms: int | None = field("Its SMs. None when they are unknown.")
    sm_counts: list[int] = field("The sizes that it is sold in, if there are several.")
    max_threads_per_sm: int = field("The most threads on an SM.")
    max_blocks_per_sm: int = field("The most blocks on an SM.")
    smem_per_sm: int = field("Bytes of shared memory on an SM.")
    smem_per_block_optin: int = field("The most bytes of shared memory for a block that opts in.")
    mig: Record = field("The SM count of each MIG profile.")
