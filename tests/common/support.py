import contextlib
import csv
import gzip
import hashlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("OCCPLAN_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "tools" / "occplan"
# Python cannot load a package that was built with sanitizers, so it may come from another build.
PACKAGE = Path(os.environ.get("OCCPLAN_PYTHON_BUILD", BUILD)).resolve() / "python"
COMPLAINTS = ["AddressSanitizer", "LeakSanitizer", "BehaviorSanitizer", "runtime error", "GLib"]

# Takes the line of its launch bounds, and how many values it keeps live.
HUNGRY = """
extern "C" __global__ void %s hungry(float *data)
{
    float sums[%d];
#pragma unroll
    for (int i = 0; i < sizeof sums / 4; i++) sums[i] = data[i * 1024 + threadIdx.x];
    for (int round = 0; round < data[0]; round++)
#pragma unroll
        for (float &sum : sums) sum = sum * sum + round;
#pragma unroll
    for (int i = 0; i < sizeof sums / 4; i++) data[i * 1024 + threadIdx.x] = sums[i];
}
"""


class Command:
    def __init__(self, folder, gpu, program=BINARY):
        self.program = program
        self.folder = folder
        self.environment = {**os.environ, **({} if gpu else {"CUDA_VISIBLE_DEVICES": ""})}

    def run(self, words, *more, status=0, stdin=None):
        """`words` is split at spaces; each of `more` is one argument."""
        done = subprocess.run(
            [self.program, *words.split(), *map(str, more)],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=590,
            check=False,
        )
        allowed = status if isinstance(status, tuple) else (status,)
        assert done.returncode in allowed, done.stdout[-2000:] + done.stderr[-4000:]
        assert not any(words in done.stderr for words in COMPLAINTS), done.stderr
        return done

    def text(self, words, *more, **keywords):
        return self.run(words, *more, **keywords).stdout

    def json(self, words, *more, **keywords):
        return json.loads(self.text(words, *more, "--json", **keywords))

    def error(self, words, *more, status=2):
        done = self.run(words, *more, status=status)
        assert done.stdout == ""
        return done.stderr

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def cuda_tool(name):
    """Its path, or else the test is skipped."""
    places = [os.environ["PATH"], "/usr/local/cuda/bin", str(ROOT / ".tools" / "cuda" / "bin")]
    return shutil.which(name, path=os.pathsep.join(places)) or pytest.skip(f"needs {name}")


def output_of(*command, cwd=None):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout + done.stderr


def compiled(source, *flags):
    """What nvcc builds from a text, and its log. Both are kept, because it is the slowest step."""
    nvcc = Path(cuda_tool("nvcc")).resolve()
    key = repr((source, flags, nvcc, nvcc.stat().st_mtime)).encode()
    folder = PACKAGE.parent / "compiled" / hashlib.sha256(key).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        (draft / "kernels.cu").write_text(source)
        log = output_of(nvcc, "-Xptxas=-v", *flags, "kernels.cu", "-o", "built", cwd=draft)
        (draft / "log").write_text(log)
        with contextlib.suppress(OSError):  # another worker was quicker
            draft.rename(folder)
    return folder / "built", folder / "log"


def build(folder, source, *flags):
    """A program for the live GPU."""
    include = f"-I{ROOT / 'include'}"
    output_of(cuda_tool("nvcc"), "-arch=native", include, source, "-o", folder / "program", *flags)
    return folder / "program"


def gencode(*targets):
    """A target such as sm_90a is machine code alone, and compute_90 is PTX alone."""
    return [f"-gencode=arch=compute_{target.split('_')[1]},code={target}" for target in targets]


def ptxas_log(*kernels, target="sm_80"):
    """A made-up log, from the symbol, the registers and perhaps the spills of each kernel."""
    return "".join(
        f"ptxas info    : Compiling entry function '{symbol}' for '{target}'\n"
        f"ptxas info    : Function properties for {symbol}\n"
        f"    {sum(spills)} bytes stack frame, {sum(spills)} bytes spill stores\n"
        f"ptxas info    : Used {regs} registers, used 1 barriers\n"
        for symbol, regs, *spills in kernels
    )


def synthetic_trace(blocks, name="NVIDIA TITAN RTX"):
    """A made-up trace of the Titan RTX launch, from [sm, start, end] of each block."""
    return json.dumps(
        {
            "format": "occplan-trace",
            "version": 1,
            "source": "synthetic",
            "gpu": {"gpus": [{"name": name, "compute_capability": "7.5", "sms": 72}]},
            "launch": {"threads": 256, "regs": 64, "smem": 61440, "grid": len(blocks)},
            "blocks": blocks,
        }
    )


# What tests/gpu/programs/guest.cu gets refused, in order, and the cause of each.
REFUSED = [
    ("scale", "block_size"),
    ("scale", "grid_size"),
    ("scale", "grid_size"),
    ("hungry", "registers"),
    ("bounded", "block_size"),
    ("void tiled<1024>", "opt_in"),
    ("void tiled<2048>", "shared_memory"),
    ("void tiled<4096>", "shared_memory"),
    ("stacked", "cooperative"),
    ("scale", "opt_in"),
    ("brief", "grid_size"),
    ("paired", "cluster_size"),
    ("hinted", "opt_in"),
    ("stacked", "block_size"),
]


def causes_of(result):
    return [(each["name"].split("(")[0], *codes(each)) for each in result["refused"]]


def heed_signals():
    """A test runner in the background hands these down as ignored."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
