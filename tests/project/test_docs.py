"""Every example runs, and shows what the docs say it shows."""

import doctest
import json
import os
import re
import subprocess
import sys

import pytest
from doc_examples import COMMANDS, MANUAL, PAGES, blocks, command_lines, lay_out_files
from released import hold

from support import BINARY, BUILD, DATA, PACKAGE, ROOT, cuda_tool, output_of

MOST_WORDS = 22_000
# A run needs a GPU, so the docs show the replay of a real one.
REPLAYS = {"run -- ./app": "inspect refused.json --kernel tiled<1024>"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def python_example(name, folder):
    places = {"PYTHONPATH": str(PACKAGE), "TRITON_CACHE_DIR": str(folder / "triton")}
    command = [sys.executable, ROOT / "examples" / name]
    done = subprocess.run(command, env=os.environ | places, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def session(occplan, shown):
    """The same block, with today's output. One that ends in ... keeps its number of lines."""
    command, *lines = shown.splitlines(keepends=True)
    program, words = command.removeprefix("$ ").rstrip().split(" ", 1)
    if program == "python":
        output = python_example(words, occplan.folder)
    else:
        output = occplan.text(REPLAYS.get(words, words), status=(0, 1))
    if lines[-1:] == ["...\n"]:
        output = "".join(output.splitlines(keepends=True)[: len(lines) - 1]) + "...\n"
    return command + output


@each_page
def test_page(occplan, page, monkeypatch):
    lay_out_files(occplan.folder)
    monkeypatch.chdir(occplan.folder)
    for shown in blocks(page, "console"):
        if os.environ.get("OCCPLAN_UPDATE_DOCS"):
            page.write_text(
                page.read_text().replace(
                    f"```console\n{shown}```", f"```console\n{session(occplan, shown)}```"
                )
            )
        else:
            assert shown == session(occplan, shown)
    for text in blocks(page, "json"):
        reader = {"occplan-trace": "explain --trace", "occplan-run": "inspect"}
        occplan.run(reader.get(json.loads(text)["format"], "--gpu"), occplan.write("x.json", text))
    for code in blocks(page, "python"):
        exec(code, {})
    for text in blocks(page, "pycon"):
        example = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
        assert doctest.DocTestRunner().run(example).failed == 0


@each_page
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_manual_is_short():
    words = {page.name: len(page.read_text().split()) for page in PAGES}
    assert sum(words.values()) < MOST_WORDS, words


def test_the_changelog_starts_with_this_version():
    newest = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0]
    assert output_of(BINARY, "--version") == f"occplan {newest}\n"


def test_the_files_that_the_user_pages_name_exist():
    text = "".join(page.read_text() for page in PAGES if page.name != "architecture.md")
    names = re.findall(r"`((?:data|docs|include|kernels|src|tests|tools)/[\w./-]+)[` ]", text)
    assert [name for name in names if not (ROOT / name).exists()] == []


def test_command_lines(occplan):
    lay_out_files(occplan.folder)
    (occplan.folder / "probe.json").write_bytes((DATA / "stored/v1/probe.json").read_bytes())
    assert len(command_lines()) > 20
    for line in command_lines():
        # Those that need a GPU run in tests/gpu; here they get as far as asking for one.
        live = re.fullmatch(r"(probe --threads|verify|sweep|capture).*|pipes", line)
        if " -- " in line:
            occplan.run(line.split(" -- ")[0], "--", "true", status=3)
        else:
            occplan.run(line, status=3 if live else (0, 1))


def test_the_manual_has_every_command_and_flag():
    helps = "".join(output_of(BINARY, name, "--help") for name in COMMANDS)
    assert set(re.findall(r"^  (--[\w-]+)", helps, re.M)) == set(
        re.findall(r"^\\fB(--[\w-]+)", MANUAL, re.M)
    )
    assert re.findall(r"^\\fB(\w+)", MANUAL, re.M) == COMMANDS
    assert output_of("groff", "-man", "-ww", "-z", ROOT / "docs/occplan.1") == ""


def test_the_references_are_complete():
    functions = re.findall(r" (\w+)@", (DATA / "released/symbols.txt").read_text())
    assert [
        name for name in functions if f"`{name}`" not in (ROOT / "docs/c-api.md").read_text()
    ] == []


def test_the_keys_come_from_the_declarations(tmp_path):
    page = ROOT / "docs/keys.md"
    fresh = page if os.environ.get("OCCPLAN_UPDATE_DOCS") else tmp_path / "keys.md"
    output_of(sys.executable, ROOT / "tools/build/results.py", fresh)
    assert page.read_text() == fresh.read_text()


def test_the_list_of_codes_comes_from_the_register():
    register = (ROOT / "src/advice/codes.def").read_text()
    rows = re.findall(r'^CODE\((\w+), "(\w+)", "(.*)"\)', register, re.M)
    page = ROOT / "docs/findings.md"
    head = page.read_text().split("## The codes")[0] + "## The codes\n\n"
    expected = head + "".join(f"- `{code}`: {about}.\n" for _, code, about in rows)
    if os.environ.get("OCCPLAN_UPDATE_DOCS"):
        page.write_text(expected)
    assert page.read_text() == expected
    hold("finding_codes", [code for _, code, _ in rows])
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    gaps = (ROOT / "src/readers/timelines/gaps.def").read_text()
    source += " ".join(
        f"CODE_{code}" for code in re.findall(r'^GAP\(\w+, "\w+", (\w+)', gaps, re.M)
    )
    assert set(re.findall(r"\bCODE_(\w+)", source)) == {constant for constant, _, _ in rows}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("ex", "explain"),
        ("--gpu titan-r", "titan-rtx"),
        ("matmul --ti", "--tile"),
        ("--form", "--format"),
        ("--format m", "markdown"),
    ],
)
def test_completion(words, expected):
    script = f"""source {ROOT}/tools/cli/completion.bash; COMP_WORDS=({BINARY} {words})
        COMP_CWORD={len(words.split())}; _occplan; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", script).split() == [expected]


def test_c_examples(occplan):
    assert output_of(BUILD / "tests/plan") == "1 per SM, 72 at once\n"
    best = occplan.json("matmul --gpu h100 --shape 4096x4096x4096")["configs"][0]
    lines = output_of(BUILD / "tests/autotune", "h100", "4096x4096x4096").splitlines()
    assert len(lines) == 5 and lines[0].startswith(
        "{block_m}x{block_n}x{block_k}, {num_warps} warps".format(**best)
    )


def test_the_c_example_of_a_search(tmp_path):
    (tmp_path / "time.py").write_text("""import math, sys
threads, items, unroll = (int(word.split("=")[1]) for word in sys.argv[1:])
threads < 1024 or sys.exit(1)
print(1 + abs(math.log2(threads / 128)) + abs(math.log2(items / 8)) + 1 / unroll)""")
    found = output_of(BUILD / "tests/search", "h100", f"{sys.executable} -SI {tmp_path}/time.py")
    assert re.fullmatch(r"-DTHREADS=128 -DITEMS=8 -DUNROLL=4, from [12]\d of 108 configs\n", found)
    settings = found.split(",")[0].split()
    output_of(cuda_tool("nvcc"), *settings, "-c", ROOT / "examples/timed.cu", cwd=tmp_path)


def test_the_c_example_of_a_check():
    done = subprocess.run(
        [BUILD / "tests/check", DATA / "logs/ptxas.log"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    done = subprocess.run(
        [BUILD / "tests/check", DATA / "binaries/cuda_12.0.fatbin"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines() == [
        f"bounded(float*) on {gpu}: cannot_launch" for gpu in ("t4", "h100-sxm")
    ]


def test_the_page_shows_the_real_example_project():
    page = ROOT / "docs/check.md"
    assert blocks(page, "ini")[0] == (ROOT / "examples/gate/occplan.ini").read_text()
    assert blocks(page, "cmake")[0] in (ROOT / "examples/gate/CMakeLists.txt").read_text()


@pytest.mark.slow
def test_the_tracer_example_needs_only_its_header(tmp_path):
    output_of(
        cuda_tool("nvcc"),
        "-Werror=all-warnings",
        f"-I{ROOT / 'include'}",
        ROOT / "examples/traced.cu",
        "-o",
        tmp_path / "traced",
    )
    assert (tmp_path / "traced").exists()
