import itertools
import statistics

import pytest

from support import DATA, codes, rows

CONFIG = ("block_m", "block_n", "block_k", "num_warps", "num_stages")


def config_of(row):
    return tuple(int(row[key]) for key in CONFIG)


def ranked(occplan, flags, configs):
    text = "\n".join(",".join(map(str, row)) for row in [CONFIG, *configs])
    return occplan.json(
        f"matmul {flags} --configs", occplan.write("configs.csv", text), status=(0, 1)
    )["configs"]


def test_the_titan_rtx_kernel(occplan):
    config = "matmul --gpu titan-rtx --style wmma --tile 128x112x112 --dtype fp16 --warps 8 --skew"
    plan = occplan.json(config, 32)
    assert (plan["smem"], plan["threads"], plan["concurrent_blocks"]) == (61440, 256, 72)
    assert "--skew 16" in plan["findings"][codes(plan).index("bank_conflicts")]["fix"]
    assert "bank_conflicts" not in codes(occplan.json(config, 16))


@pytest.mark.parametrize(
    ("flags", "stages", "smem"),
    [
        ("--tile 128x128x64", 6, 230400),
        ("--tile 128x128x64 --no-c", 6, 214016),
        ("--tile 128x256x64", 4, 230400),
        ("--tile 64x256x64 --schedule pingpong", 5, 222208),
    ],
)
def test_cutlass3_sizeof(occplan, flags, stages, smem):
    plan = occplan.json(f"matmul --gpu h100 --style cutlass3 {flags}")
    assert (plan["config"]["num_stages"], plan["smem"], plan["threads"]) == (stages, smem, 384)


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ("--gpu v100 --style wmma --shape 8192x8192x8192 --accumulate fp16", 1_073_741_824),
        ("--gpu v100 --style cutlass2 --shape 8192x8192x8192", 2_147_483_648),
        ("--gpu a100 --style wmma --shape 1024x1024x1024", 524_288),
        ("--gpu a100 --style triton --shape 1000x1024x1024", 524_288),
    ],
)
def test_tensor_instructions(occplan, flags, count):
    assert (
        occplan.json(f"matmul --tile 128x128x32 --warps 8 {flags}")["tensor_instructions"] == count
    )


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--gpu t4 --style wmma --dtype bf16 --tile 64x64x32", "unsupported_type"),
        ("--gpu a100 --style cutlass2 --dtype fp8 --tile 64x64x32", "unsupported_type"),
        ("--gpu gtx1080ti --style wmma --tile 64x64x32", "unsupported_type"),
        ("--gpu a100 --style cutlass3 --tile 128x128x64", "unsupported_type"),
        ("--gpu a100 --style wmma --tile 100x64x32", "unsupported_shape"),
        ("--gpu a100 --tile 96x64x32", "unsupported_shape"),
        ("--gpu rtx4090 --tile 128x256x64 --warps 8 --stages 4", "shared_memory"),
    ],
)
def test_refusals(occplan, flags, code):
    plan = occplan.json(f"matmul {flags}", status=1)
    assert (plan["launchable"], codes(plan)[0]) == (False, code)
    assert bool(plan["alternatives"]) == (code != "unsupported_type")


def test_known_figures_override_estimates(occplan):
    plan = occplan.json("matmul --gpu a100 --tile 64x64x32 --regs 200 --smem 1000")
    assert (plan["smem"], plan["blocks_per_sm"], plan["regs_estimated"]) == (1000, 2, False)


def test_other_chips_are_called_unmeasured(occplan):
    assert codes(occplan.json("matmul --gpu a100 --shape 512x512x512")) == ["unmeasured"]
    assert codes(occplan.json("matmul --gpu h100 --shape 512x512x512")) == []


def test_bad_configs_name_their_line(occplan):
    occplan.write("c.csv", "block_m,block_n,block_k\n64,64,32\n64,x,32\n")
    assert "line 3: block_n" in occplan.error("matmul --gpu h100 --shape 8x8x8 --configs c.csv")
    assert "MxNxK" in occplan.error("matmul --gpu h100 --tile 64x64")


def recorded_smem():
    def kind(row):
        return row["sm"], row["dtype"], row["aligned"]

    groups = itertools.groupby(sorted(rows(DATA / "triton/smem.csv.gz"), key=kind), kind)
    return [pytest.param(*key, list(group), id="-".join(key)) for key, group in groups]


@pytest.mark.parametrize(("sm", "dtype", "aligned", "recorded"), recorded_smem())
def test_shared_memory_against_triton(occplan, sm, dtype, aligned, recorded):
    flags = (
        f"--arch sm_{sm} --sms 1 --dtype {dtype} --shape 8x8x8 {'--unaligned' * (aligned == '0')}"
    )
    results = ranked(occplan, flags, map(config_of, recorded))
    pairs = [(result, recorded[result["index"]]) for result in results]
    equal = sum(result["smem"] == int(row["shared"]) for result, row in pairs)
    print(f"sm_{sm} {dtype} aligned={aligned}: {equal} of {len(pairs)} equal")
    promised = dtype in ("fp16", "bf16") and sm != "75" and aligned == "1"
    assert equal >= len(pairs) * (1 if promised else 0.75)
    limit = occplan.json(f"--arch sm_{sm} --threads 32 --target-blocks 1")["target"]["smem"]
    assert [
        row for result, row in pairs if result["impossible"] and int(row["shared"]) <= limit
    ] == []


def test_launches_and_spills_against_an_h100(occplan):
    recorded = rows(DATA / "triton/h100_resources.csv")
    for result in ranked(occplan, "--gpu h100 --shape 8x8x8", map(config_of, recorded)):
        row = recorded[result["index"]]
        assert result["launchable"] == (row["launches"] == "1")
        if result["launchable"]:
            assert (result["spill_risk"] == "likely") == (int(row["spills"]) > 64), row


@pytest.mark.parametrize("name", ["held_out", "other_kernel"])
def test_ranking_on_shapes_that_were_not_fitted(occplan, name):
    recorded = rows(DATA / f"triton/h100_times_{name}.csv.gz")
    first, five, errors = [], [], []
    for shape, group in itertools.groupby(
        recorded, lambda row: f"{row['m']}x{row['n']}x{row['k']}"
    ):
        times = {config_of(row): float(row["microseconds"]) for row in group}
        results = occplan.json(f"matmul --gpu h100 --shape {shape}")["configs"]
        assert len(results) == 480
        best = min(times.values())
        speeds = [best / times[config_of(result)] for result in results[:5]]
        first.append(speeds[0])
        five.append(max(speeds))
        errors += [
            abs(r["microseconds"] / t - 1)
            for r in results
            if (t := times.get(config_of(r), 1e9)) < 2 * best
        ]
    figures = (
        statistics.geometric_mean(first),
        statistics.geometric_mean(five),
        statistics.median(errors),
    )
    print(name, len(first), figures)
    assert figures[0] >= 0.96 and figures[1] >= 0.985 and figures[2] <= 0.12
