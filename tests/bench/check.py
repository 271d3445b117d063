"""`check` on twelve GPUs beside `inspect` on one, and how it grows: check.py OCCPLAN [BINARY]"""

import os
import sys
import tempfile
from pathlib import Path

from costs import cost


def write_synthetic_log(path, kernels, least_regs):
    with path.open("w") as log:
        for i in range(kernels):
            log.write(
                f"ptxas info    : Compiling entry function 'kernel_{i}' for 'sm_80'\n"
                f"ptxas info    : Used {least_regs + i % 200} registers, "
                f"{16 * i % 48000} bytes smem\n"
            )
    return path


def main():
    occplan = os.path.abspath(sys.argv[1])
    for binary in sys.argv[2:]:
        commands = [["inspect", "--gpu", "h100"], ["check"], ["check", "--json"]]
        rounds = [[cost(occplan, *words, binary)[0] for words in commands] for _ in range(5)]
        fastest = [min(times) for times in zip(*rounds, strict=True)]
        for words, seconds in zip(commands, fastest, strict=True):
            print(f"{' '.join(words)}: {seconds:.2f} s, {seconds / fastest[0]:.1f}x")
    with tempfile.TemporaryDirectory() as folder:
        for kernels in (50_000, 100_000, 200_000):
            old = write_synthetic_log(Path(folder, "old.log"), kernels, 16)
            new = write_synthetic_log(Path(folder, "new.log"), kernels, 24)
            for name, flags in (("alone", []), ("with a baseline", ["--baseline", old])):
                seconds, memory = cost(occplan, "check", new, "--threads", "256", *flags)
                print(f"{kernels} kernels, {name}: {seconds:.1f} s, {memory:.0f} MiB")
        for kernels in (2_000, 20_000):
            log = write_synthetic_log(Path(folder, "new.log"), kernels, 24)
            config = Path(folder, "project.ini")
            config.write_text(
                "".join(f"[kernel *_{i}?]\nthreads = 64\n" for i in range(1, kernels // 10))
            )
            seconds, _ = cost(occplan, "check", log, "--config", config)
            print(f"{kernels} kernels, with a section for every ten: {seconds:.2f} s")


main()
