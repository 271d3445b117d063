"""<occplan/kernel.hpp> without a GPU: measured launches, replayed through a mock runtime."""

import re
import subprocess
import sys
from collections import namedtuple

import pytest

from support import BUILD, DATA, ROOT, cuda_tool, output_of, rows

# In the order that tests/fronts/kernel_header.cpp reads them.
USUAL = {
    "regs": 32,
    "static_smem": 0,
    "allowed_smem": 49152,
    "carveout": -1,
    "max_threads": 1024,
    "cluster": 0,
    "barriers": 1,
    "hidden_limit": 99,
    "grid": 1,
    "threads": 256,
    "smem": 0,
    "error": 0,
    "smem_mode": 0,
}
Answer = namedtuple("Answer", "blocks best_grid best_threads hint returned last_error")


def build_mock(folder, *newer_headers):
    program = folder / "program"
    toolkit = output_of(sys.executable, ROOT / "tools/build/find_toolkit.py", cuda_tool("nvcc"))
    headers = [f"-isystem{path}" for path in (*newer_headers, toolkit.splitlines()[0])]
    output_of(
        *["c++", "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror"],
        *["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
        *[f"-I{ROOT / 'include'}", *headers],
        *[ROOT / "tests/fronts/kernel_header.cpp", "-o", program],
        *[f"-L{BUILD / 'src'}", f"-Wl,-rpath,{BUILD / 'src'}", "-loccplan"],
    )

    def run(*cases):
        text = "".join(" ".join(map(str, (USUAL | case).values())) + "\n" for case in cases)
        done = subprocess.run([program], input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return [Answer(*map(int, line.split())) for line in done.stdout.splitlines()], done.stderr

    return run


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    return build_mock(tmp_path_factory.mktemp("header"))


def case_of(row):
    case = {key: int(row[key] or 0) for key in USUAL if key in row}
    most = 49152 if row["no_opt_in"] == "1" else 232448
    return case | {"allowed_smem": most - case["static_smem"]}


def test_blocks_are_what_an_h100_held(ask):
    # The rows that CUDA's API cannot describe are left out: it takes no launch attribute.
    launches = [row for row in rows(DATA / "measured/h100_launches.csv.gz") if not row["cluster"]]
    answers, _ = ask(*map(case_of, launches))
    assert [each.blocks for each in answers] == [int(row["measured"]) for row in launches]
    assert [each.hint for each in answers] == [int(row["carveout"]) for row in launches]
    assert sum(int(row["runtime_api"]) not in (-1, int(row["measured"])) for row in launches) > 5


def test_barriers_are_found_behind_a_hint(ask):
    answers, _ = ask(*({"threads": 32, "carveout": 0, "barriers": n} for n in (1, 4, 16)))
    assert [each.blocks for each in answers] == [32, 16, 4]


def test_a_limit_that_only_cuda_sees_is_kept(ask):
    (answer,), _ = ask({"hidden_limit": 1})
    assert answer[:3] == (1, 132, 256)


def test_launch_bounds_clusters_and_a_partial_opt_in(ask):
    answers, _ = ask(
        {"max_threads": 128},
        {"threads": 32, "cluster": 2},
        {"allowed_smem": 60000, "smem": 60001},
        {"allowed_smem": 60000, "smem": 60000},
    )
    assert [each.blocks for each in answers] == [0, 8, 0, 3]
    assert [each.best_threads for each in answers] == [128, 32, 0, 256]
    assert [each.best_grid for each in answers] == [16 * 132, 8 * 132, 0, 3 * 132]


def test_a_lowered_limit_on_shared_memory(ask):
    """On an H200, CUDA counted blocks for such a launch, and then refused it."""
    (over, within), _ = ask(*({"allowed_smem": 30000, "smem": smem} for smem in (30001, 30000)))
    assert (over[:3], within.blocks) == ((0, 0, 0), 7)


def test_the_best_size_counts_the_real_carve_out(ask):
    (answer,), _ = ask({"threads": 64, "carveout": 0})
    assert (answer.best_grid, answer.best_threads) == (32 * 132, 64)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"smem": 61440, "error": 1}, "cudaFuncAttributeMaxDynamicSharedMemorySize, 61440)"),
        ({"allowed_smem": 1000, "smem": 1001, "error": 1}, "allowed 1000 B"),
        ({"regs": 128, "max_threads": 512, "threads": 1024, "error": 701}, "at most 512 threads"),
        ({"max_threads": 128, "error": 1}, "launch bounds allow 128"),
        ({"grid": 0, "error": 9}, "no blocks"),
        ({"grid": 9999, "error": 720}, "1056 blocks"),
        ({"regs": 0, "error": 209}, "code=sm_90"),
        ({"error": 700}, "earlier kernel"),
        ({"error": 1}, "unknown"),
    ],
)
def test_a_failed_launch_prints_its_cause(ask, case, words):
    (answer,), printed = ask(case)
    assert words in printed
    assert (answer.returned, answer.last_error) == (case["error"], 0)


def test_a_launch_that_worked_prints_nothing(ask):
    assert ask({})[1] == ""


@pytest.fixture
def newest_headers():
    found = sorted(ROOT.glob(".tools/runtime-*/nvidia/*/include"))
    return found[-1] if found else pytest.skip("needs the headers that tools/check installs")


def test_every_error_that_cuda_repeats_is_an_earlier_fault(ask, newest_headers):
    header = " ".join((newest_headers / "driver_types.h").read_text().replace(" * ", " ").split())
    sticky = re.findall(r"terminated and relaunched[^/]*/ cudaError\w+ = (\d+)", header)
    assert len(sticky) >= 13
    assert ask(*({"error": number} for number in sticky))[1].count("earlier kernel") == len(sticky)


def test_a_shared_memory_mode_goes_before_the_old_limit(tmp_path, newest_headers):
    run = build_mock(tmp_path, newest_headers)
    answers, _ = run(
        {"smem": 65536},
        {"smem": 65536, "smem_mode": 2},
        {"smem": 65536, "smem_mode": 1, "allowed_smem": 65536},
        {"smem": 30000, "smem_mode": 1, "allowed_smem": 100},
    )
    assert [each.blocks for each in answers] == [0, 3, 0, 7]


@pytest.mark.slow
def test_the_example_compiles(tmp_path):
    flags = ["-Werror=all-warnings", f"-I{ROOT / 'include'}", "-c", "-o", tmp_path / "example.o"]
    output_of(cuda_tool("nvcc"), ROOT / "examples/launch_site.cu", *flags)
    assert (tmp_path / "example.o").exists()
