import sys

import pytest

from support import BINARY, PACKAGE, Command

sys.path.insert(0, str(PACKAGE))
pytest.register_assert_rewrite("calculator_page", "released", "staged")


@pytest.fixture
def occplan(tmp_path):
    """The built command, run in a folder of the test's own, with no GPU in sight."""
    return Command(tmp_path, gpu=False)


@pytest.fixture(scope="session")
def browser():
    from browsing import start_browser  # a GPU host need not have Selenium

    with start_browser() as started:
        yield started


@pytest.fixture
def triton_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    return tmp_path / "triton"


@pytest.fixture(scope="session")
def with_cuda():
    if b"cuGetProcAddress" not in BINARY.read_bytes():
        pytest.skip("needs a build with CUDA")
