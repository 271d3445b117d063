"""`occplan tune FILE`, against nvcc on the source with the line written in."""

import re

import occplan as package
import pytest

from support import DATA, HUNGRY, ROOT, codes, compiled, cuda_tool, gencode

SOURCE = HUNGRY % ("", 60)
LAUNCH = "--gpu h100 --threads 256"


@pytest.fixture
def tune(occplan):
    def tuned(path, words=LAUNCH, **keywords):
        return occplan.json(f"tune {words} --ptxas", cuda_tool("ptxas"), path, **keywords)[
            "kernels"
        ]

    return tuned


def binary(*flags, source=SOURCE):
    return compiled(source, "-fatbin", "-arch=sm_90", *flags)[0]


def figures(kernel):
    return [(form["line"], form["regs"], form["spill_stores"]) for form in kernel["forms"]]


def with_line(line):
    attribute, _, pragma = line.partition(" and, first in the kernel, ")
    return (HUNGRY % (attribute, 60)).replace("{", "{" + pragma, 1)


@pytest.mark.parametrize("words", [LAUNCH, "--gpu h100"])
def test_each_line_gives_its_figures(occplan, tune, words):
    (kernel,) = tune(binary(), words)
    original, *forms = kernel["forms"]
    assert (original["kind"], original["line"], kernel["best"]) == ("original", None, None)
    assert codes(kernel) == ["unknown_figures"]
    kinds = {form["kind"]: form for form in forms}
    assert {"more_registers", "fewer_registers"} <= kinds.keys()
    assert ("smem_spills" in kinds) == (words == LAUNCH)
    for form in kinds.values():
        log = compiled(with_line(form["line"]), "-cubin", "-arch=sm_90")[1].read_text()
        assert f"Used {form['regs']} registers" in log
        assert f" {form['spill_stores']} bytes spill stores" in log
        assert not form["static_smem"] or f" {form['static_smem']} bytes smem" in log
        assert (form["blocks_per_sm"] or 0) >= (form["min_blocks"] or 0)


@pytest.mark.parametrize("saved", [lambda text: text, lambda t: "\ufeff" + t.replace("\n", "\r\n")])
def test_a_ptx_file_gives_what_its_binary_gives(occplan, tune, saved):
    ptx = compiled(SOURCE, "-ptx", "-arch=sm_90")[0].read_text()
    path = occplan.write("kernels.ptx", saved(ptx).encode())
    assert figures(tune(path)[0]) == figures(tune(binary())[0])


def test_the_kernels_own_bounds_give_way(tune):
    (kernel,) = tune(binary(source=HUNGRY % ("__launch_bounds__(256, 8)", 60)), "--gpu h100")
    original = kernel["forms"][0]
    (first,) = (form for form in kernel["forms"] if form["suggested"])
    assert (original["regs"], original["threads"]) == (32, 256) and original["spill_stores"]
    assert first["spill_stores"] == 0 and "block_size_assumed" in codes(kernel)


def test_the_lines_that_spill(tune):
    (kernel,) = tune(binary("-lineinfo"))
    form = max(kernel["forms"], key=lambda form: form["spill_stores"] * (not form["static_smem"]))
    sites = form["spill_sites"]
    assert sum(site["bytes"] for site in sites) == form["spill_stores"]
    depths = [site["loop_depth"] for site in sites]
    assert depths == sorted(depths, reverse=True) and depths[0] > 0
    assert sites[0]["file"].endswith("kernels.cu")
    assert "round" in SOURCE.splitlines()[sites[0]["line"] - 1]


def test_a_launch_that_cannot_run_says_why(tune):
    (kernel,) = tune(binary(), "--gpu h100 --threads 1024 --smem 300K")
    assert kernel["forms"][0]["blocks_per_sm"] == 0 and "shared_memory" in codes(kernel)


def test_only_the_kernels_asked_for(tune):
    both = binary(source=SOURCE + SOURCE.replace("hungry", "other"))
    assert [kernel["name"] for kernel in tune(both, f"{LAUNCH} --kernel oth*")] == ["other"]
    assert sum(bool(kernel["forms"]) for kernel in tune(both, f"{LAUNCH} --top 1")) == 1


def test_the_assemblers_options_are_taken_from_the_binary(tune):
    (kernel,) = tune(binary("-maxrregcount=40"))
    assert kernel["forms"][0]["regs"] == 40 and "rebuild_differs" not in codes(kernel)
    assert max(form["regs"] for form in kernel["forms"]) > 60


def test_code_that_is_not_from_its_ptx(tune):
    source = SOURCE.replace("[60]", "[__CUDA_ARCH__ / 15]")
    source = f"#ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 900\n#endif\n{source}"
    built, _ = compiled(source, "-fatbin", *gencode("sm_90", "compute_75"))
    assert "rebuild_differs" in codes(tune(built)[0])


def test_separate_compilation_is_said(tune):
    (kernel,) = tune(compiled(SOURCE, "-dc", "-arch=sm_90")[0])
    assert len(kernel["forms"]) > 3 and "not_linked" in codes(kernel)


def test_without_ptx_it_says_what_to_add(tune):
    built, log = compiled(SOURCE, "-fatbin", *gencode("sm_90"))
    (kernel,) = tune(built, status=1)
    flag = re.search(r"-gencode (\S+)", kernel["skipped"])[1]
    assert tune(compiled(SOURCE, "-fatbin", f"-gencode={flag}")[0])[0]["forms"]
    assert "Give the binary" in tune(log, status=1)[0]["skipped"]


def test_an_assembler_that_is_too_old_or_none(occplan):
    assert "does not run as a ptxas" in occplan.error(f"tune {LAUNCH} --ptxas absent", binary())
    old = ROOT / ".tools/cuda12/bin/ptxas"
    if not old.exists():
        pytest.skip("needs the CUDA 12 that tools/check installs")
    (kernel,) = occplan.json(f"tune {LAUNCH} --ptxas", old, binary(), status=1)["kernels"]
    assert "--ptxas" in kernel["skipped"] and kernel["forms"] == []


def test_figures_of_the_compiler_cannot_be_given(occplan):
    assert "--regs" in occplan.error(f"tune {LAUNCH} --regs 32", DATA / "binaries/small.ptx")


def test_the_report_has_a_table_and_a_figure(occplan):
    words = f"tune {LAUNCH} --ptxas", cuda_tool("ptxas"), binary()
    assert "__launch_bounds__(256, 8)" in occplan.text(*words)
    assert "<svg" in occplan.text(*words, "--format=html")


def test_python_gives_the_commands_answer(tune):
    result = package.tune(binary(), gpu="h100", threads=256, ptxas=cuda_tool("ptxas"))
    assert result.kernels == tune(binary())
    assert result.kernels[0].forms[0].kind == "original"
