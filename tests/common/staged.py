"""What must be said of the runs of the programs in tests/gpu, whether live or recorded."""

import csv
import json

import pytest

from support import codes

# What anomalies.cu stages, and the first finding that each trace must get.
ANOMALIES = {
    "healthy": "as_expected",
    "optimised_build": "as_expected",
    "small_grid": "small_grid",
    "tail": "wave_tail",
    "stragglers": "uneven_blocks",
    "growing": "uneven_blocks",
    "shrinking_in_y": "uneven_blocks",
    "scattered": "uneven_blocks",
    "clusters_of_4": "cluster_groups",
    "green_context": "fewer_sms",
    "short_blocks": "short_blocks",
    "other_kernel": "other_kernel",
    "carveout": "carveout",
    "barriers": "barriers",
    "write_contention": "gpu_contention",
    "local_array": "local_memory",
    "debug_build": "local_memory",
    "working_set": "l2_capacity",
}
# In these kernels of everyday.cu, the warps of a block do not end together, or the blocks are
# briefer than the tracer's own work.
OVERESTIMATED = {"saxpy", "softmax", "mandelbrot", "one_warp_finishes"}


def explain(occplan, trace, *more):
    result = occplan.json("explain --trace", trace, *more)
    assert result["slot_use"] + sum(part["share"] for part in result["idle"]) == pytest.approx(1)
    return result


def explain_anomaly(occplan, folder, name):
    solo = folder / f"{name.removesuffix('_contention')}_solo.json"
    more = ["--solo-trace", solo] if solo.exists() else []
    more += ["--working-set", "1M"] if name == "working_set" else []
    return explain(occplan, folder / f"{name}.json", *more)


def check_timings(occplan, folder):
    gpu = json.loads((folder / "healthy.json").read_text())["gpu"]["gpus"][0]["name"]
    for name, flags, cause in [
        ("local_array", "--threads 256 --local-bytes 2048", "local_memory"),
        ("working_set", "--threads 1024 --working-set 1M", "l2_capacity"),
        ("working_set", "--threads 1024", "gpu_contention"),
    ]:
        words = f"explain {flags} --smem 227K --timings"
        assert codes(occplan.json(words, folder / f"{name}.csv", "--gpu", gpu))[0] == cause, name


def check_achieved_occupancy(occplan, folder):
    """Returns ours and Nsight Compute's, in percent, for each kernel."""
    with (folder / "achieved.csv").open() as file:
        theirs = {row["case"]: float(row["achieved"]) for row in csv.DictReader(file)}
    both = {
        path.stem: (100 * explain(occplan, path)["achieved_occupancy"], theirs[path.stem])
        for path in folder.glob("*.json")
    }
    assert len(both.keys() - OVERESTIMATED) >= 20
    for name, (ours, profiled) in both.items():
        assert ours > profiled if name in OVERESTIMATED else abs(ours - profiled) < 5, name
    return both


def check_no_false_alarm(occplan, folder):
    said = {path.stem: codes(explain(occplan, path)) for path in folder.glob("*.json")}
    judged = {name: found for name, found in said.items() if found[0] != "trace_distorted"}
    assert len(judged) >= 20
    for name, found in judged.items():
        assert set(found) <= {"as_expected", "trace_distorted"}, name
    return said


def check_queues(occplan, folder):
    def overlap(queues, streams, each, order):
        with (folder / f"queues_{queues}.csv").open() as file:
            rows = {tuple(row[:3]): row[3:] for row in csv.reader(file)}
        return tuple(map(int, rows[str(streams), str(each), order]))

    def first_cause(streams, kernels):
        words = f"--threads 256 --regs 16 --grid 4 --streams {streams}"
        return codes(occplan.json(f"explain --gpu h100 {words} --observed-blocks {4 * kernels}"))[0]

    usual, most = overlap("default", 24, 8, "stream_by_stream")
    assert (usual, most) == (8, 16)
    assert first_cause(24, usual) == first_cause(24, most) == "hardware_queues"
    # Each fix that the finding offers.
    assert (
        overlap(32, 24, 8, "stream_by_stream")[0] == overlap("default", 24, 8, "in_turn")[0] == 24
    )
    assert first_cause(24, 24) == "as_expected"
    assert overlap(32, 192, 1, "in_turn")[1] == 128 and first_cause(192, 128) == "hardware_queues"
