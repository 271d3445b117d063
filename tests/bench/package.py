"""`check` of a wheel beside `unzip -t`, on one core: package.py OCCPLAN WHEEL..."""

import os
import shutil
import sys

from costs import cost


def main():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for wheel in sys.argv[2:]:
        commands = {
            "unzip -t": [shutil.which("unzip"), "-tq", wheel],
            "check": [os.path.abspath(sys.argv[1]), "check", wheel],
        }
        costs = {name: [] for name in commands}
        for _ in range(3):
            for name, command in commands.items():
                before = sum(os.times()[2:4])
                memory = cost(*command)[1]
                costs[name].append((sum(os.times()[2:4]) - before, memory))
        for name, rounds in costs.items():
            seconds, memory = min(rounds)
            print(f"{os.path.basename(wheel)}, {name}: {seconds:.2f} s of CPU, {memory:.0f} MiB")


main()
