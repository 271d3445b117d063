"""Tables fit the terminal."""

import fcntl
import os
import pty
import random
import re
import struct
import subprocess
import termios
from contextlib import suppress

import pytest
from doc_examples import lay_out_files

from support import ptxas_log

WIDE = [
    "inspect run.json",
    "inspect torch_trace.json.gz",
    "inspect app --gpu h100 --threads 256",
    "inspect profile.txt",
    "check app --threads 128",
    "check run.json",
    "check build.log --threads 128 --baseline old.log",
    "--threads 96 --regs 40 --smem 100K",
    "matmul --gpu h100 --shape 512x512x512 --split-k 2 --cluster 2x1",
    "gpus",
]
LEFT_OUT = "A wider terminal would also show"


def on_terminal(occplan, words, columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    environment = occplan.environment | {"NO_COLOR": "1"}
    command = [occplan.program, *words.split()]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, cwd=occplan.folder, env=environment) as program:
        os.close(theirs)
        with suppress(OSError):  # how a terminal ends
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    assert program.returncode in (0, 1)
    return shown.decode().replace("\r", "")


def widest(text):
    return max(map(len, text.splitlines()))


@pytest.mark.parametrize("words", WIDE)
def test_it_fits(occplan, words):
    lay_out_files(occplan.folder)
    piped = occplan.text(words, status=(0, 1))
    assert widest(piped) <= 120 and LEFT_OUT not in piped
    assert on_terminal(occplan, words, 120) == piped
    for columns in (100, 80):
        assert widest(on_terminal(occplan, words, columns)) <= columns


def test_a_narrow_terminal_loses_the_least_useful_columns_and_is_told(occplan):
    lay_out_files(occplan.folder)
    rows = {}
    for columns in (100, 120, 200):
        shown = on_terminal(occplan, "inspect run.json", columns)
        rows[columns] = re.search(r"^ +14.5% +flash_bwd\S+ +(.*)", shown, re.M)[1].split()
        assert (f"{LEFT_OUT}: Smem, Local." in shown) == (columns == 100)
    assert " ".join(rows[200]) == "12 256 256 255 147456 80 1 12% registers 1.94 0 -"
    assert " ".join(rows[120]) == "12 256 256 255 147456 80 1 12% regs 1.94 0 -"
    assert " ".join(rows[100]) == "12 256 256 255 1 12% regs 1.94 0 -"


def test_a_matrix_that_is_too_wide_keeps_every_gpu(occplan):
    occplan.write("build.log", ptxas_log(("a_kernel_with_quite_a_long_name", 32), target="sm_90"))
    archs = ["5.0", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "11.0", "12.0"]
    shown = occplan.text("check build.log --arch", ",".join(archs), status=1)
    headers = re.findall(r"^  Kernel .*", shown, re.M)
    assert len(headers) > 1 and re.findall(r"\d+\.\d", " ".join(headers)) == archs
    assert widest(shown) <= 120


@pytest.mark.parametrize("seed", range(8))
def test_lookalike_names_fit_and_still_differ(occplan, seed):
    chance = random.Random(seed)
    start = "a_rather_long_family_of_kernels"[: chance.randint(5, 31)]
    functions = [f"{start}_{end}" for end in ("forward", "backward", "forward_with_more_to_it")]
    tags = [f"SomeLongPolicyName{end}" for end in ("Add", "AddInPlace", "Mul")]
    symbols = set()
    for _ in range(40):
        function, tag = chance.choice(functions), chance.choice(tags)
        numbers = "".join(f"Li{chance.choice((32, 128))}E" for _ in range(3))
        symbols.add(f"_Z{len(function)}{function}I{len(tag)}{tag}{chance.choice('fd')}{numbers}Evv")
    occplan.write("build.log", ptxas_log(*((symbol, 40, 8) for symbol in sorted(symbols))))
    for columns in (100, 120):
        shown = on_terminal(occplan, "inspect build.log --threads 96", columns)
        names = re.findall(r"^  (a_rat.*?>)", shown, re.M)
        assert len(set(names)) == len(symbols) and "#" not in shown and widest(shown) <= columns
