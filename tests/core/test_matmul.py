import itertools

import occplan as package
import pytest
from recorded_times import FIELDS, PROBLEMS, config_of

from support import DATA, codes, rows


def ranked(occplan, flags, configs):
    text = "\n".join(",".join(map(str, row)) for row in [FIELDS, *configs])
    return occplan.json(
        f"matmul {flags} --configs", occplan.write("configs.csv", text), status=(0, 1)
    )["configs"]


def test_the_titan_rtx_kernel(occplan):
    config = "matmul --gpu titan-rtx --style wmma --tile 128x112x112 --dtype fp16 --warps 8 --skew"
    plan = occplan.json(config, 32)
    assert (plan["smem"], plan["threads"], plan["concurrent_blocks"]) == (61440, 256, 72)
    assert (
        "--skew 0 leaves the fewest" in plan["findings"][codes(plan).index("bank_conflicts")]["fix"]
    )
    assert "32-byte" in occplan.json(f"{config} 16")["findings"][0]["message"]
    assert "bank_conflicts" not in codes(occplan.json(config, 16))


@pytest.mark.parametrize(
    ("flags", "stages", "smem"),
    [
        ("--tile 128x128x64", 6, 230400),
        ("--tile 128x128x64 --no-c", 6, 214016),
        ("--tile 128x256x64", 4, 230400),
        ("--tile 64x256x64 --schedule pingpong", 5, 222208),
        ("--tile 128x64x64", 8, 222208),
        ("--tile 128x32x64", 10, 222208),
        ("--tile 128x32x64 --no-c", 10, 214016),
        ("--tile 256x64x64", 4, 197632),
        ("--tile 64x64x64 --schedule pingpong", 13, 226304),
    ],
)
def test_cutlass3_sizeof(occplan, flags, stages, smem):
    plan = occplan.json(f"matmul --gpu h100 --style cutlass3 {flags}")
    assert (plan["config"]["num_stages"], plan["smem"], plan["threads"]) == (stages, smem, 384)


@pytest.mark.parametrize(("layout", "smem"), [("rr", 16640), ("rc", 16896), ("cr", 16384)])
def test_the_default_sgemm_of_cutlass(occplan, layout, smem):
    kernel = "--style cutlass2 --dtype fp32 --tile 128x128x8 --warps 8 --stages 2"
    plan = occplan.json(f"matmul --gpu a100 {kernel} --layout {layout}")
    assert (plan["smem"], plan["regs"], plan["blocks_per_sm"]) == (smem, 126, 2)


@pytest.mark.parametrize(("gpu", "regs"), [("titan-rtx", 202), ("a100", 188), ("h100", 150)])
def test_the_registers_of_the_wmma_sample(occplan, gpu, regs):
    plan = occplan.json(f"matmul --gpu {gpu} --style wmma --tile 128x128x64 --warps 8")
    assert plan["regs"] == regs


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


def test_bad_configs_name_their_line(occplan):
    occplan.write("c.csv", "block_m,block_n,block_k\n64,64,32\n64,x,32\n")
    assert "line 3: block_n" in occplan.error("matmul --gpu h100 --shape 8x8x8 --configs c.csv")
    assert "MxNxK" in occplan.error("matmul --gpu h100 --tile 64x64")


def flags_of(settings):
    """Python's keywords as flags."""
    words = {f"--{key.replace('_', '-')}": value for key, value in settings.items() if value}
    return " ".join(flag if value is True else f"{flag} {value}" for flag, value in words.items())


def grouped(name, *columns):
    def kind(row):
        return tuple(row[column] for column in columns)

    groups = itertools.groupby(sorted(rows(DATA / "triton" / name), key=kind), kind)
    return [pytest.param(list(group), id="-".join(key)) for key, group in groups]


# The docs' table: the configs of each kind, and how many get the figure of Triton's compiler.
EQUAL_TO_TRITON = {
    "fp16 and bf16": (8094, 8094),
    "tf32": (600, 595),
    "other layouts and types": (1200, 1183),
    "int8": (600, 585),
    "fp8": (480, 466),
    "fp32": (600, 575),
    "unaligned": (300, 283),
    "sm_75": (300, 269),
    "tensor descriptors": (500, 266),
}


def kind_of(row):
    if "loads" in row:
        return "tensor descriptors" if row["loads"] == "tma" else "other layouts and types"
    if row["aligned"] == "0":
        return "unaligned"
    if row["sm"] == "75":
        return "sm_75"
    return "fp16 and bf16" if row["dtype"] in ("fp16", "bf16") else row["dtype"]


def problem_of(row):
    problem = {key: row[key] for key in ("dtype", "b_dtype", "layout", "loads") if key in row}
    problem |= {"persistent": row.get("persistent") == "1", "unaligned": row.get("aligned") == "0"}
    return problem | {"arch": f"sm_{row['sm']}", "sms": 1, "shape": (8, 8, 8)}


@pytest.fixture(scope="module")
def allocated():
    return rows(DATA / "triton/smem.csv.gz") + rows(DATA / "triton/smem_variants.csv.gz")


@pytest.mark.parametrize("kind", EQUAL_TO_TRITON)
def test_shared_memory_against_triton(allocated, kind):
    recorded = [row for row in allocated if kind_of(row) == kind]
    wrong, called_exact = [], []
    for row in recorded:
        problem, shared = problem_of(row), int(row["shared"])
        config = dict(zip(FIELDS, config_of(row), strict=True))
        plan = package.matmul(**problem, **config)
        if not plan.smem_estimated:
            called_exact.append(row)
        if plan.smem != shared:
            wrong.append(row)
        if "loads" in row and package.rank(**problem, configs=[config]).configs[0].impossible:
            assert not package.matmul(**problem, **config, smem=shared).launchable, row
    assert (len(recorded), len(recorded) - len(wrong)) == EQUAL_TO_TRITON[kind]
    assert [row for row in wrong if row in called_exact] == []
    assert wrong or called_exact == recorded


@pytest.mark.parametrize("recorded", grouped("smem.csv.gz", "sm", "dtype", "aligned"))
def test_no_config_that_triton_fits_is_called_impossible(occplan, recorded):
    sm, dtype, aligned = (recorded[0][key] for key in ("sm", "dtype", "aligned"))
    flags = (
        f"--arch sm_{sm} --sms 1 --dtype {dtype} --shape 8x8x8 {'--unaligned' * (aligned == '0')}"
    )
    results = ranked(occplan, flags, map(config_of, recorded))
    impossible = [recorded[result["index"]] for result in results if result["impossible"]]
    limit = occplan.json(f"--arch sm_{sm} --threads 32 --target-blocks 1")["target"]["smem"]
    assert len(results) == len(recorded)
    assert [row for row in impossible if int(row["shared"]) <= limit] == []


def test_launches_and_spills_against_an_h100(occplan):
    recorded = rows(DATA / "triton/h100_resources.csv")
    for result in ranked(occplan, "--gpu h100 --shape 8x8x8", map(config_of, recorded)):
        row = recorded[result["index"]]
        assert result["launchable"] == (row["launches"] == "1")
        if result["launchable"]:
            assert (result["spill_risk"] == "likely") == (int(row["spills"]) > 64), row


@pytest.mark.parametrize("recorded", grouped("h100_kinds_resources.csv", "kind"))
def test_the_five_kinds_against_an_h100(occplan, recorded):
    flags = f"{flags_of(PROBLEMS[recorded[0]['kind']])} --shape 8x8x8"
    for result in ranked(occplan, flags, map(config_of, recorded)):
        row = recorded[result["index"]]
        assert (result["smem"], result["launchable"]) == (
            int(row["shared"]),
            row["launches"] == "1",
        )
        if result["launchable"]:
            assert not result["impossible"]
            assert (result["spill_risk"] == "likely") == (int(row["spills"]) > 64), row


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--gpu titan-rtx --dtype tf32", "no_tensor_cores"),
        ("--gpu t4 --dtype bf16", "no_tensor_cores"),
        ("--gpu a100 --dtype fp8", "widened_operands"),
    ],
)
def test_triton_builds_types_that_the_tensor_cores_lack(occplan, flags, code):
    problem = f"matmul {flags} --shape 4096x4096x4096"
    plan = occplan.json(f"{problem} --tile 64x64x32")
    assert plan["launchable"] and code in codes(plan)
    half = occplan.json(f"{problem} --tile 64x64x32 --dtype fp16")
    assert plan["microseconds"] >= 0.9 * half["microseconds"]
    best = occplan.json(f"{problem} --top 5")["configs"]
    assert all(c["launchable"] and c["block_m"] * c["block_n"] >= 64 * 64 for c in best)


@pytest.mark.parametrize(
    ("shape", "a_copies", "b_copies"),
    [("512x500x512", 3, 1), ("512x512x500", 1, 3), ("512x512x512", 1, 1)],
)
def test_an_odd_side_unbuffers_only_its_operand(occplan, shape, a_copies, b_copies):
    plan = occplan.json(
        f"matmul --gpu h100 --unaligned --tile 128x64x64 --stages 3 --shape {shape}"
    )
    assert plan["smem"] == (a_copies * 128 + b_copies * 64) * 64 * 2


def test_a_pointer_may_be_unaligned_whatever_the_shape(occplan):
    flags = "--gpu h100 --unaligned --shape 512x500x512"
    (result,) = ranked(occplan, flags, [(256, 64, 128, 8, 5)])
    assert (result["launchable"], result["impossible"]) == (False, False)
