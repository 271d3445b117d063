"""What a baseline fails, and which earlier kernel each is compared with."""

import json
import zipfile

import pytest

from support import codes, compiled, ptxas_log

GROW = """__global__ void blur(float *d MORE) { __shared__ float b[N];
    b[threadIdx.x] = d[threadIdx.x]; __syncthreads(); d[threadIdx.x] = b[threadIdx.x ^ 1]; }
__global__ void other(float *d) { d[0] = 1; }"""
LOG = ptxas_log(("k", 32), target="sm_90")
each_form = pytest.mark.parametrize("form", ["as it is", "inspect", "check"])


def compare(occplan, old, new, flags="--gpu a100", form="as it is", command="check"):
    """The result for two logs or files; `form` is the command whose JSON stands in for the old."""
    old, new = (
        occplan.write(name, given) if isinstance(given, str) else given
        for name, given in (("old", old), ("new", new))
    )
    if form != "as it is":
        old = occplan.write("old.json", occplan.text(f"{form} {flags} --json", old))
    done = occplan.run(f"{command} {flags} --json --baseline", old, new, status=(0, 1))
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["gate_failures"])
    return result


def failures(*arguments, **keywords):
    return "\n".join(compare(*arguments, **keywords)["gate_failures"])


@each_form
@pytest.mark.parametrize("more", ["", ", int n"])
def test_growth_without_a_block_size(occplan, form, more):
    old, _ = compiled(GROW.replace("MORE", ""), "-DN=1000", "-cubin", "-arch=sm_90")
    new, _ = compiled(GROW.replace("MORE", more), "-DN=12000", "-cubin", "-arch=sm_90")
    (failure,) = compare(occplan, old, new, "--gpu h100", form)["gate_failures"]
    assert "from 16 to 4 per SM, at 128 threads" in failure
    assert ("It was blur(float*)." in failure) == bool(more)
    assert not failures(occplan, new, old, "--gpu h100", form)


@pytest.mark.parametrize(
    ("before", "after"), [(16, 32), (32, 33), (96, 97), (104, 128), (169, 255)]
)
def test_without_a_block_size_it_fails_if_any_size_does(occplan, before, after):
    def blocks(regs):
        table = "threads\n" + "".join(f"{threads}\n" for threads in range(1, 1025, 16))
        plans = occplan.json(f"batch - --gpu a100 --regs {regs}", stdin=table)["plans"]
        return [plan["blocks_per_sm"] for plan in plans]

    found = failures(occplan, ptxas_log(("k", before)), ptxas_log(("k", after)))
    assert bool(found) == (blocks(before) != blocks(after))


def test_only_the_sizes_that_count_are_tried(occplan):
    def built(floats):
        source = GROW.replace("MORE", "").replace("void blur", "void __launch_bounds__(96) blur")
        return compiled(source, f"-DN={floats}", "-cubin", "-arch=sm_90")[0]

    assert "at 96 threads" in failures(occplan, built(1000), built(12000), "--gpu h100")
    known = occplan.text(
        "check --gpu h100 --threads 1024 --json --smem 1K", occplan.write("k", LOG)
    )
    assert not failures(occplan, known, LOG, "--gpu h100 --smem 40K")


@each_form
@pytest.mark.parametrize("threads", ["", "--threads 256"])
@pytest.mark.parametrize("earlier_spills", [0, 100])
def test_a_block_is_not_worth_spills(occplan, form, threads, earlier_spills):
    roomy, tight = ptxas_log(("k", 128, earlier_spills)), ptxas_log(("k", 80, 408))
    flags = f"--gpu a100 {threads}"
    assert f"from {earlier_spills} to 408 B of spills" in failures(
        occplan, roomy, tight, flags, form
    )
    undone = compare(occplan, tight, roomy, flags, form)
    assert undone["passed"] and undone["changes"][0]["after"]["state"] == "runs"
    larger = roomy.replace("barriers", "barriers, 49000 bytes smem").replace("128 reg", "81 reg")
    assert "per SM" in failures(occplan, ptxas_log(("k", 32, 408)), larger, flags, form)


@pytest.mark.parametrize("flags", ["--gpu a100 --threads 256", "--threads 256"])
def test_spills_against_a_saved_plan(occplan, flags):
    roomy, tight = ptxas_log(("k", 128)), ptxas_log(("k", 80, 408))
    for old, new, fails in ((roomy, tight, True), (tight, roomy, False)):
        saved = occplan.text(f"{flags} --json --from", occplan.write("log", old))
        occplan.write("old.json", saved)
        occplan.run(f"{flags} --baseline old.json --from", occplan.write("log", new), status=fails)


def test_the_stack_stands_in_for_unknown_spills(occplan):
    def listing(regs, stack):
        return f"arch = sm_80\n Function k:\n  REG:{regs} STACK:{stack} SHARED:0 LOCAL:0\n"

    assert "from 0 to 408 B of stack" in failures(occplan, listing(128, 0), listing(80, 408))
    assert not failures(occplan, listing(80, 408), listing(128, 0))
    array = ptxas_log(("k", 32)).replace("0 bytes stack", "512 bytes stack")
    for old in (listing(32, 16), ptxas_log(("k", 32))):
        assert not failures(occplan, old, array)
    assert "per SM" in failures(occplan, array, listing(128, 0))


def test_a_baseline_without_a_target_is_for_one_gpu(occplan):
    old = "".join(line for line in LOG.splitlines(True) if "Compiling" not in line)
    new = LOG + ptxas_log(("k", 32), target="sm_75")
    assert failures(occplan, old, new, "--gpu t4,h100").count("does not say what it was") == 2
    assert "cannot be judged" in failures(occplan, old, new, "", command="inspect")
    for gpus in ("--gpu h100", "--gpu h100,h200"):
        result = compare(occplan, old, new, gpus)
        assert result["passed"] and "target_assumed" in codes({"findings": result["gate_notes"]})


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        ("blur", "_Z4blurPf", 1),  # no longer extern "C"
        ("_Z1fPf _Z1fPd", "_Z1fPfi _Z1fPdi", 2),  # two overloads gain a parameter
        ("_Z1fPf _Z1fPd", "_Z1fPi", 0),
        ("_Z1tIfLi32EEvv _Z1tIdLi32EEvv", "_Z1tIdLi64EEvv _Z1tIfLi128EEvv", 2),
        ("_Z1tIfEvv", "_Z1tIdEvv", 1),
        ("_Z1tIfEvv =_Z1tIiEvv", "_Z1tIdEvv =_Z1tIiEvv", 0),  # a template with several uses
        ("_ZN1a1kEv", "_ZN1b1kEv", 1),
        ("_Z5pass1v", "_Z5pass2v", 0),
        ("=_Z1fPf", "=_Z1fPf _Z1fPfi", 0),  # a new overload
    ],
)
def test_a_kernel_under_a_new_name(occplan, old, new, pairs):
    """Those with = stay as they are, and the others lose blocks."""

    def log(symbols, regs):
        kernels = [(each.strip("="), 32 if "=" in each else regs) for each in symbols.split()]
        return ptxas_log(("same", 32), *kernels)

    result = compare(occplan, log(old, 32), log(new, 64))
    assert len(result["gate_failures"]) == pairs
    assert [change["change"] for change in result["changes"]].count("changed") == pairs


def test_overloads_keep_their_own_figures(occplan):
    old = ptxas_log(("_Z1fPf", 32), ("_Z1fPd", 64))
    result = compare(occplan, old, ptxas_log(("_Z1fPdi", 64), ("_Z1fPfi", 32)))
    assert result["passed"] and len(result["changes"]) == 2


def test_builds_of_one_name_pair_by_their_spills_too(occplan):
    builds = [("k", 32, 0), ("k", 32, 64)]
    assert not failures(occplan, ptxas_log(*builds), ptxas_log(*builds[::-1]))


@pytest.mark.parametrize(
    ("now", "failed"),
    [
        ({"a_118": 32, "b_126": 64}, 0),
        ({"a_118": 64, "b_126": 32}, 1),
        ({"b_130": 32, "a_124": 64}, 1),
        ({"first": 64, "second": 32}, 0),
        ({"a_118": 32, "renamed": 128}, 1),
        ({"a_118": 32, "b_126": 64, "c_130": 128}, 0),
    ],
)
def test_builds_of_the_same_file_are_compared(occplan, now, failed):
    def written(folder, files):
        (occplan.folder / folder).mkdir()
        return [occplan.write(f"{folder}/{n}", ptxas_log(("k", r))) for n, r in files.items()]

    words = "check --gpu a100 --threads 256"
    occplan.write(
        "old.json", occplan.text(words, "--json", *written("old", {"a_118": 32, "b_126": 64}))
    )
    result = occplan.json(f"{words} --baseline old.json", *written("new", now), status=failed)
    assert len(result["gate_failures"]) == failed


@pytest.mark.parametrize("form", ["as it is", "check"])
def test_wheels_with_a_library_for_each_cuda(occplan, form):
    def wheel(name, **floats):
        with zipfile.ZipFile(occplan.folder / name, "w") as archive:
            for file, count in floats.items():
                built, _ = compiled(
                    GROW.replace("MORE", ""), f"-DN={count}", "-cubin", "-arch=sm_90"
                )
                archive.write(built, f"package/{file}.cubin")
        return occplan.folder / name

    old = wheel("old.whl", cuda118=1000, cuda126=12000)
    same = wheel("same.whl", cuda126=12000, cuda118=1000)
    assert compare(occplan, old, same, "--gpu h100", form)["changes"] == []
    swapped = wheel("swapped.whl", cuda118=12000, cuda128=1000)
    (failure,) = compare(occplan, old, swapped, "--gpu h100", form)["gate_failures"]
    assert "cuda118" in failure and "from 16 to 4" in failure
    assert compare(occplan, old, same, "--gpu h100 --file *126*", form)["changes"] == []
