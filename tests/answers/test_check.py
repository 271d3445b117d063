"""`occplan check`: the states, the project file, recorded launches and the report."""

import json
import re

import pytest

from support import DATA, ROOT, compiled, gencode, ptxas_log

KERNEL = 'extern "C" __global__ void fill(float *data) { data[threadIdx.x] = 1; }'
LOG = DATA / "logs/ptxas.log"


def check(occplan, words, *more):
    done = occplan.run(f"check {words}", *more, "--json", status=(0, 1))
    result = json.loads(done.stdout)
    assert done.returncode == (not result["passed"])
    return result


def states(occplan, words, *more):
    return [cell["state"] for cell in check(occplan, words, *more)["cells"]]


def by_name(result, key):
    return {cell["kernel"].split("(")[0]: key(cell) for cell in result["cells"]}


# By the Programming Guide: r runs, j is compiled from PTX, - has no image, ? is not promised.
ARCHS = "7.5,8.0,8.6,8.7,8.9,9.0,10.0,10.3,11.0,12.0,12.1"
LOADS = {
    "sm_80": "-rr?r------",
    "sm_86": "--r?r------",
    "sm_87": "---r?------",
    "sm_90a": "-----r-----",
    "sm_100": "------rr---",
    "sm_100a": "------r----",
    "sm_100f": "------rr---",
    "sm_103": "-------r---",
    "sm_120f": "---------rr",
    "compute_86": "--jjjjjjjjj",
    "compute_90a": "-----j-----",
    "compute_100f": "------jj---",
    "sm_75 sm_89 compute_80": "rjjjrjjjjjj",
}


@pytest.mark.parametrize("targets", LOADS)
def test_which_code_loads(occplan, targets):
    built, _ = compiled(KERNEL, "-fatbin", *gencode(*targets.split()))
    signs = {"runs": "r", "jit": "j", "no_image": "-", "unknown": "?"}
    found = states(occplan, f"--arch {ARCHS}", built)
    assert "".join(signs[state] for state in found) == LOADS[targets]


@pytest.mark.parametrize(
    ("targets", "taken"),
    [
        ("compute_90 compute_90a", "sm_90a"),
        ("compute_90a compute_90", "sm_90a"),
        ("compute_75 compute_86 compute_100", "sm_86"),
    ],
)
def test_which_ptx_is_compiled(occplan, targets, taken):
    built, _ = compiled(KERNEL, "-fatbin", *gencode(*targets.split()))
    assert [cell["target"] for cell in occplan.json("check --gpu h100", built)["cells"]] == [taken]


def test_the_fix_is_a_flag_that_mends_it(occplan):
    built, _ = compiled(KERNEL, "-fatbin", *gencode("sm_86"))
    (cell,) = check(occplan, "--gpu t4", built)["cells"]
    assert (cell["state"], cell["plan"], cell["reason"]["code"]) == ("no_image", None, "no_image")
    flag = re.search(r"-gencode \S+", cell["reason"]["fix"])[0].split()
    mended, _ = compiled(KERNEL, "-fatbin", *gencode("sm_86"), *flag)
    assert check(occplan, "--gpu t4", mended)["passed"]


def test_the_nearest_build_counts(occplan):
    built, _ = compiled(KERNEL, "-fatbin", *gencode("sm_80", "sm_86", "sm_90", "sm_90a"))
    cells = check(occplan, "--gpu a100,a10 --gpu rtx-4090,h100", built)["cells"]
    assert [cell["target"] for cell in cells] == ["sm_80", "sm_86", "sm_86", "sm_90a"]


def test_each_source_file_needs_its_own_image(occplan):
    parts = [compiled(KERNEL, "-fatbin", *gencode(sm))[0].read_bytes() for sm in ("sm_80", "sm_90")]
    both = occplan.write("both", b"".join(parts))
    assert states(occplan, "--gpu h100", both) == ["no_image", "runs"]


def test_ptx_passes_only_without_gates(occplan):
    ptx = DATA / "binaries/small.ptx"
    result = check(occplan, "--gpu h100 --threads 128", ptx)
    assert result["passed"] and by_name(result, lambda cell: cell["state"]) == {"small": "jit"}
    assert (
        "cannot be judged" in check(occplan, "--gpu h100 --min-blocks 1", ptx)["gate_failures"][0]
    )
    for too_much in ("--threads 256", "--smem 300K"):
        assert states(occplan, f"--gpu h100 {too_much}", ptx) == ["cannot_launch"]


@pytest.mark.parametrize(
    ("content", "gpu", "state"),
    [
        (ptxas_log(("k", 32), target="sm_100a"), "b300", "no_image"),
        (ptxas_log(("k", 32), target="sm_86"), "t4", "no_image"),
        (ptxas_log(("k", 32), target="sm_80"), "h100", "unknown"),
        (ptxas_log(("k", 32)).replace(" for 'sm_80'", ""), "a100", "runs"),
        (ptxas_log(("k", 32)).replace(" for 'sm_80'", ""), "a100,t4", "unknown"),
        (ptxas_log(("k", 32)).replace("used 1 barriers", "used 1 barr"), "a100", "unknown"),
        ((DATA / "profiles/ncu_raw.csv").read_text(), "h100", "runs"),
        ((DATA / "profiles/ncu_raw.csv").read_text(), "b200", "unknown"),
        (
            "out of resource: shared memory, Required: 131072, Hardware limit: 101376",
            "a10",
            "cannot_launch",
        ),
        (
            "out of resource: shared memory, Required: 131072, Hardware limit: 101376",
            "h100",
            "unknown",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_what_a_text_can_tell(occplan, content, gpu, state):
    result = check(occplan, f"--gpu {gpu}", occplan.write("input", content))
    assert {cell["state"] for cell in result["cells"]} == {state}
    assert result["passed"] == (state == "runs")


def test_cells_are_the_plans_of_inspect(occplan):
    cells = check(occplan, "--gpu t4,h100 --threads 256 --smem 20K", LOG)["cells"]
    for gpu in ("t4", "h100-sxm"):
        listed = occplan.json(f"inspect --gpu {gpu} --threads 256 --smem 20K", LOG, status=(0, 1))
        assert {cell["kernel"]: cell["plan"] for cell in cells if cell["gpu_id"] == gpu} == {
            kernel["name"]: kernel["plan"] for kernel in listed["kernels"]
        }
    (refused,) = [cell for cell in cells if cell["state"] != "runs"]
    assert (refused["gpu_id"], refused["reason"]["fix"]) == ("t4", "Cut shared memory by 4096 B.")


def test_without_gpus_it_takes_the_common_ones(occplan):
    usual = [plan["gpu_id"] for plan in occplan.json("--threads 32")["plans"]]
    assert [cell["gpu_id"] for cell in check(occplan, "--kernel plain", LOG)["cells"]] == usual


def test_an_invented_block_size_is_named(occplan):
    result = check(occplan, "--gpu t4 --min-blocks 1", LOG)
    assert {tuple(cell["assumed"]) for cell in result["cells"]} == {("threads",)}
    assert [note["code"] for note in result["gate_notes"]] == ["block_size_assumed"]
    assert "no block size was given" in occplan.text("check --gpu t4 --min-blocks 1", LOG)


PROJECT = f"""[project]
inputs = {LOG}
gpus = t4, h100
threads = 64

[kernel tiled*]
threads = 256
smem = 4K

[kernel tiled<292>]
threads = 512
min_blocks = 3
"""


def sizes(result):
    return by_name(
        result, lambda cell: (cell["plan"]["threads"], cell["plan"]["launch"].get("smem"))
    )


def test_the_project_file(occplan):
    occplan.write("occplan.ini", PROJECT)
    result = check(occplan, "")
    assert [sizes(result)[name] for name in ("void tiled<12288>", "void tiled<292>", "plain")] == [
        (256, 4096),
        (512, 4096),
        (64, None),
    ]
    assert result["gate_failures"] == [
        "void tiled<292>(float*) on Tesla T4 has 2 per SM, below --min-blocks 3."
    ]
    flagged = check(occplan, "--gpu h100 --threads 32")
    assert flagged["passed"]
    assert (sizes(flagged)["plain"], sizes(flagged)["void tiled<292>"]) == ((32, None), (512, 4096))


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PROJECT.replace("\n", "\r\n").encode(),
        PROJECT.encode("utf-16"),
        "# Our kernels\n; and more\n" + PROJECT.replace("= 256", "= 256  # tuned"),
        PROJECT.replace("[project]", "[Project]").replace("min_blocks", "  Min-Blocks"),
        PROJECT.replace("t4, h100", "T4;H100;").replace(" = ", "="),
        PROJECT.replace("t4, h100", '"t4, h100"').replace("= 256", "= '256'"),
        PROJECT.replace(" ", "\N{NO-BREAK SPACE}"),
    ],
    ids=["windows", "utf-16", "comments", "case", "semicolons", "quotes", "from-a-web-page"],
)
def test_a_project_file_as_people_save_it(occplan, content):
    assert check(occplan, "--config", occplan.write("a.ini", content)) == check(
        occplan, "--config", occplan.write("b.ini", PROJECT)
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("tiled<292>", "tile", "line 10: the pattern 'tile' matches no kernel"),
        ("smem =", "smme =", "line 8: unknown key 'smme'; did you mean smem?"),
        ("smem = 4K", "inputs = x", "line 8: unknown key 'inputs'"),
        ("smem = 4K", "smem[de] = 4K", "line 8: unknown key"),
        ("4K", "lots", "line 8: smem: 'lots' is not a size"),
        ("4K", "", "line 8: smem: has no value"),
        ("smem = 4K", "threads = 32", "line 8: threads: is given twice"),
        ("smem = 4K", "smem 4K", "line 8: expected [SECTION] or KEY = VALUE"),
        ("t4,", "t44,", "line 3: gpu: unknown GPU 't44'"),
        ("[kernel tiled*]", "[kernels]", "line 6: unknown section"),
        ("[project]\n", "", "line 1: inputs: comes before"),
        ("threads = 64", "version = 2", "line 4: version: 2 needs a newer occplan"),
    ],
)
def test_a_mistake_in_it_names_the_line(occplan, old, new, said):
    occplan.write("occplan.ini", PROJECT.replace(old, new))
    assert f"occplan.ini: {said}" in occplan.error("check")


def test_paths_start_at_the_project_file(occplan):
    (occplan.folder / "sub").mkdir()
    occplan.write("sub/a.log", ptxas_log(("a", 32)))
    occplan.write("sub/b.log", ptxas_log(("b", 32)))
    occplan.write("sub/p.ini", "[project]\ninputs = *.log\ngpus = a100")
    assert [cell["file"] for cell in check(occplan, "--config sub/p.ini")["cells"]] == [
        "sub/a.log",
        "sub/b.log",
    ]
    occplan.write("sub/p.ini", "[project]\ninputs = *.log, *.so")
    assert "sub/*.so: No such file" in occplan.error("check --config sub/p.ini")


def test_the_stored_project_file(occplan):
    result = check(occplan, "--config", DATA / "stored/v1/occplan.ini")
    assert result["passed"] and len(result["cells"]) == 13
    assert [cell["gpu_id"] for cell in result["cells"] if "calling" in cell["kernel"]] == [
        "h100-sxm"
    ]


def profile(*launches):
    """A made-up details page of Nsight Compute."""
    return "".join(
        f"  {name} (9, 1, 1)x({threads}, 1, 1), Context 1, Stream 7, Device 0, CC 9.0\n"
        f"    Dynamic Shared Memory Per Block   byte/block   {smem}\n"
        for name, threads, smem in launches
    )


def test_sizes_from_a_profile(occplan):
    run = profile(
        ("void tiled<(int)292>(float *)", 96, 0),
        ("dynamic_only(float *)", 128, 512),
        ("dynamic_only(float *)", 128, 512),
        ("dynamic_only(float *)", 1024, 70000),
        ("ampere_sgemm_32x32", 128, 0),
    )
    result = check(occplan, "--gpu t4 --threads 32 --launches", occplan.write("run", run), LOG)
    assert sizes(result)["void tiled<292>"] == (96, None)
    assert sizes(result)["void tiled<12288>"] == (32, None)
    assert [cell["state"] for cell in result["cells"] if "dynamic" in cell["kernel"]] == [
        "runs",
        "cannot_launch",
    ]
    assert "ampere_sgemm_32x32" in result["gate_notes"][0]["message"]
    other = occplan.write("other", profile(("stranger", 32, 0)))
    assert "none of its kernels" in occplan.error("check --launches", other, LOG)
    assert "no block sizes" in occplan.error("check --launches", LOG, LOG)


def test_dynamic_shared_memory_of_unknown_size_is_named(occplan):
    built, _ = compiled((ROOT / "examples/gate/kernels.cu").read_text(), "-cubin", "-arch=sm_80")
    assert [
        note["code"] for note in check(occplan, "--gpu a100 --threads 64", built)["gate_notes"]
    ] == ["smem_assumed"]
    assert check(occplan, "--gpu a100 --threads 64 --smem 0", built)["gate_notes"] == []


def test_thousands_of_kernels_fit_a_screen_with_the_problem_first(occplan):
    kernels = [(f"k{i}", 168 if i == 4321 else 16 + i % 48) for i in range(5000)]
    log = occplan.write("log", ptxas_log(*kernels))
    lines = occplan.text("check --gpu a100,a10 --threads 512", log, status=1).splitlines()
    assert (
        len(lines) < 50 and lines[0] == "The check fails: 5000 kernels on 2 GPUs, 1 with a problem"
    )
    assert "k4321" in lines[3]
    assert next(line for line in lines if re.match(r"  k\d", line)).split()[0] == "k4321"


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_names_stay_text(occplan, form):
    old = occplan.write("old", ptxas_log(("k<script>|*x*", 32)))
    new = occplan.write("new", ptxas_log(("k<script>|*x*", 255)))
    text = occplan.text(f"check --gpu a100,t4 --format {form} --baseline", old, new, status=1)
    assert "&lt;script&gt;" in text and "<script>" not in text
    assert form == "html" or "|*x*" not in text


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("check", "nothing to check"),
        ("check --config none.ini", "none.ini: No such file"),
        (f"check {LOG} --kernel nothing", "no kernel's name matches"),
        (f"check {LOG} --gpu t4,,a100", "unknown GPU ''"),
        (f"check {LOG} --max-spill some", "--max-spill: 'some'"),
    ],
)
def test_bad_input(occplan, words, said):
    assert said in occplan.error(words)
