"""What recording costs a training step, on a GPU: python recording.py OCCPLAN"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3
TRAIN = [sys.executable, str(Path(__file__).parent.parent / "gpu/programs/train.py"), "30"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "alone": TRAIN,
            "occplan run": [sys.argv[1], "run", "--", *TRAIN],
            "torch.profiler": [*TRAIN, f"{folder}/trace.json"],
        }
        times = {way: [] for way in ways}
        for _ in range(ROUNDS):
            for way, command in ways.items():
                done = subprocess.run(command, capture_output=True, text=True, check=True)
                times[way].append(float(done.stdout.split()[-1]))
                print(f"{way}: {times[way][-1]:.2f} ms a step", flush=True)
    for way, steps in times.items():
        slower = statistics.median(steps) / statistics.median(times["alone"]) - 1
        print(f"{way}: {slower:+.1%}")


main()
