"""`occplan tune` on real programs."""

import json
import subprocess

import pytest

from support import ROOT, compiled

pytestmark = pytest.mark.usefixtures("hopper")


@pytest.fixture
def tune(occplan):
    def run(how, flags=""):
        source = (ROOT / "tests/gpu/programs/tuned.cu").read_text()
        program = compiled(source, "-arch=sm_90", "-lineinfo", "-lcuda")[0]
        alone = subprocess.run([program, how], capture_output=True, text=True, check=False)
        done = occplan.run(f"tune --json {flags} --", program, how, status=alone.returncode)
        assert done.stdout == alone.stdout
        assert done.stdout.startswith("cudaSuccess")
        return json.loads(done.stderr)["kernels"][0]

    return run


@pytest.mark.parametrize("how", ["device", "pool", "mapped", "pinned", "registered"])
def test_each_kind_of_memory(tune, how):
    kernel = tune(how)
    assert kernel["skipped"] is None
    assert {form["verdict"] for form in kernel["forms"]} == {"same"}
    assert kernel["best"]["threads"] < 1024


@pytest.mark.parametrize("how", ["cluster", "cooperative"])
def test_blocks_that_work_together_keep_their_size(tune, how):
    forms = tune(how)["forms"]
    assert {(form["verdict"], form["threads"]) for form in forms} == {("same", 1024)}


def test_sums_in_another_order_need_a_tolerance(tune):
    assert tune("sums")["best"] is None
    assert tune("sums", "--tolerance 1e-4")["best"]["verdict"] == "close"


@pytest.mark.parametrize(
    ("how", "why"),
    [("texture", "textures"), ("waits", "wait for the host"), ("graph", "in a graph")],
)
def test_what_cannot_be_replayed(tune, how, why):
    assert why in tune(how)["skipped"]
