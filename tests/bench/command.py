"""Start-up beside an empty program's, and `batch` beside awk: command.py OCCPLAN EMPTY"""

import os
import random
import statistics
import sys
import tempfile
import time

QUIET = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]


def seconds(command):
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(command[0], command, os.environ, file_actions=QUIET), 0)
    assert status == 0, command
    return time.perf_counter() - start


def compare(title, ours, theirs, rounds):
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    our_time, their_time = (statistics.median(column) for column in zip(*times, strict=True))
    print(
        f"{title}: {1e3 * our_time:.2f} ms against {1e3 * their_time:.2f} ms, "
        f"{our_time / their_time:.2f}x"
    )


def main():
    occplan, empty = map(os.path.abspath, sys.argv[1:])
    plan = [occplan, "--gpu", "titan-rtx", "--threads", "256", "--smem", "61440"]
    compare("a plan, beside an empty program", plan, [empty], 1000)
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        file.write("threads,regs,smem\n")
        for _ in range(1_000_000):
            file.write(
                f"{random.randint(1, 1024)},{random.randint(16, 128)},{random.randint(0, 65536)}\n"
            )
        file.flush()
        awk = ["awk", "-F,", '{ print $0 "," int(65536 / ($3 + 1)) }', file.name]
        compare(
            "a million rows, beside awk", [occplan, "batch", file.name, "--gpu", "h100"], awk, 5
        )


main()
