"""A long log is sifted as it is read, and gives what its pieces give."""

import gzip
import re
import resource
import subprocess

import pytest

from support import BINARY, DATA, ptxas_log

NOISE = "".join(
    f"[ 42%] Building CXX object part_{i}.o\n/src/a.h:{i}:9: warning: unused variable 'x'\n"
    for i in range(16000)
)
LOG = (DATA / "logs/ptxas.log").read_text()
LONG_NAME = ptxas_log(("k" * 3000, 40, 8))
SAMPLES = {
    **{path.name: path.read_text() for path in sorted((DATA / "errors").iterdir())},
    **{
        name: (DATA / name).read_text()
        for name in (
            "logs/ptxas.log",
            "logs/nvlink.log",
            "logs/cuobjdump.txt",
            "logs/errors.txt",
            "logs/failed_build.log",
            "logs/xla_spill_warnings.txt",
            "profiles/ncu_details.txt",
            "profiles/ncu_raw.csv",
        )
    },
    "wrapped": re.sub("(.{1,23})\n?", "1>  \\1\n", LOG),
    "wrapped name": re.sub("(.{1,80})\n?", "\\1\n", LONG_NAME),
    "spread": "".join(line + "\nnoise here" * 90 + "\n" for line in LOG.splitlines()),
}


def read(occplan, content):
    return occplan.json("inspect", occplan.write("log", content), status=(0, 1))


@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_buried_in_a_long_log(occplan, name):
    text = SAMPLES[name]
    assert read(occplan, NOISE + text + NOISE[:5000]) == read(occplan, text)


@pytest.mark.parametrize("shift", [1, 60, 130, 200])
def test_an_entry_across_two_pieces(occplan, shift):
    text = (NOISE * 2)[: (2 << 20) - shift - 1] + "\n" + LOG + NOISE
    assert read(occplan, text) == read(occplan, LOG)


def test_every_way_in(occplan):
    text = NOISE + LOG + NOISE
    expected = read(occplan, LOG)
    assert read(occplan, gzip.compress(text.encode(), 1)) == expected
    assert read(occplan, text.encode("utf-16")) == expected
    piped = occplan.json("inspect -", stdin=text)
    assert piped == occplan.json("inspect -", stdin=LOG)


def test_the_first_flags_of_a_long_log_pass_no_check(occplan):
    log = f"nvcc -arch=sm_80 a.cu\n{NOISE * 3}nvcc -arch=sm_90 b.cu\n{NOISE}"
    occplan.run("check --gpu a100", occplan.write("log", log), status=(1, 2))
    occplan.run("check --gpu a100", occplan.write("log", log[:100]))


def in_little_memory(path):
    if b"__asan_init" in BINARY.read_bytes():
        pytest.skip("AddressSanitizer needs all of the address space")
    return subprocess.run(
        [BINARY, "inspect", "--arch", "9.0", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (60 << 20, 60 << 20)),
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_log_larger_than_memory(occplan):
    done = in_little_memory(occplan.write("log", NOISE * 55 + LOG))
    assert (done.returncode, done.stdout.split("\n")[0]) == (0, "7 kernels")


@pytest.mark.parametrize(
    ("head", "said"), [(NOISE, "256 MiB"), ("\x7fELF\0", "out of memory")], ids=["log", "binary"]
)
def test_what_cannot_be_held_is_refused(occplan, head, said):
    path = occplan.write("log", head)
    with path.open("r+b") as file:
        file.truncate(300 << 20)
    done = in_little_memory(path)
    assert done.returncode == 2 and said in done.stderr
