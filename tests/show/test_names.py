"""Long C++ names: demangled, and shortened so that rows differ."""

import re

from support import compiled, output_of, ptxas_log


def names_of(occplan, *symbols):
    log = occplan.write("build.log", ptxas_log(*((symbol, 32) for symbol in symbols)))
    return [kernel["name"] for kernel in occplan.json("inspect", log)["kernels"]]


def test_a_symbol_of_thousands_of_characters_is_demangled(occplan):
    tags = [f"a_rather_long_tag_number_{i}" for i in range(120)]
    source = "".join(f"struct {tag};" for tag in tags)
    source += "template <typename...> __global__ void deep() {}"
    source += f"template __global__ void deep<{', '.join(tags)}>();"
    kernel = occplan.json("inspect", compiled(source, "-cubin")[0])["kernels"][0]
    assert len(kernel["symbol"]) > 3000
    assert kernel["name"] == output_of("c++filt", "--no-recurse-limit", kernel["symbol"]).strip()


def test_symbols_past_the_limits_stay_as_they_are(occplan):
    deep = "_Z1f" + "P" * 8000 + "i"
    too_long = "_Z1f" + "i" * 9000
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    # Each parameter is a pair of the one before.
    doubling = "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert names_of(occplan, deep, too_long, doubling) == [deep, too_long, doubling]
    assert names_of(occplan, doubling[:20]) == ["f(p<int, int>, p<p<int, int>, p<int, int> >)"]


def test_rows_that_differ_deep_in_their_templates(occplan):
    head = "_Z20sparse_matrix_kernelI31policy_of_a_considerable_length"
    symbols = [
        f"{head}{kind}Li{tile}ELb{flag}E23and_a_tail_that_is_sameEvv"
        for kind in "fd"
        for tile in (32, 64, 128)
        for flag in (0, 1)
    ]
    assert not any(name.startswith("_Z") for name in names_of(occplan, *symbols))
    for words in ("inspect build.log", "check build.log --gpu a100"):
        rows = re.findall(r"^  (sparse\S+)", occplan.text(words), re.M)
        assert len(set(rows)) == 12 and "sparse_matrix_kernel<double,128,true..>" in rows
