import subprocess

import pytest

from support import BINARY, Command


@pytest.fixture(scope="session", autouse=True)
def live_gpu():
    done = subprocess.run([BINARY, "--device", "0"], capture_output=True, text=True, check=False)
    if done.returncode == 3:
        pytest.skip("needs a GPU")


@pytest.fixture
def occplan(tmp_path):
    return Command(tmp_path, gpu=True)


@pytest.fixture
def hopper(occplan):
    if occplan.json("--threads 32")["arch"] != "9.0":
        pytest.skip("needs a Hopper GPU")
