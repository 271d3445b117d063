"""What recording costs a training step, and whether `compare` takes equal runs for different ones,
on a GPU: python recording.py OCCPLAN"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5
TRAIN = [sys.executable, str(Path(__file__).parent.parent / "gpu/programs/train.py"), "30"]


def count_alarms(runs):
    pairs = list(itertools.combinations(runs, 2))
    failed = listed = 0
    for pair in pairs:
        command = [sys.argv[1], "compare", "--json", "--max-slowdown", "5", *pair]
        result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        failed += not result["passed"]
        listed += any(each["verdict"] not in ("same", "unclear") for each in result["changes"])
    print(f"Of {len(pairs)} pairs of equal runs, {failed} fail the gate and {listed} list a change")


def main():
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "alone": TRAIN,
            "occplan run": [sys.argv[1], "run", "--save", f"{folder}/run", "--", *TRAIN],
            "torch.profiler": [*TRAIN, f"{folder}/trace.json"],
        }
        times = {way: [] for way in ways}
        for number in range(ROUNDS):
            for way, command in ways.items():
                done = subprocess.run(command, capture_output=True, text=True, check=True)
                times[way].append(float(done.stdout.split()[-1]))
                print(f"{way}: {times[way][-1]:.2f} ms a step", flush=True)
            Path(folder, "run").rename(f"{folder}/{number}.run")
        count_alarms(sorted(Path(folder).glob("*.run")))
    for way, steps in times.items():
        slower = statistics.median(steps) / statistics.median(times["alone"]) - 1
        print(f"{way}: {slower:+.1%}")


main()
