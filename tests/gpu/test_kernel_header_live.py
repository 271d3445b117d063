"""<occplan/kernel.hpp> on real kernels, beside the hardware and CUDA's own calls."""

import csv

import pytest

from support import BUILD, ROOT, build, output_of

pytestmark = pytest.mark.usefixtures("hopper")
LINK = [f"-L{BUILD / 'src'}", f"-Xlinker=-rpath={BUILD / 'src'}", "-loccplan-device", "-loccplan"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("site"), ROOT / "tests/gpu/launch_site.cu", *LINK)


def test_counts(program):
    table = csv.DictReader(output_of(program).splitlines())
    launches = [{key: int(value) for key, value in row.items()} for row in table]
    assert [row for row in launches if row["ours"] != row["measured"]] == []
    assert all(row["hint"] == row["hint_after"] for row in launches)
    better = 0
    for row in launches:
        threads = row["size"] * row["size_measured"]
        assert threads >= row["cuda_size"] * row["cuda_size_measured"], row
        assert row["grid"] == 132 * row["size_measured"], row
        better += threads > row["cuda_size"] * row["cuda_size_measured"]
    wrong = sum(row["cuda"] != row["measured"] for row in launches)
    print(f"Of {len(launches)}, CUDA miscounts {wrong}, and its block size is worse for {better}")
    assert wrong > 0


def test_refusals(program):
    printed = output_of(program, "refused")
    print(printed)
    causes = [
        "this one has 2048",
        "no threads",
        "1x70000x1",
        "registers",
        "launch bounds allow 192",
        "MaxDynamicSharedMemorySize, 40000",
        "300000 B",
        "whole 2x1x1 clusters",
        "compiled for clusters of 2x1x1",
        "NonPortableClusterSizeAllowed",
        "Launch 1056 blocks",
        "earlier kernel",
    ]
    for cause, text in zip(causes, printed.split("The launch failed")[1:], strict=True):
        assert cause in text


def test_the_example(tmp_path):
    example = ROOT / "examples/launch_site.cu"
    printed = output_of(build(tmp_path, example, *LINK))
    assert "264 blocks of 1024 threads" in printed
    assert "MaxDynamicSharedMemorySize, 61440" in printed
