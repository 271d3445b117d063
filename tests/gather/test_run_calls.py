"""Each call that the recorder watches, on a synthetic driver."""

import pytest

from support import causes_of, codes

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind")

PLAIN = ["cuLaunchKernel", "cuLaunchKernel_ptsz", "cudaLaunchKernel_v7000"]
PLAIN += ["cudaLaunchKernel_ptsz_v7000"]
CONFIGURED = ["cuLaunchKernelEx", "cuLaunchKernelEx_ptsz", "cudaLaunchKernelExC_v11060"]
CONFIGURED += ["cudaLaunchKernelExC_ptsz_v11060"]
COOPERATIVE = ["cuLaunchCooperativeKernel", "cuLaunchCooperativeKernel_ptsz"]
COOPERATIVE += ["cudaLaunchCooperativeKernel_v9000", "cudaLaunchCooperativeKernel_ptsz_v9000"]
NODES = ["cuGraphAddKernelNode", "cuGraphAddKernelNode_v2", "cudaGraphAddKernelNode_v10000"]
NODES += ["cuGraphAddNode", "cuGraphAddNode_v2", "cuGraphAddNode_v3"]
SETTINGS = ["cuFuncSetAttribute", "cuKernelSetAttribute", "cudaFuncSetAttribute_v9000"]


def tally(result):
    return {k["name"]: (k["launches"], k["untimed"]) for k in result["kernels"]}


@pytest.mark.parametrize("name", PLAIN + CONFIGURED + COOPERATIVE)
def test_a_launch_counts_once(record, name):
    figures = f"blocks=7, threads=96, smem=1000, cooperative={name in COOPERATIVE}"
    result = record(f"for _ in range(3): call('{name}', {figures})")
    (kernel,) = result["kernels"]
    assert (tally(result), result["microseconds"]) == ({"work()": (3, 0)}, 30)
    assert (kernel["grid"], kernel["threads"], kernel["smem"]) == ([7, 1, 1], [96, 1, 1], 1000)
    assert kernel["plan"]["launch"].get("cooperative", False) == (name in COOPERATIVE)


@pytest.mark.parametrize("name", CONFIGURED)
def test_a_launchs_attributes_are_kept(record, name):
    (kernel,) = record(f"call('{name}', carveout=25, cooperative=1)")["kernels"]
    launch = kernel["plan"]["launch"]
    assert (kernel["launches"], launch["carveout"], launch["cooperative"]) == (1, 25, True)


@pytest.mark.parametrize(
    ("names", "figures", "cause"),
    [
        (PLAIN + CONFIGURED + COOPERATIVE + NODES, "threads=2000", "block_size"),
        (PLAIN + CONFIGURED + COOPERATIVE + NODES, "smem=50000", "opt_in"),
        (COOPERATIVE, "blocks=9000", "cooperative"),
        (CONFIGURED, "blocks=9000, cooperative=1", "cooperative"),
        (CONFIGURED, "cluster=2", "cluster_size"),
        (SETTINGS, "smem=200000", "shared_memory"),
        # The runtime refuses these without asking the driver.
        (PLAIN[2:] + CONFIGURED[2:] + COOPERATIVE[2:], "blocks=0", "grid_size"),
    ],
)
def test_a_refusal_counts_once_under_the_call_that_the_program_made(record, names, figures, cause):
    result = record(f"for name in {names}: call(name, name, {figures})", status=1)
    assert causes_of(result) == [(name, cause) for name in names]
    assert [(each["call"], each["launches"]) for each in result["refused"]] == [
        (name, 1) for name in names
    ]


def test_a_kernel_that_did_not_load(record):
    result = record("call('cudaLaunchKernel_v7000', 'imageless')", status=1)
    assert causes_of(result) == [("imageless", "no_image")]


def test_an_accepted_setting_is_no_launch(record):
    result = record(f"for name in {SETTINGS}: call(name, 'set', smem=60000)\nlaunch()")
    assert (tally(result), result["refused"]) == ({"work()": (1, 0)}, [])


@pytest.mark.parametrize("name", NODES)
def test_a_node_counts_each_time_that_its_graph_runs(record, name):
    result = record(f"call('{name}')\nfor _ in range(7): cuda.mock_launch_graph()")
    assert (tally(result), result["findings"]) == ({"work()": (7, 0)}, [])


def test_a_refused_node_that_is_no_kernel_is_no_launch(record):
    assert record("call('cuGraphAddNode_v2', node_type=1, threads=2000); launch()")["refused"] == []


def test_a_capture_that_began_unseen_does_not_hide_the_next(record):
    result = record("""
for begin in "cuStreamBeginInSomeNewWay", "cuStreamBeginCapture_v2":
    call(begin, stream=8)
    launch(5 * ("_v2" in begin), stream=8)
    call("cuStreamEndCapture", stream=8)
launch()
""")
    assert tally(result) == {"work()": (1, 0)}


@pytest.mark.parametrize("begin", ["Capture_v2", "CaptureToGraph", "RecaptureToGraph"])
def test_a_captured_launch_counts_only_when_its_graph_runs(record, begin):
    result = record(f"""
call("cuStreamBegin{begin}", stream=8)
launch(kernel="captured", stream=8)
launch(2, kernel="beside", stream=16)
call("cuStreamEndCapture", stream=8)
for _ in range(7): cuda.mock_launch_graph()
launch(kernel="captured", stream=8)
""")
    assert (tally(result), result["findings"]) == ({"captured()": (8, 0), "beside()": (2, 0)}, [])


@pytest.mark.parametrize("wait", ["cuCtxSynchronize", "cuStreamSynchronize", "cuMemcpyDtoH_v2"])
def test_a_crash_after_a_wait_loses_no_time(record, wait):
    result = record(f"launch(5); call('{wait}'); os.kill(os.getpid(), 9)", status=-9)
    assert (tally(result), codes(result)) == ({"work()": (5, 0)}, ["partly_recorded"])
