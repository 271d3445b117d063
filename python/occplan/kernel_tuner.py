"""Keeps Kernel Tuner from compiling configs that cannot launch, or that leave the GPU too empty.

tune_kernel(..., restrictions=occplan.kernel_tuner.restriction(tune_params, min_occupancy=0.25))
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ._gpu import Gpu, GpuName
from ._plan import plan

Amount = int | Callable[[Mapping[str, Any]], int] | None


def restriction(
    tune_params: Iterable[str],
    gpu: Gpu | GpuName | None = None,
    *,
    smem: Amount = None,
    static_smem: Amount = None,
    regs: Amount = None,
    min_blocks: int = 1,
    min_occupancy: float = 0.0,
    block_size_names: Sequence[str] = ("block_size_x", "block_size_y", "block_size_z"),
) -> Callable[..., bool]:
    """Each amount is a number, or a function of the parameters. The default GPU is device 0."""
    names = list(tune_params)
    if not set(block_size_names) & set(names):
        raise ValueError(f"none of {', '.join(block_size_names)} is tuned; pass block_size_names")
    chosen = gpu if isinstance(gpu, Gpu) else Gpu(gpu)

    # Kernel Tuner passes a dict, keywords, or the values in order, depending on the step.
    def is_worth_trying(*values: Any, **keywords: Any) -> bool:
        given_dict = len(values) == 1 and isinstance(values[0], Mapping)
        parameters = values[0] if given_dict else keywords or dict(zip(names, values, strict=True))

        def amount(given: Amount) -> int | None:
            return given(parameters) if callable(given) else given

        result = plan(
            chosen,
            threads=[parameters.get(name, 1) for name in block_size_names],
            smem=amount(smem),
            static_smem=amount(static_smem),
            regs=amount(regs),
        )
        return (
            result.launchable
            and result.blocks_per_sm >= min_blocks
            and result.occupancy >= min_occupancy
        )

    return is_worth_trying
