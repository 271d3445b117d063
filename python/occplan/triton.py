"""Lets `triton.autotune` compile only the configs that can win.

@triton.autotune(configs, key=["M", "N", "K"], prune_configs_by=occplan.triton.prune_configs_by())
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ._gpu import Gpu, GpuName
from ._matmul import MatmulConfig, rank

Names = str | Sequence[str]

# From the narrowest: of two operand types, the one that needs less memory is the safe guess.
_DTYPES = {
    "float8": "fp8",
    "int8": "int8",
    "bfloat16": "bf16",
    "float16": "fp16",
    "float32": "tf32",
}


def _find(values: Mapping[str, Any], names: Names, keyword: str) -> int:
    choices = [names] if isinstance(names, str) else names
    for name in choices:
        if name in values:
            return int(values[name])
    raise ValueError(
        f"occplan found no {' or '.join(choices)} among {', '.join(values)}; "
        f"pass its name as prune_configs_by({keyword}=...)"
    )


def _operands(arguments: Mapping[str, Any]) -> list[Any]:
    tensors = (getattr(value, "base", value) for value in arguments.values())
    return [value for value in tensors if hasattr(value, "data_ptr")][:2]


def _dtype_of(operands: Sequence[Any]) -> str | None:
    names = [str(operand.dtype).split(".")[-1].removeprefix("u") for operand in operands]
    return next(
        (ours for theirs, ours in _DTYPES.items() if any(n.startswith(theirs) for n in names)), None
    )


def _is_aligned(operands: Sequence[Any], shape: Sequence[int]) -> bool:
    def is_plain(operand: Any) -> bool:
        strides = sorted(operand.stride())
        return bool(
            operand.data_ptr() % 16 == 0
            and strides[:1] == [1]
            and all(s % 16 == 0 for s in strides[1:])
        )

    return (
        len(operands) == 2
        and all(map(is_plain, operands))
        and all(side % 16 == 0 for side in shape)
    )


def prune_configs_by(
    top_k: int | None = 5,
    *,
    gpu: Gpu | GpuName | None = None,
    dtype: str | None = None,
    m: Names = "M",
    n: Names = "N",
    k: Names = "K",
    block_m: Names = ("BLOCK_M", "BLOCK_SIZE_M"),
    block_n: Names = ("BLOCK_N", "BLOCK_SIZE_N"),
    block_k: Names = ("BLOCK_K", "BLOCK_SIZE_K"),
    split_k: str = "SPLIT_K",
) -> dict[str, Any]:
    """Keeps the `top_k` configs that are predicted fastest, and never none.

    With `top_k=None` it drops only those that certainly cannot launch. The GPU and the type are by
    default those of the kernel's first two tensors; the other keywords name its arguments.
    """
    if top_k is not None and top_k < 1:
        raise ValueError(f"top_k: {top_k} is less than 1")

    def describe(config: Any, arguments: Mapping[str, Any]) -> MatmulConfig:
        values = {**arguments, **config.kwargs}
        return {
            "block_m": _find(values, block_m, "block_m"),
            "block_n": _find(values, block_n, "block_n"),
            "block_k": _find(values, block_k, "block_k"),
            "num_warps": config.num_warps,
            "num_stages": max(config.num_stages, 1),
            "split_k": values.get(split_k),
            "cluster": config.num_ctas,
        }

    def prune(configs: Sequence[Any], named_args: Mapping[str, Any], **keywords: Any) -> list[Any]:
        arguments = {**named_args, **keywords}
        operands = _operands(arguments)
        operand_type = dtype or _dtype_of(operands)
        if operand_type is None:
            raise ValueError(
                "occplan cannot tell the operands' type; pass it as prune_configs_by(dtype=...)"
            )
        shape = [
            max(_find(arguments, names, word), 1) for names, word in ((m, "m"), (n, "n"), (k, "k"))
        ]
        described = [describe(config, arguments) for config in configs]
        device = None if gpu or not operands else getattr(operands[0].device, "index", None)

        def ranked(unaligned: bool) -> list[Any]:
            return list(
                rank(
                    gpu,
                    device=device,
                    configs=described,
                    shape=shape,
                    dtype=operand_type,
                    unaligned=unaligned,
                ).configs
            )

        # Unaligned loads need less memory: what fits aligned is safe to pick, and what does not
        # is not yet impossible.
        order = ranked(unaligned=False)
        certain = order if _is_aligned(operands, shape) else ranked(unaligned=True)
        impossible = {entry.index for entry in certain if entry.impossible}
        possible = [entry for entry in order if entry.index not in impossible]
        return [configs[entry.index] for entry in possible[:top_k] or order[:1]]

    return {"early_config_prune": prune}
