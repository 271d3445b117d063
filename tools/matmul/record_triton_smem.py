"""Records the shared and tensor memory that Triton allocates for each config, without a GPU.

    python record_triton_smem.py --sm 80 90 --dtype fp16 --sample 500 > smem.csv
    python record_triton_smem.py --sm 90 --variant bf16:int8:rc:pointer:0 --sample 40 > variants.csv

A variant is A's type, B's type, the layout, the loads, and 1 for a persistent kernel.
"""

import argparse
import csv
import itertools
import random
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from triton._C.libtriton import ir, nvidia, passes
from triton.backends.nvidia.compiler import CUDABackend, get_ptx_version_from_options
from triton_kernel import POINTER_TYPES, STANDARD_CONFIGS, Config, compile_for
from triton_variants import Variant, compile_variant

SIDES = (16, 32, 64, 128, 256)
WIDE_CONFIGS = [
    Config(*values)
    for values in itertools.product(SIDES, SIDES, SIDES, (1, 2, 4, 8, 16), (1, 2, 3, 4, 5, 6))
]
VARIANT_CONFIGS = [
    Config(*values)
    for values in itertools.product(SIDES, SIDES, (32, 64, 128), (2, 4, 8), (1, 2, 3, 4, 5))
    if values[0] * values[1] <= 8192 * values[3]
]


class Allocated(Exception):
    """Carries the sizes out of the compiler as soon as they are known."""


def stop_after_allocation(backend: Any, module: Any, _: Any, options: Any, sm: int) -> None:
    """Stands in for the LLVM stage, which with ptxas takes nine tenths of the time."""
    manager = ir.pass_manager(module.context)
    passes.ttgpuir.add_combine_tensor_select_and_if(manager)
    passes.ttgpuir.add_allocate_warp_groups(manager)
    passes.convert.add_scf_to_cf(manager)
    ptx = get_ptx_version_from_options(options, backend.target.arch)
    nvidia.passes.ttgpuir.add_allocate_shared_memory_nv(manager, sm, ptx)
    nvidia.passes.ttnvgpuir.add_allocate_tensor_memory(manager)
    manager.run(module, "allocate")
    raise Allocated(
        module.get_int_attr("ttg.shared"), module.get_int_attr("ttg.tensor_memory_size")
    )


def allocation(compile_kernel: Callable[[], Any]) -> tuple[int, int]:
    try:
        metadata = compile_kernel().metadata
    except Allocated as sizes:
        return sizes.args[0], sizes.args[1] or 0
    return metadata.shared, metadata.tmem_size or 0


def variant_of(text: str) -> Variant:
    dtype, b_dtype, layout, loads, persistent = text.split(":")
    return Variant(dtype, b_dtype, layout, loads, int(persistent))


def record_plain(arguments: argparse.Namespace, writer: Any, generator: random.Random) -> None:
    writer.writerow(["sm", "dtype", "aligned", *Config._fields, "shared", "tmem_columns"])
    aligned = not arguments.unaligned
    for dtype, sm in itertools.product(arguments.dtype, arguments.sm):
        if dtype == "fp8" and sm < 89:
            continue
        space = [c for c in WIDE_CONFIGS if c.block_k >= 32 or dtype not in ("fp8", "int8")]
        configs = (
            generator.sample(space, arguments.sample) if arguments.sample else STANDARD_CONFIGS
        )
        for config in sorted(configs):
            sizes = allocation(partial(compile_for, sm, dtype, config, aligned))
            writer.writerow([sm, dtype, int(aligned), *config, *sizes])
        sys.stdout.flush()


def record_variants(arguments: argparse.Namespace, writer: Any, generator: random.Random) -> None:
    writer.writerow(["sm", *Variant._fields, *Config._fields, "shared", "tmem_columns"])
    for variant, sm in itertools.product(arguments.variant, arguments.sm):
        for config in sorted(generator.sample(VARIANT_CONFIGS, arguments.sample or 40)):
            sizes = allocation(partial(compile_variant, sm, variant, config))
            writer.writerow([sm, *variant, *config, *sizes])
        sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sm", type=int, nargs="+", required=True)
    parser.add_argument("--dtype", nargs="+", choices=POINTER_TYPES, default=["fp16"])
    parser.add_argument("--variant", nargs="+", type=variant_of, help="in place of --dtype")
    parser.add_argument("--sample", type=int, help="draw from a wider space than the standard 480")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unaligned", action="store_true")
    parser.add_argument("--full", action="store_true", help="compile all the way to a cubin")
    arguments = parser.parse_args()
    if not arguments.full:
        CUDABackend.make_llir = stop_after_allocation
    record = record_variants if arguments.variant else record_plain
    record(arguments, csv.writer(sys.stdout, lineterminator="\n"), random.Random(arguments.seed))


if __name__ == "__main__":
    main()
