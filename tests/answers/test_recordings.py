"""Saved runs and other tools' timelines, through `inspect` and the commands that take them."""

import collections
import contextlib
import gzip
import json
import math
import sqlite3
import subprocess

import occplan as package
import pytest

from support import BUILD, DATA, REFUSED, causes_of, codes, rows

RECORDINGS = DATA / "recordings"
RUN = DATA / "stored/v1/run.json"
TORCH = RECORDINGS / "torch_trace.json.gz"
NSYS_TABLE = (RECORDINGS / "synthetic_nsys_trace.txt").read_text()
NVPROF_TABLE = (RECORDINGS / "synthetic_nvprof_trace.txt").read_text()
NSYS_CSV = (RECORDINGS / "synthetic_nsys_trace.csv").read_text()
NVPROF_CSV = (RECORDINGS / "synthetic_nvprof_trace.csv").read_text()
NSYS_BOXED = (RECORDINGS / "synthetic_nsys_boxed.txt").read_text()
A100 = {
    "id": 0,
    "name": "NVIDIA A100-SXM4-80GB",
    "computeMajor": 8,
    "computeMinor": 0,
    "numSms": 108,
}


def event(name="k", blocks=108, threads=256, regs=32, smem=0, dur=100, device=0):
    figures = {"registers per thread": regs, "shared memory": smem, "device": device}
    shape = {"grid": [blocks, 1, 1], "block": [threads, 1, 1]}
    return {"ph": "X", "cat": "kernel", "name": name, "dur": dur, "args": {**figures, **shape}}


def trace(*events, devices=(A100,)):
    """A made-up trace in the form of PyTorch's."""
    return json.dumps({"deviceProperties": devices, "traceEvents": events})


def inspect(occplan, content, flags="", **keywords):
    return occplan.json(f"inspect {flags}", occplan.write("input", content), **keywords)


def summary(result):
    keys = ("name", "launches", "microseconds", "grid", "threads", "regs", "static_smem", "smem")
    return [(*(k[key] for key in keys), k["plan"]["blocks_per_sm"]) for k in result["kernels"]]


def test_the_stored_run_opens_whole(occplan):
    result = occplan.json("inspect", RUN)
    stored = json.loads(RUN.read_text())["launches"]
    assert sorted(
        (k["symbol"], k["launches"], k["microseconds"]) for k in result["kernels"]
    ) == sorted((k["symbol"], k["launches"], k["nanoseconds"] / 1000) for k in stored)
    assert (result["refused"], result["findings"], result["launches"]) == ([], [], 17)
    times = [k["microseconds"] for k in result["kernels"]]
    assert times == sorted(times, reverse=True)


def test_a_run_plans_as_nsight_compute_did(occplan):
    """Both are of the same program. The limits are the profiler's own."""
    expected = {
        (
            row["Kernel Name"].split("(")[0],
            int(row["launch__block_size"]),
            int(row["launch__grid_size"].replace(",", "")),
        ): min(int(float(value)) for key, value in row.items() if "occupancy_limit" in key)
        for row in rows(DATA / "profiles/ncu_repeated.csv")[1:]
        if row["launch__cluster_size"] == "0"
    }
    assert len(expected) == 7
    assert expected == {
        (k["name"].split("(")[0], math.prod(k["threads"]), math.prod(k["grid"])): k["plan"][
            "blocks_per_sm"
        ]
        for k in occplan.json("inspect", RUN)["kernels"]
        if not k["cluster"]
    }


def test_refusals(occplan):
    result = occplan.json("inspect", RECORDINGS / "refused.json", status=1)
    assert causes_of(result) == REFUSED
    fixes = [each["findings"][0]["fix"] for each in result["refused"]]
    assert "at most 512 threads" in fixes[3] and "Size, 48000)" in fixes[5] and "216064" in fixes[7]
    text = occplan.text("inspect --kernel hungry", RECORDINGS / "refused.json", status=1)
    assert "hungry<<<1, 1024, 0>>>" in text and "returned 701" in text and "tiled" not in text
    result = occplan.json("inspect", RECORDINGS / "fault.json", status=1)
    assert causes_of(result) == [("scale", "earlier_fault")]
    assert [(k["launches"], k["microseconds"]) for k in result["kernels"]] == [
        (10, None),
        (1, None),
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"threads": [32, 1, 1]}, "unknown"), ({"error": 400}, "not the launch's size")],
)
def test_a_refusal_that_no_limit_explains_is_not_blamed_on_one(occplan, change, words):
    run = json.loads((RECORDINGS / "refused.json").read_text())
    run["refused"] = [{**run["refused"][0], **change}]
    (finding,) = inspect(occplan, json.dumps(run), status=1)["refused"][0]["findings"]
    assert finding["code"] == "unexplained" and words in finding["message"]


def test_a_real_pytorch_trace(occplan):
    expected = collections.defaultdict(list)
    for e in json.loads(gzip.decompress(TORCH.read_bytes()))["traceEvents"]:
        if e.get("cat") == "kernel":
            a = e["args"]
            key = (
                e["name"],
                *a["grid"],
                *a["block"],
                a["registers per thread"],
                a["shared memory"],
            )
            expected[key].append(e["dur"])
    result = occplan.json("inspect", TORCH)
    assert len(result["kernels"]) == len(expected) and "refused" not in result
    for k in result["kernels"]:
        times = expected[(k["name"], *k["grid"], *k["threads"], k["regs"], k["smem"])]
        assert (k["launches"], k["microseconds"]) == (len(times), pytest.approx(sum(times)))
    assert package.inspect(TORCH) == result
    first = result["kernels"][0]
    assert (first["plan"]["occupancy"], first["library"], first["advice"]) == (
        0.1875,
        "cuDNN",
        None,
    )
    assert all(k["library"] for k in result["kernels"])
    assert all("regist" not in json.dumps(k["advice"]) for k in result["kernels"])


def test_the_c_api_gives_the_same_report(occplan):
    for path in (TORCH, RECORDINGS / "refused.json"):
        result = occplan.json("inspect", path, status=(0, 1))
        done = subprocess.run(
            [BUILD / "tests/recording", path], capture_output=True, text=True, check=True
        )
        assert done.stdout.splitlines() == [
            *(f"{r['name']}: {r['findings'][0]['message']}" for r in result.get("refused", [])),
            *(f"{lead['name']}: at most {100 * lead['share']:.1f}%" for lead in result["leads"]),
            f"{result['launches']} launches of {len(result['kernels'])} kinds",
        ]


def test_the_bound_and_the_advice(occplan):
    result = inspect(
        occplan,
        trace(
            event("full", blocks=864, dur=5000),
            event("ncclKernel_AllReduce", blocks=2, dur=3000),
            event("few", blocks=27, dur=1000),
            event("ampere_sgemm_128x64_nn", blocks=1080, dur=800),
            event("tight", blocks=4320, threads=128, regs=98, dur=150),
            event("narrow", blocks=34560, threads=32, regs=16, dur=48),
            event("brief", blocks=1, dur=2),
        ),
    )
    assert [
        (k["idle_microseconds"], k["idle_sms"], (k["advice"] or {}).get("code"))
        for k in result["kernels"]
    ] == [
        (0, 0, None),
        (0, 106, None),
        (750, 81, "small_grid"),
        (300, 0, "wave_tail"),
        (0, 0, "more_warps"),
        (0, 0, "worth_timing"),
        (pytest.approx(2 * 107 / 108), 107, "brief_kernel"),
    ]
    assert [(lead["index"], lead["share"]) for lead in result["leads"]] == [(2, 0.075), (3, 0.03)]
    fixes = [k["advice"]["fix"] for k in result["kernels"][2:6]]
    assert "108 blocks" in fixes[0] and "20% fewer or 60% more" in fixes[1]
    assert "__launch_bounds__(128, 5)" in fixes[2] and "256 threads" in fixes[3]
    ranked = [(each["kernel"], round(each["share"], 9)) for each in result["suggestions"]]
    assert ranked == [("few", 0.075), ("ampere_sgemm_128x64_nn", 0.03), ("tight", 0.015)]


def test_many_small_sizes_of_one_kernel_lead_together(occplan):
    sizes = [event("ragged", blocks=blocks, dur=10) for blocks in range(1, 51)]
    result = inspect(occplan, trace(event("full", dur=9500), *sizes))
    assert [lead["name"] for lead in result["leads"]] == ["ragged"] and len(result["kernels"]) == 51
    (row,) = [line for line in occplan.text("inspect input").splitlines() if "%  ragged" in line]
    assert row.split()[:4] == ["5.0%", "ragged", "50", "1-50"]


def test_names_stay_text_and_tell_rows_apart(occplan):
    flat = "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize{}_stage3_warpsize2x2x1"
    deep = "void at::vectorized_elementwise_kernel<4, at::{}<float>, std::array<char*, 2ul> >(int)"
    names = [
        flat.format("64x32"),
        flat.format("128x32"),
        deep.format("FillFunctor"),
        deep.format("AbsFunctor"),
    ]
    occplan.write("input", trace(*map(event, [*names, "<script>\x1b[2J|"])))
    text = occplan.text("inspect input")
    assert all(
        word in text for word in ("size64x32", "size128x32", "<FillFunctor..>", "<AbsFunctor..>")
    )
    assert "\x1b" not in text and "<script>" not in occplan.text("inspect input --format html")


def test_gpus_are_never_guessed(occplan):
    result = inspect(occplan, trace(event(), devices=[]))
    assert "plan" not in result["kernels"][0] and "--gpu" in result["findings"][-1]["fix"]
    assert occplan.json("inspect input --gpu t4")["kernels"][0]["plan"]["blocks_per_sm"] == 4
    other = {"id": 1, "name": "Unheard of", "computeMajor": 7, "computeMinor": 5, "numSms": 30}
    result = inspect(occplan, trace(event(dur=9), event(device=1), devices=[A100, other]))
    assert [(k["plan"]["arch"], k["plan"]["sms"]) for k in result["kernels"]] == [
        ("7.5", 30),
        ("8.0", 108),
    ]
    amd = {**A100, "name": "AMD Instinct MI250", "computeMajor": 9}
    assert "not an NVIDIA GPU" in occplan.error(
        "inspect", occplan.write("input", trace(event(), devices=[amd]))
    )


def test_a_kernel_that_ran_with_much_static_memory_is_not_called_impossible(occplan):
    run = json.loads(RUN.read_text())
    run["launches"] = [{**run["launches"][0], "static_smem": 100000, "executed_carveout": 233472}]
    assert inspect(occplan, json.dumps(run))["kernels"][0]["plan"]["blocks_per_sm"] == 2


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank rows": lambda text: text.replace("\n", "\n\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in two parts": lambda text: (
        gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode())
    ),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("way", RESAVED)
@pytest.mark.parametrize(
    ("path", "blocks"),
    [
        (RECORDINGS / "synthetic_nvprof_trace.txt", 3),
        (RECORDINGS / "synthetic_nsys_trace.txt", 4),
        (RECORDINGS / "synthetic_torch_trace.json", 4),
        (RUN, 8),
    ],
    ids=["nvprof", "nsys", "torch", "run"],
)
def test_files_as_people_save_them(occplan, path, blocks, way):
    clean = summary(occplan.json("inspect", path))
    assert clean[0][-1] == blocks
    assert summary(inspect(occplan, RESAVED[way](path.read_text()))) == clean


@pytest.mark.parametrize(
    "path", [RUN, RECORDINGS / "synthetic_torch_trace.json"], ids=["run", "torch"]
)
def test_key_order_and_pipes_do_not_matter(occplan, path):
    backwards = dict(reversed(json.loads(path.read_text()).items()))
    piped = occplan.json("inspect -", stdin=json.dumps(backwards))
    assert summary(piped) == summary(occplan.json("inspect", path))


def test_older_and_bare_traces(occplan):
    old = {**event(), "cat": "Kernel"}
    decoy = {
        "ph": "X",
        "cat": "cpu_op",
        "name": "k",
        "args": {"name": "x", "cat": "kernel", "grid": [[1]]},
    }
    result = inspect(occplan, json.dumps([old, decoy, old]), "--gpu a100")
    assert summary(result) == [("k", 2, 200, [108, 1, 1], [256, 1, 1], 32, 0, 0, 8)]


@pytest.mark.parametrize(
    "text",
    [
        NSYS_CSV,
        NSYS_CSV.replace(",", ";").replace("*; ", "*, ").replace("0.0", "0,0"),
        NVPROF_CSV,
        NSYS_BOXED.replace("| Name |", "| Name | (see below; Fig. 1, left)"),
        NSYS_BOXED,
        NVPROF_TABLE,
        "My notes\n"
        + "\n".join("> " + " ".join(line.split()) for line in NVPROF_TABLE.splitlines()),
    ],
    ids=["nsys csv", "semicolons", "nvprof csv", "remark", "boxed", "nvprof", "quoted"],
)
def test_tables_in_every_form(occplan, text):
    expected = ("smooth(float*, int)", 1, 310.2, [512, 1, 1], [256, 1, 1], 72, 6144, 0, 3)
    assert summary(inspect(occplan, text)) == [expected]


def test_rounding_that_could_change_the_answer_is_pointed_out(occplan):
    assert inspect(occplan, NSYS_TABLE)["kernels"][0]["note"] is None
    near_a_step = NSYS_TABLE.replace("0.000         0.000", "0.000         0.050")
    assert "from 1 to 2 blocks" in inspect(occplan, near_a_step)["kernels"][0]["note"]


def export(path, launches, gpus=((0, 0, "NVIDIA H200", 9, 0, 132),), copies=1):
    """A made-up export in the form of Nsight Systems', from the launches of a run file."""
    axes = [f"{shape}{axis}" for shape in ("grid", "block", "cluster") for axis in "XYZ"]
    figures = "registersPerThread, staticSharedMemory, dynamicSharedMemory, sharedMemoryExecuted"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"""CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
            CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name, computeMajor, computeMinor, smCount);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
                (start, end, deviceId, demangledName, {", ".join(axes)}, {figures})"""
        )
        database.executemany("INSERT INTO TARGET_INFO_GPU VALUES (?, ?, ?, ?, ?, ?)", gpus)
        for i, k in enumerate(launches):
            database.execute("INSERT INTO StringIds VALUES (?, ?)", (i, k["symbol"]))
            row = [
                5,
                5 + k["nanoseconds"],
                0,
                i,
                *k["grid"],
                *k["threads"],
                *k.get("cluster", [0] * 3),
            ]
            row += [k["regs"], k["static_smem"], k["smem"], k["executed_carveout"]]
            insert = f"INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({', '.join('?' * len(row))})"
            database.executemany(insert, [row] * copies)
    return path


def test_a_nsight_systems_export(occplan):
    launches = [k for k in json.loads(RUN.read_text())["launches"] if "barriers" not in k["symbol"]]
    path = export(occplan.folder / "odd ?#% name.sqlite", launches, copies=2)
    run = [row for row in summary(occplan.json("inspect", RUN)) if "barriers" not in row[0]]
    expected = [(name, 2, 2 * time, *rest) for name, _, time, *rest in run]
    assert summary(occplan.json("inspect", path)) == expected
    assert summary(inspect(occplan, gzip.compress(path.read_bytes()))) == expected
    assert {file.name for file in occplan.folder.iterdir()} == {path.name, "input"}


def test_an_export_whose_device_numbers_are_ambiguous(occplan):
    gpus = [(0, 1, "NVIDIA H200", 9, 0, 132), (1, 0, "Tesla T4", 7, 5, 40)]
    path = export(occplan.folder / "two.sqlite", json.loads(RUN.read_text())["launches"], gpus)
    assert not any("plan" in k for k in occplan.json("inspect", path)["kernels"])


PACKED = gzip.compress(trace(*(event(f"k{i}") for i in range(500))).encode())
BAD_INPUTS = {
    "JSON is cut short after 200 bytes": trace(event())[:200],
    "broken JSON near byte": trace(event()).replace('"dur": ', '"dur" '),
    "traceEvents[1]: dur: '-5'": trace(event(), event(dur=-5)),
    "traceEvents[0]: no launch has such a grid": trace(event(blocks=2**40)),
    "has no kernels": trace({"ph": "X", "cat": "cpu_op"}),
    "no block sizes": trace({"ph": "X", "cat": "kernel", "name": "k"}),
    "nested more than": '{"traceEvents": [' + "[" * 1000,
    "past the limit of 16 MiB": gzip.compress(b'{"traceEvents": [' + b" " * (20 << 20)),
    "gzip data is cut short near byte": PACKED[:-50],
    "gzip data is corrupt near byte": PACKED[:-8] + bytes(8),
    "gzip twice": gzip.compress(PACKED),
    "needs a newer occplan": RUN.read_text()
    .replace('"version": 1', '"version": 2')
    .replace('"regs": 16', '"regs": []'),
    "launches[0]: regs: expected": RUN.read_text().replace('"regs": 16', '"regs": -1'),
    "gaps: expected a list": RUN.read_text().replace('"gaps"', '"gasp"'),
    "line 3: the row is cut off": NSYS_TABLE[:-90],
    "line 4: the row is cut off": NVPROF_TABLE[:-100],
    "line 3: '6x4' is no figure": NSYS_CSV.replace(",72,", ",6x4,"),
    "--print-gpu-trace": "GPU activities:   49.13%  169.63us  1  k(int)",
    "--report cuda_gpu_trace": "** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):",
    "nsys export --type sqlite": b"NVIDIA Tegra Profiler Report 2025\0\0",
}


@pytest.mark.parametrize("cause", BAD_INPUTS)
def test_bad_input_names_the_place(occplan, cause):
    assert cause in occplan.error("inspect", occplan.write("input", BAD_INPUTS[cause]))


def test_a_damaged_export(occplan):
    whole = export(
        occplan.folder / "whole", json.loads(RUN.read_text())["launches"], copies=200
    ).read_bytes()
    for content in (whole[: len(whole) // 2], whole[:-4096] + bytes(4096), whole[:50]):
        assert "cut short or corrupt" in occplan.error("inspect", occplan.write("input", content))
    other = whole.replace(b"KIND_KERNEL", b"KIND_MEMCPY")
    assert "no table CUPTI_ACTIVITY_KIND_KERNEL" in occplan.error(
        "inspect", occplan.write("input", other)
    )


def test_from_takes_the_launch_with_the_most_time(occplan):
    done = occplan.run("--json --kernel scale --from", RUN)
    plan = json.loads(done.stdout)
    assert (plan["gpu"], plan["launch"]["grid"], plan["threads"]) == ("NVIDIA H200", 40, 256)
    assert "launched in 3 ways" in done.stderr


def test_check_takes_sizes_from_a_recording(occplan):
    def launch_of(recording):
        flags = "check --gpu h100 --kernel tiled<292> --launches"
        (cell,) = occplan.json(flags, occplan.write("input", recording), DATA / "logs/ptxas.log")[
            "cells"
        ]
        return cell["plan"]["launch"]

    run = json.loads(RUN.read_text())
    run["launches"] = [{**run["launches"][0], "symbol": "_Z5tiledILi292EEvPf", "smem": 30000}]
    # PyTorch's one figure includes the 1168 B that the log has as static.
    total = trace(event("void tiled<292>(float*)", smem=31168))
    assert launch_of(total) == launch_of(json.dumps(run))
    assert (launch_of(total)["threads"], launch_of(total)["smem"]) == (256, 30000)


def test_gates_and_baselines_take_a_run(occplan):
    assert len(occplan.json("inspect --min-blocks 4", RUN, status=1)["gate_failures"]) == 2
    assert occplan.json("inspect --baseline", RUN, RUN)["changes"] == []


def test_a_run_beside_a_log(occplan):
    text = occplan.text("inspect --gpu h200", DATA / "logs/ptxas.log", RUN)
    assert text.startswith("17 launches took") and "\n7 kernels\n" in text


def test_nsight_computes_repeated_launches_are_folded_in_the_text(occplan):
    profile = DATA / "profiles/ncu_repeated.csv"
    lines = occplan.text("inspect", profile).splitlines()
    assert lines[0] == "9 kernels in 17 launches" and lines[3].split()[3] == "5"
    assert len(occplan.json("inspect", profile)["kernels"]) == 17


def test_whether_tracing_distorted_the_time(occplan):
    def verdicts(path):
        result = occplan.json("explain --trace", path)
        return [
            (key, finding["confidence"])
            for key in ("findings", "ruled_out")
            for finding in result[key]
            if finding["code"] == "trace_distorted"
        ]

    stored = DATA / "stored/v1/run_trace.json"
    assert verdicts(stored) == [("ruled_out", "measured")]
    for name in ("run_once", "run_too_brief"):
        assert verdicts(DATA / f"traces/{name}.json") == [("findings", "possible")]
    slowed = {**json.loads(stored.read_text()), "source": "synthetic", "untraced_ns": 30000}
    result = occplan.json("explain --trace", occplan.write("slowed.json", json.dumps(slowed)))
    assert codes(result) == ["trace_distorted"] and result["verdict"].startswith(
        "Tracing distorted"
    )
