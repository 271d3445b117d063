"""Prints the include folder, the library folder and the targets of an nvcc, one to a line.

python find_toolkit.py /usr/local/cuda/bin/nvcc
"""

import re
import subprocess
import sys
from pathlib import Path

# The runtimes of 12.0 and 12.4 compile, but refuse kernels that were loaded as a library.
OLDEST_RELEASE = (12, 8)


def ask(nvcc: str, flag: str) -> str:
    return subprocess.run([nvcc, flag], capture_output=True, text=True, check=True).stdout


def folder_with(name: str, root: Path, patterns: list[str]) -> Path:
    for pattern in patterns:
        for path in sorted(root.glob(f"{pattern}/{name}")):
            return path.parent
    sys.exit(f"the CUDA toolkit in {root} has no {name}")


def main() -> None:
    nvcc = sys.argv[1]
    release = re.search(r"release (\d+)\.(\d+)", ask(nvcc, "--version"))
    if not release or (int(release[1]), int(release[2])) < OLDEST_RELEASE:
        sys.exit(f"{nvcc} is older than CUDA {OLDEST_RELEASE[0]}.{OLDEST_RELEASE[1]}")
    root = Path(nvcc).resolve().parent.parent
    # NVIDIA's installer, pip, conda and Debian each have a layout of their own.
    print(folder_with("cuda_runtime_api.h", root, ["include", "targets/*/include"]))
    print(folder_with("libcudart_static.a", root, ["lib64", "lib", "targets/*/lib", "lib/*"]))
    print(*ask(nvcc, "--list-gpu-code").split())


if __name__ == "__main__":
    main()
