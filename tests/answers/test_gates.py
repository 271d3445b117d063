"""Every gate fails closed, in every command; and what a baseline shows."""

import json
import struct

import pytest

from support import DATA, compiled, gencode, ptxas_log

KERNEL = "__global__ void fill(float *data) { data[threadIdx.x] = 1; }"
LOG = (DATA / "logs/ptxas.log").read_text()
STORED = DATA / "stored/v1"
each_command = pytest.mark.parametrize("command", ["inspect", "check", "plan --from"])
each_lister = pytest.mark.parametrize("command", ["inspect", "check"])


def failures(occplan, words, *more, **keywords):
    done = occplan.run(words, *more, "--json", status=(0, 1), **keywords)
    found = json.loads(done.stdout)["gate_failures"]
    assert done.returncode == bool(found)
    return found


@each_command
@pytest.mark.parametrize(
    ("flags", "gpu", "part"),
    [
        (["-cubin", "-arch=sm_86"], "t4", 0),
        (["-c", *gencode("sm_90a")], "b200", 0),
        (["-cubin", *gencode("sm_100a")], "b300", 0),
        (["-cubin", *gencode("sm_100a")], "b300", 1),
    ],
)
def test_no_image(occplan, command, flags, gpu, part):
    built = compiled(KERNEL, *flags)[part]
    (failure,) = failures(occplan, command, built, "--gpu", gpu, "--min-blocks", 1)
    assert (
        "no image" in failure
        and {"t4": "sm_75", "b200": "sm_100a", "b300": "sm_103a"}[gpu] in failure
    )


@each_lister
@pytest.mark.parametrize("other", ["sm_75", "compute_80"])
def test_one_kernel_without_an_image_among_others(occplan, command, other):
    parts = [
        compiled(KERNEL, "-fatbin", *gencode("sm_80"))[0],
        compiled(KERNEL.replace("fill", "lost"), "-fatbin", *gencode(other))[0],
    ]
    both = occplan.write("both", b"".join(part.read_bytes() for part in parts))
    (failure,) = failures(occplan, f"{command} --gpu a100 --min-blocks 1", both)
    assert failure.startswith("lost(float*)")
    assert len(failures(occplan, "inspect --min-blocks 1", both)) == (other == "compute_80")


@each_lister
def test_code_that_cannot_be_read(occplan, command):
    known = compiled(KERNEL, "-fatbin", *gencode("sm_80"))[0].read_bytes()
    strange = bytearray(known)
    struct.pack_into("<H", strange, 16, 0x4000)
    both = occplan.write("both", known + strange)
    assert "neither a cubin nor PTX" in occplan.error(f"{command} --gpu a100 --min-blocks 1", both)


HIDDEN = """namespace { __global__ void hidden(float *data) {
    __shared__ float tile[WORDS]; tile[threadIdx.x] = *data; __syncthreads(); *data = tile[1]; } }
static __global__ void lone(float *data) { *data = 1; }
void start() { hidden<<<1, 1>>>(0); lone<<<1, 1>>>(0); }"""


@pytest.mark.parametrize("flags", [["-cubin"], ["-cubin", "-rdc=true"]], ids=["whole", "rdc"])
def test_an_anonymous_namespace_built_in_two_folders(occplan, flags):
    old, _ = compiled(HIDDEN, "-DWORDS=3000", "-arch=sm_80", *flags)
    new, _ = compiled(HIDDEN, "-DWORDS=12000", "-arch=sm_80", *flags)
    symbols = [{k["symbol"] for k in occplan.json("inspect", f)["kernels"]} for f in (old, new)]
    assert symbols[0] != symbols[1]
    occplan.run("inspect --threads 64 --json --output old.json", old)
    for command in ("inspect", "check --gpu a100"):
        for baseline in (old, "old.json"):
            result = occplan.json(f"{command} --threads 64 --baseline", baseline, new, status=1)
            assert "went from 12 to 3 per SM" in result["gate_failures"][0]
            assert [change["change"] for change in result["changes"]] == ["changed"]


def test_anonymous_kernels_of_two_files_stay_apart(occplan):
    def symbol(file, digits):
        return f"_ZN36_GLOBAL__N__{digits}_4_{file}_cu_{digits[::-1]}x1kEv"

    old = ptxas_log((symbol("a", "0123abcd"), 32), (symbol("b", "4567abcd"), 128))
    new = ptxas_log((symbol("b", "89abcdef"), 32), (symbol("a", "deadbeef"), 128))
    occplan.write("old", old)
    (failure,) = failures(
        occplan, "inspect --threads 256 --baseline old", occplan.write("new", new)
    )
    assert "from 8 to 2" in failure


@each_lister
def test_added_removed_and_changed_kernels_are_named(occplan, command):
    occplan.write("old", ptxas_log(("same", 32), ("before", 32), ("spilling", 128)))
    occplan.write("new", ptxas_log(("same", 32), ("after", 40), ("spilling", 128, 3316)))
    words = f"{command} new --gpu a100 --threads 256 --baseline old"
    changes = {change["kernel"]: change for change in occplan.json(words, status=1)["changes"]}
    assert {name: change["change"] for name, change in changes.items()} == {
        "before": "removed",
        "after": "added",
        "spilling": "changed",
    }
    assert [changes["spilling"][side]["spills"] for side in ("before", "after")] == [0, 3316]
    table = occplan.text(words, "--format", "markdown", status=1)
    assert "| spilling | a100-sxm-40gb | 128 | 0 | 0 → 3316 | 0 → 3316 | 2 |" in table
    assert "| after | sm_80 | 40 | 0 | 0 | 0 | - | added |" in table


def test_a_baseline_of_strangers_names_them(occplan):
    occplan.write("old", ptxas_log(("before", 32)))
    occplan.write("new", ptxas_log(("after", 32)))
    assert "removed before; added after" in occplan.error("inspect new --baseline old")
    result = occplan.json("check new --gpu a100 --baseline old", status=1)
    assert "nothing could be compared" in result["gate_failures"][0] and len(result["changes"]) == 2


def test_a_dropped_architecture(occplan):
    old, _ = compiled(KERNEL, "-fatbin", *gencode("sm_75", "sm_80"))
    new, _ = compiled(KERNEL, "-fatbin", *gencode("sm_80"))
    (change,) = occplan.json("check --gpu t4,a100 --baseline", old, new, status=1)["changes"]
    assert (change["gpu_id"], change["before"]["state"], change["after"]["state"]) == (
        "t4",
        "runs",
        "no_image",
    )
    (change,) = occplan.json("inspect --baseline", old, new)["changes"]
    assert (change["change"], change["before"]["target"]) == ("removed", "sm_75")
    assert occplan.json("check --gpu t4,a100 --baseline", new, old)["passed"]


@each_command
@pytest.mark.parametrize("gate", ["--max-spill", "--max-stack"])
def test_spills_and_stack(occplan, command, gate):
    log = occplan.write("log", ptxas_log(("k", 128, 3316)))
    assert failures(occplan, command, log, "--gpu", "a100", gate, 3316) == []
    assert "has 3316 B" in failures(occplan, command, log, "--gpu", "a100", gate, 3315)[0]
    assert "3316" in occplan.text(command, log, "--gpu", "a100")
    profile = DATA / "profiles/ncu_raw.csv"
    assert "cannot be judged" in failures(occplan, command, profile, "--gpu", "h100", gate, 0)[0]


def test_a_memory_gate_needs_a_kernel(occplan):
    assert "--from" in occplan.error("--gpu t4 --threads 32 --max-spill 0")


CUT = {
    "in its figures": ptxas_log(("k", 10)).replace("used 1 barriers\n", "used 1 barr"),
    "before its figures": ptxas_log(("k", 10)) + ptxas_log(("j", 10)).split("ptxas info    : U")[0],
}


@pytest.mark.parametrize("cut", CUT)
def test_input_that_is_cut_off(occplan, cut):
    occplan.write("cut", CUT[cut])
    occplan.write("whole", ptxas_log(("k", 10)))
    occplan.run("inspect cut --threads 256 --json --output cut.json")
    assert "cannot judge" in occplan.error("--from cut --threads 256 --min-blocks 2")
    assert "cannot judge" in occplan.error("inspect cut --min-blocks 2")
    occplan.run("check cut --gpu a100", status=(1, 2))
    for command in ("inspect", "check", "--from"):
        for baseline in ("cut", "cut.json"):
            assert "--baseline" in occplan.error(
                f"{command} whole --gpu a100 --baseline {baseline}"
            )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ((STORED / "baseline_inspect.json").read_text()[:-9], "cut short"),
        ('{"schema": 1, "kernels": [{"plan": {}}]}', "kernels[0]: expected"),
        ('{"schema": 2, "kernels": []}', "needs a newer occplan"),
        ('{"kernels": [}', "broken JSON near byte"),
        ('{"a":' * 99, "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_a_broken_json_baseline(occplan, content, said):
    occplan.write("log", LOG)
    assert said in occplan.error("inspect log --baseline", occplan.write("old.json", content))


@pytest.mark.parametrize("threads", [128, 256, 512])
@pytest.mark.parametrize("maker", ["inspect", "check", "--from"])
def test_a_json_baseline_at_another_block_size(occplan, maker, threads):
    occplan.write("old", ptxas_log(("k", 32)))
    occplan.write("worse", ptxas_log(("k", 64)))
    occplan.run(f"{maker} old --gpu a100 --threads 256 --json --output old.json")
    words = f"--gpu a100 --threads {threads} --baseline old.json"
    assert failures(occplan, f"{maker} old {words}") == []
    (failure,) = failures(occplan, f"{maker} worse {words}")
    assert f"from {2048 // threads} to {1024 // threads} per SM, at {threads} threads" in failure


def test_dynamic_shared_memory_against_a_json_baseline(occplan):
    occplan.write("old", ptxas_log(("k", 32)))
    occplan.write("worse", ptxas_log(("k", 64)))
    occplan.run("check old --gpu a100 --threads 256 --smem 48K --json --output old.json")
    words = "--gpu a100 --threads 256 --baseline old.json"
    assert "from 3 to 2" in failures(occplan, f"check old {words} --smem 64K")[0]
    assert "from 8 to 4" in failures(occplan, f"check worse {words}")[0]


def test_a_json_baseline_for_another_gpu(occplan):
    occplan.write("log", LOG)
    occplan.run("inspect log --gpu h100 --json --output old.json")
    found = failures(occplan, "check log --gpu t4,h100 --baseline old.json")
    assert len(found) == 7 and all("T4 cannot be judged" in failure for failure in found)


@pytest.mark.parametrize(
    ("name", "same", "worse"),
    [
        ("inspect", "inspect log --gpu h100 --threads 256", "from 6 to 4"),
        ("best", "inspect log --gpu h100", "from 12 to 8"),
        ("plan", "--gpu h100 --threads 256 --smem 16K --regs 40", "from 6 to 4"),
        ("plans", "--threads 256 --regs 40", "from 6 to 4"),
    ],
)
def test_stored_baselines(occplan, name, same, worse):
    baseline = STORED / f"baseline_{name}.json"
    occplan.write("log", LOG)
    assert failures(occplan, same, "--baseline", baseline) == []
    occplan.write("log", LOG.replace("Used 40 ", "Used 64 "))
    assert worse in failures(occplan, same.replace("40", "64"), "--baseline", baseline)[0]


@pytest.mark.parametrize("form", ["log", "json", "utf-16", "bom"])
def test_a_baseline_from_a_pipe_or_a_shell(occplan, form):
    old = ptxas_log(("k", 32))
    if form != "log":
        old = occplan.text("inspect --threads 256 --json", occplan.write("old", old))
    occplan.write("new", ptxas_log(("k", 64)))
    saved = occplan.write("saved", old.encode("utf-16" if form == "utf-16" else "utf-8-sig"))
    for source in [saved] if form in ("utf-16", "bom") else ["-", "/dev/stdin"]:
        (failure,) = failures(occplan, "inspect new --threads 256 --baseline", source, stdin=old)
        assert "from 8 to 4" in failure


@each_lister
def test_one_name_many_times(occplan, command):
    occplan.write("old", ptxas_log(*[("k", 32), ("k", 64)] * 5000))
    occplan.write("shuffled", ptxas_log(*[("k", 64)] * 5000, *[("k", 32)] * 5000))
    occplan.write("worse", ptxas_log(*[("k", 64)] * 5001, *[("k", 32)] * 4999))
    words = "--gpu a100 --threads 256 --baseline old"
    assert failures(occplan, f"{command} shuffled {words}") == []
    (failure,) = failures(occplan, f"{command} worse {words}")
    assert "from 8 to 4" in failure


@pytest.mark.parametrize("gpu", ["", "--gpu t4"])
def test_a_matmul_that_cannot_be_built(occplan, gpu):
    found = failures(
        occplan, f"matmul --style wmma --dtype bf16 --tile 64x64x32 --min-blocks 1 {gpu}"
    )
    assert any("T4 cannot launch. Tensor cores take bf16 only" in failure for failure in found)


def test_a_grid_that_cannot_launch(occplan):
    occplan.run("batch - --gpu t4 --min-blocks 1", stdin="threads,grid\n32,1x70000\n", status=1)
    occplan.run("batch - --gpu t4 --min-blocks 1", stdin="threads,grid\n", status=2)
    assert failures(occplan, "--threads 1024 --cooperative --grid 100 --min-blocks 1") != []


def test_a_triton_cubin_alone(occplan, tmp_path, monkeypatch):
    pytest.importorskip("triton")
    from triton_kernel import Config, compile_for

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    kernel = compile_for(90, "fp16", Config(64, 64, 32, 4, 2))
    occplan.write("alone.cubin", kernel.asm["cubin"])
    assert "size is unknown" in occplan.json("inspect alone.cubin")["kernels"][0]["note"]
    assert "size is unknown" in failures(occplan, "inspect alone.cubin --min-blocks 1")[0]
    assert occplan.json("check alone.cubin --gpu h100", status=1)["cells"][0]["state"] == "unknown"
    told = occplan.json(f"check alone.cubin --gpu h100 --smem {kernel.metadata.shared}")
    (cached,) = occplan.json("check cache --gpu h100")["cells"]
    assert cached["plan"]["limits"] == told["cells"][0]["plan"]["limits"] and not cached["note"]


@pytest.mark.parametrize(
    ("file", "flags"),
    [
        ("binaries/cuda_12.0.fatbin", "--threads 256"),
        ("binaries/small.ptx", "--threads 2048"),
        ("binaries/small.a", "--threads 256 --smem 90K"),
        ("logs/ptxas.log", ""),
        ("logs/nvlink.log", "--threads 256 --smem 90K"),
        ("logs/errors.txt", "--threads 256"),
        ("profiles/ncu_details.csv", ""),
    ],
)
def test_nothing_has_changed_since_itself(occplan, file, flags):
    stored = occplan.write("old.json", occplan.text(f"check --json {flags}", DATA / file, status=1))
    for baseline in (DATA / file, stored):
        result = occplan.json(f"check {flags} --baseline", baseline, DATA / file, status=1)
        assert result["changes"] == []


def test_new_launch_bounds_are_a_change_and_raised_ones_hide_nothing(occplan):
    def built(bounds, floats):
        source = f"""__global__ void {bounds} fill(float *data) {{
            __shared__ float tile[{floats}];
            tile[threadIdx.x] = data[0]; __syncthreads(); data[1] = tile[threadIdx.x ^ 1]; }}"""
        return compiled(source, "-fatbin", *gencode("sm_75"))[0]

    def blocks(old, new):
        result = occplan.json("check --gpu t4 --threads 256 --baseline", old, new, status=1)
        return [
            (c["before"]["blocks_per_sm"], c["after"]["blocks_per_sm"]) for c in result["changes"]
        ]

    bounded = built("__launch_bounds__(128)", 256)
    assert blocks(built("", 256), bounded) == [(4, 0)]
    assert blocks(bounded, built("", 8192)) == [(4, 2)]
