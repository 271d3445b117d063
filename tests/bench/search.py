"""What the search finds in recorded spaces: PYTHONPATH=build/python python search.py"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests/common"), str(ROOT / "tools/matmul")]

from searched import five_kernels, held_out_matmuls, recorded_spaces, score  # noqa: E402

for name, spaces in [
    ("Developed on", [*five_kernels().values(), *recorded_spaces("other_spaces").values()]),
    ("Four kernels, held out", list(recorded_spaces("held_out_spaces").values())),
    ("Matmuls, held out", list(held_out_matmuls())),
    ("The same, whole", list(held_out_matmuls(whole=True))),
]:
    size = sum(len(space.configs) for space in spaces) / len(spaces)
    mean, fifth, timed = score(spaces, 20)
    print(f"{name}: {timed:.1f} of {size:.0f} timed, {mean:.3f}, 5th percentile {fifth:.3f}")
