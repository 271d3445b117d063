import json
import os
import pty
import subprocess

import jsonschema
import pytest

from support import BINARY, DATA, ROOT, codes, rows, synthetic_trace

TITAN = "--gpu titan-rtx --threads 256 --smem 61440"


def test_titan_rtx(occplan):
    plan = occplan.json(TITAN)
    assert (plan["blocks_per_sm"], plan["concurrent_blocks"], plan["limiters"]) == (
        1,
        72,
        ["shared_memory"],
    )
    assert plan["gains"][0]["changes"] == {"smem": 32768}
    assert plan["headroom"] == {"regs": 255, "smem": 65536}
    assert (plan["schema"], plan["waves"], plan["limits"]["registers"]) == (1, None, None)
    assert codes(plan) == ["opt_in", "registers_assumed"]
    assert len(occplan.text(TITAN).splitlines()) <= 28


@pytest.mark.parametrize(
    "case", rows(DATA / "reported_cases.csv"), ids=lambda case: case["source"][19:]
)
def test_reported_case(occplan, case):
    result = occplan.json(case["flags"], status=(0, 1))
    assert result[case["key"]] == json.loads(case["value"])
    occplan.run(case["flags"], status=0 if result["launchable"] else 1)


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("NVIDIA TITAN RTX", "titan-rtx"),
        ("rtx4090", "rtx-4090"),
        ("h20", "h20"),
        ("H100", "h100-sxm"),
        ("v100", "v100-sxm"),
    ],
)
def test_gpu_names(occplan, name, chosen):
    assert occplan.json("--threads 64 --gpu", name)["gpu_id"] == chosen


@pytest.mark.parametrize("size", ["61440", "0xf000", "60K", "60KB", "60KiB"])
def test_sizes(occplan, size):
    assert occplan.json(f"--gpu t4 --threads 32 --smem {size}")["launch"]["smem"] == 61440


def test_without_a_gpu_there_is_a_row_for_each_common_one(occplan):
    plans = occplan.json("--threads 256 --smem 61440")["plans"]
    assert len(plans) == 12 and "NVIDIA TITAN RTX" in [plan["gpu"] for plan in plans]


def test_parts_of_a_gpu(occplan):
    assert occplan.json("--arch sm_90a --threads 256")["concurrent_blocks"] is None
    assert occplan.json("--arch 7.5 --sms 10 --threads 256")["concurrent_blocks"] == 40
    assert occplan.json("--gpu a100 --mig 1g.5gb --threads 256")["concurrent_blocks"] == 14 * 8


def test_inverse_questions(occplan):
    assert occplan.json("--gpu a100 --regs 40")["threads"] == 768
    assert occplan.json("--gpu t4 --smem-per-thread 128")["threads"] == 512
    target = occplan.json("--gpu h100 --threads 256 --regs 32 --target-blocks 2")["target"]
    assert (target["smem"], target["regs"]) == (115712, 128)


def test_searches_mind_the_rest_of_the_launch(occplan):
    assert occplan.json("--gpu h100 --regs 32 --grid 1000 --cooperative")["threads"] == 256
    hinted = "--gpu h100 --threads 128 --smem 20K --carveout"
    least = occplan.json(f"{hinted} 10 --target-blocks 8")["target"]["carveout"]
    assert (
        occplan.json(hinted, least - 1)["blocks_per_sm"]
        < 8
        <= occplan.json(hinted, least)["blocks_per_sm"]
    )


def test_how_sure_an_answer_is(occplan):
    hinted = "--threads 32 --regs 32 --smem 2000 --carveout 10"
    hopper, ampere = (occplan.json(f"--gpu {gpu} {hinted}") for gpu in ("h100", "a100"))
    assert hopper["blocks_per_sm"] > hopper["api_blocks_per_sm"] and "api_differs" in codes(hopper)
    assert ampere["blocks_per_sm"] == ampere["api_blocks_per_sm"]
    assert occplan.json("--gpu h100-pcie --threads 256 --cluster 4")["upper_bound"]


def test_waves_and_tensor_memory(occplan):
    plan = occplan.json(f"{TITAN} --grid 73")
    assert plan["waves"] == pytest.approx(73 / 72) and "wave_tail" in codes(plan)
    plan = occplan.json("--gpu b200 --threads 128 --tmem-columns 129")
    assert (plan["blocks_per_sm"], plan["limiters"]) == (2, ["tensor_memory"])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--gpu t4 --threads abc", "--threads"),
        ("--gpu t4 --threads 0", "--threads"),
        ("--gpu t4 --smem -5", "--smem"),
        ("--gpu t4 --smem 99999999999999999999999", "--smem"),
        ("--gpu t4 --regs 4294967297", "--regs"),
        ("--gpu t4 --carveout 101", "--carveout"),
        ("--gpu titan-rxt", "titan-rtx"),
        ("--arch 7.9", "--arch"),
        ("--gpu t4 --arch 7.5", "only one"),
        ("--gpu t4 --sms 41", "--sms"),
        ("--gpu a100 --mig 9g", "1g.5gb"),
        ("--gpu t4 --thread 5", "--threads"),
        ("--gpu --threads 5", "--gpu: needs a value"),
        ("--gpu t4 --cooperative=no", "takes no value"),
        ("--gpu t4 --seed 1", "does not apply"),
        ("--gpu t4 --format pdf", "--format"),
        ("--gpu t4 --min-occupancy 50", "50%"),
        ("--gpu missing.json", "missing.json"),
        ("explian", "explain"),
        ("probe --threads x", "--threads"),
        ("sweep --workload nothing", "l2-write"),
    ],
)
def test_bad_input_names_its_cause(occplan, words, said):
    assert said in occplan.error(words)


@pytest.mark.parametrize(
    "words", ["probe --threads 32", "verify", "capture", "sweep", "pipes", "--device 0"]
)
def test_commands_that_need_a_gpu(occplan, words):
    assert "GPU" in occplan.error(words, status=3)


def test_gates(occplan):
    occplan.run(f"{TITAN} --min-blocks 1 --min-occupancy 25%")
    assert len(occplan.json(f"{TITAN} --min-blocks 2", status=1)["gate_failures"]) == 1
    occplan.run("--gpu titan-rtx --threads 256 --smem 32K --json --output before.json")
    assert "from 2 to 1" in occplan.text(f"{TITAN} --baseline before.json", status=1)


def test_output_is_whole_or_absent(occplan, tmp_path):
    kept = occplan.write("out.txt", "earlier")
    occplan.error("--gpu t4 --threads x --output out.txt")
    occplan.write("open.csv", 'threads\n32\n"64')
    occplan.error("batch open.csv --gpu t4 --output out.txt")
    assert kept.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["open.csv", "out.txt"]
    assert "cannot write" in occplan.error(f"{TITAN} --output no/such/folder")
    assert "cannot write" in occplan.error(f"{TITAN} --output /dev/full")


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_only_on_a_terminal(occplan, variables, coloured):
    ours, theirs = pty.openpty()
    subprocess.run(
        [BINARY, *TITAN.split()], stdout=theirs, env={"TERM": "xterm", **variables}, check=True
    )
    assert (b"\033[" in os.read(ours, 4096)) == coloured
    assert "\033" not in occplan.text(TITAN)


@pytest.mark.parametrize(
    "path", ["data/architectures.json", "data/gpus.json", "tests/data/stored/v1/gpu.json"]
)
def test_tables_follow_their_schema(path):
    schema = json.loads((ROOT / "data/catalog.schema.json").read_text())
    jsonschema.validate(json.loads((ROOT / path).read_text()), schema)


def test_every_built_in_value_has_a_source():
    for kind in ("architectures", "gpus"):
        for entry in json.loads((ROOT / f"data/{kind}.json").read_text())[kind]:
            sourced = {key.split(".")[0] for source in entry["sources"] for key in source["for"]}
            assert set(entry) - sourced <= {
                "sources",
                "id",
                "aliases",
                "compute_capability",
                "name",
            }, entry


def test_what_a_chip_can_do_comes_from_its_table(occplan):
    config = "matmul --dtype bf16 --style wmma --tile 64x64x32 --gpu"
    entry = {"compute_capability": "7.5", "features": ["tensor_fp16", "tensor_bf16", "mma_k8"]}
    occplan.run(
        "capture --output kept.json --gpu",
        occplan.write("t.json", json.dumps({"architectures": [entry]})),
    )
    assert occplan.json(config, "kept.json")["launchable"]
    assert not occplan.json(config, "t4", status=1)["launchable"]
    entry["features"] = ["warp_drive"]
    assert "features[0]" in occplan.error(
        "--gpu", occplan.write("t.json", json.dumps({"architectures": [entry]}))
    )


def test_a_users_tables(occplan):
    tables = {
        "architectures": [
            {"compute_capability": "13.0", "like": "nearest", "max_threads_per_sm": 1024}
        ],
        "gpus": [{"name": "Future", "compute_capability": "13.0", "sms": 10}],
    }
    occplan.write("mine.json", json.dumps(tables))
    for choice in ("--gpu mine.json", "--catalog mine.json --gpu future"):
        plan = occplan.json(f"{choice} --threads 256")
        assert plan["concurrent_blocks"] == 40 and "assumed_architecture" in codes(plan)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"gpus": [', "line 1"),
        ('{"version": 2, "gpus": []}', "version"),
        ('{"gpus": [{"name": "x", "compute_capability": "9.0", "smss": 4}]}', "sms"),
        (
            '{"gpus": [{"name": "x", "compute_capability": "9.0", "sms": 4, '
            '"cluster_groups": [3]}]}',
            "cluster_groups",
        ),
        (
            '{"architectures": [{"compute_capability": "9.0", "smem_per_block_optin": 999999}]}',
            "smem_per_block_optin",
        ),
    ],
)
def test_broken_tables(occplan, text, said):
    occplan.write("bad.json", text)
    message = occplan.error("--gpu bad.json")
    assert "bad.json" in message and said in message


def test_stored_files_still_open(occplan):
    stored = DATA / "stored/v1"
    launch = "--threads 384 --regs 168 --smem 214016 --cluster 8 --gpu"
    assert occplan.json(launch, stored / "gpu.json")["concurrent_blocks"] == 120
    probe = occplan.json("probe --trace", stored / "probe.json")
    assert probe["agrees"] and probe["measured"] == {"blocks_per_sm": 5, "concurrent_blocks": 660}
    assert codes(occplan.json("explain --trace", stored / "tracer.json"))[0] == "wave_tail"


@pytest.mark.skipif(b"__asan_init" in BINARY.read_bytes(), reason="ASan needs the address space")
@pytest.mark.parametrize("words", ["explain --trace", "probe --trace", "--gpu t4 --baseline"])
def test_too_little_memory_is_not_blamed_on_the_file(occplan, words):
    path = occplan.write("trace.json", synthetic_trace([[0, 0, 1]] * 1_000_000))
    command = ["sh", "-c", 'ulimit -v 100000; exec "$@"', "-", BINARY, *words.split(), path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "occplan: out of memory\n")
