import json
import sys

import pytest

from support import ROOT, output_of

MOCKS = ROOT / "tests/mocks"


@pytest.fixture(scope="session")
def mock(tmp_path_factory):
    """The folder of the synthetic driver, CUPTI and Compute Sanitizer."""
    folder = tmp_path_factory.mktemp("mock")
    sources = [MOCKS / f"{name}.c" for name in ("driver", "cupti", "sanitizer", "memory", "kernel")]
    flags = ["-shared", "-fPIC", f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]
    output_of("cc", *flags, *sources, "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1")
    for name in ("libcupti.so.13", "libsanitizer-public.so"):
        (folder / name).symlink_to("libcuda.so.1")
    return folder


@pytest.fixture
def guest(occplan, mock):
    """The command line of a script that follows tests/mocks/guest.py."""

    def program(script, start=True):
        code = (MOCKS / "guest.py").read_text() + ("cuda.mock_start()\n" if start else "") + script
        return [sys.executable, "-S", "-c", code, mock / "libcuda.so.1"]

    occplan.environment["OCCPLAN_NVIDIA_PATH"] = str(mock)
    return program


@pytest.fixture
def record(occplan, guest):
    def run(script, flags="", status=0, start=True):
        done = occplan.run(f"run --json {flags} --", *guest(script, start), status=status)
        return json.loads(done.stderr)

    return run


@pytest.fixture
def leaves_nothing_behind(occplan):
    scratch = occplan.folder / "scratch"
    scratch.mkdir()
    occplan.environment["TMPDIR"] = str(scratch)
    yield
    assert list(scratch.iterdir()) == []
