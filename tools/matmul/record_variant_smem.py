"""Records what Triton allocates for other layouts, types and loads, without a GPU.

python record_variant_smem.py --sample 40 90:bf16:int8:rc:pointer:0 100:fp16:fp16:rr:tma:1

A case is the target, A's type, B's type, the layout, the loads, and 1 for a persistent kernel.
"""

import argparse
import csv
import itertools
import random
import sys

from record_triton_smem import Allocated, stop_after_allocation
from triton.backends.nvidia.compiler import CUDABackend
from triton_kernel import Config
from triton_variants import Variant, compile_variant

SIDES = (16, 32, 64, 128, 256)
CONFIGS = [
    Config(*values)
    for values in itertools.product(SIDES, SIDES, (32, 64, 128), (2, 4, 8), (1, 2, 3, 4, 5))
    if values[0] * values[1] <= 8192 * values[3]
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--sample", type=int, default=40, help="configs for each case")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    CUDABackend.make_llir = stop_after_allocation

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["sm", *Variant._fields, *Config._fields, "shared"])
    generator = random.Random(arguments.seed)
    for case in arguments.cases:
        sm, dtype, b_dtype, layout, loads, persistent = case.split(":")
        variant = Variant(dtype, b_dtype, layout, loads, int(persistent))
        for config in sorted(generator.sample(CONFIGS, arguments.sample)):
            try:
                shared = compile_variant(int(sm), variant, config).metadata.shared
            except Allocated as sizes:
                shared = sizes.args[0]
            writer.writerow([sm, *variant, *config, shared])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
