"""Hollow kernels, by occplan and by nvdisasm's text: stubs.py CODE_FACTS MEBIBYTES LIBRARY...

Each library gives that many mebibytes of cubins, chosen at random. By the text, a kernel is hollow
if it has no instruction that writes outside its block, or none that ends it.
"""

import csv
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WRITE = re.compile(r" (STG|ST|STAS|REDG?|ATOMG?|SU(ST|RED|ATOM)|UTMA(STG|REDG)|UBLK(CP|RED))[. ]")


def output(*command, folder=None):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def sample(folder, size):
    cubins = sorted(Path(folder).iterdir())
    random.Random(1).shuffle(cubins)
    for cubin in cubins:
        if cubin.stat().st_size <= size:
            size -= cubin.stat().st_size
            yield cubin


def compare(facts, cubin):
    kernels = list(csv.DictReader(output(facts, cubin).splitlines(), delimiter="\t"))
    parts = re.split(r"\.section\s+\.text\.([^,]+),", output("nvdisasm", "-c", "-ndf", cubin))
    code = dict(zip(parts[1::2], parts[2::2], strict=True))
    for kernel in kernels:
        text = code[kernel["symbol"]]
        hollow = not WRITE.search(text) or " EXIT" not in text
        found = kernel["body"] in ("empty", "traps")
        if hollow != found:
            print(" ", cubin.name, kernel["body"], kernel["symbol"][:200], flush=True)
        yield ("hollow" if found else "missed") if hollow else "false alarm" if found else "real"


def main():
    facts, mebibytes, *libraries = sys.argv[1:]
    for library in libraries:
        tally = Counter()
        with tempfile.TemporaryDirectory() as folder:
            output("cuobjdump", "-xelf", "all", Path(library).resolve(), folder=folder)
            for cubin in sample(folder, int(mebibytes) << 20):
                if b".text." in cubin.read_bytes():
                    tally.update(compare(facts, cubin))
        print(library, dict(tally), flush=True)


main()
