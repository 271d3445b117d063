"""Reading a 500 MB PyTorch trace, beside Python's json.load: timeline.py OCCPLAN"""

import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

from costs import cost

SAMPLE = Path(__file__).parent.parent / "data/recordings/torch_trace.json.gz"
BYTES = 500_000_000


def write_synthetic_trace(path, indent):
    """The events of a real one, over and over."""
    real = json.loads(gzip.decompress(SAMPLE.read_bytes()))
    events = json.dumps(real["traceEvents"], indent=indent)[1:-1]
    with path.open("w") as trace:
        trace.write(f'{{"deviceProperties": {json.dumps(real["deviceProperties"])}, ')
        trace.write(f'"traceEvents": [{events}')
        for _ in range(BYTES // len(events)):
            trace.write(f",{events}")
        trace.write("]}")


def main():
    load = "import json, sys; json.load(open(sys.argv[1]))"
    readers = {
        "occplan": [os.path.abspath(sys.argv[1]), "inspect"],
        "json.load": [sys.executable, "-c", load],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        for layout, indent in (("indented", 1), ("on one line", None)):
            write_synthetic_trace(path, indent)
            for name, command in readers.items():
                seconds, memory = min(cost(*command, path) for _ in range(3))
                print(f"{layout}, {name}: {seconds:.2f} s, {memory:.0f} MiB")


main()
