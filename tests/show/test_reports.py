"""Markdown and HTML."""

import html.parser
import json
import random
import re

import pytest
from browsing import cut_off, emulate

from support import DATA, ptxas_log, synthetic_trace

NASTY = "<script>alert(1)</script> | *x* [a](b) &amp; `"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        assert not {"src", "href"} & dict(attributes).keys()
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def large_trace():
    lengths, clocks, blocks = random.Random(1), [0] * 72, []
    for _ in range(100_000):
        sm = clocks.index(min(clocks))
        blocks.append([sm, clocks[sm], clocks[sm] + lengths.randint(9000, 11000)])
        clocks[sm] = blocks[-1][2] + (0 if sm % 8 else 8000)
    return synthetic_trace(blocks)


def test_markdown_is_ready_for_a_bug_report(occplan):
    text = occplan.text("explain --format markdown --trace", DATA / "traces/green_context.json")
    for part in (
        "### The GPU's block slots stood idle 67%",
        "NVIDIA H100",
        "CUDA 13.0",
        "--threads 256",
        "```\noccplan explain --trace",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("words", "pictures"),
    [
        (["--gpu", "titan-rtx", "--threads", "256"], 5),
        (["probe", "--trace", DATA / "stored/v1/probe.json"], 5),
        (["explain", "--trace", DATA / "traces/tail.json"], 6),
    ],
)
def test_html_is_self_contained(occplan, words, pictures):
    text = occplan.text("--format html", *words)
    assert Page(text).tags.count("svg") == pictures
    assert not re.search(r"\b(nan|inf)\b", text)


def test_a_users_text_stays_text(occplan):
    path = occplan.write("t.json", synthetic_trace([[0, 0, 100000]], NASTY))
    page = Page(occplan.text("explain --format html --trace", path))
    assert "script" not in page.tags and NASTY in page.text
    markdown = occplan.text("explain --format markdown --trace", path)
    assert r"&lt;script&gt;alert(1)&lt;/script&gt; \| \*x\* \[a\](b) &amp;amp; \`" in markdown
    assert occplan.json("explain --trace", path)["gpu"] == NASTY
    log = occplan.write(
        "log", "Compiling entry function 'a\x07b\u009bc' for 'sm_80'\nUsed 8 registers"
    )
    assert not re.search("[\x07\u009b]", occplan.text("inspect", log))


MEASURE = """
const clipped = [...document.querySelectorAll('svg')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  return [...svg.querySelectorAll('text, rect, path')].filter(part => {
    const box = part.getBoundingClientRect();
    return box.left < frame.left - 1 || box.right > frame.right + 1 ||
      box.bottom > frame.bottom + 1;
  });
});
const page = document.documentElement;
return {
  clipped: clipped.length, scrolls: page.scrollWidth > page.clientWidth,
  drawn: [...document.querySelectorAll('svg')].filter(svg => svg.getBBox().width > 200).length};
"""


@pytest.mark.parametrize("width", [500, 1200])
def test_a_large_trace_in_a_browser(occplan, browser, width):
    text = occplan.text("explain --format html --trace", occplan.write("t.json", large_trace()))
    assert len(text) < 2_000_000
    emulate(browser, width)
    browser.get(occplan.write("page.html", text).as_uri())
    assert browser.execute_script(MEASURE) == {"clipped": 0, "scrolls": False, "drawn": 6}


@pytest.mark.parametrize("width", [1024, 1200])
@pytest.mark.parametrize("name", ["recordings/train.json", "logs/ptxas.log"])
def test_a_table_of_kernels_is_seen_whole(occplan, browser, name, width):
    emulate(browser, width)
    text = occplan.text("inspect --format html", DATA / name)
    browser.get(occplan.write("page.html", text).as_uri())
    assert "<table>" in text and cut_off(browser) == []


@pytest.mark.parametrize(
    "name", ["::error::hi", "\u2003::error::hi", "a\n::error::hi", "##[error]hi", "x ##vso[task.a]"]
)
def test_a_name_is_no_command_to_a_ci_runner(occplan, name):
    event = {"cat": "kernel", "name": name, "args": {"grid": [9], "block": [4096]}}
    event["args"] |= {"registers per thread": 32, "shared memory": 0}
    gpu = {"computeMajor": 8, "computeMinor": 0, "numSms": 108}
    occplan.write("in", json.dumps({"deviceProperties": [gpu], "traceEvents": [event]}))
    occplan.write("in.csv", f'name,threads\n"{name}",32\n')
    commands = ["inspect in --min-blocks 1", "check in", "--from in", "--from in --kernel none"]
    lines = [f"{c} --format {f}" for c in commands for f in ("text", "markdown", "html", "json")]
    for line in [*lines, "batch in.csv", "batch in.csv --json"]:
        done = occplan.run(f"{line} --gpu a100", status=(0, 1, 2))
        shown = done.stdout + done.stderr
        assert "error" in shown or "task" in shown
        assert not re.search(r"^\s*::|##(vso)?\[", shown, re.M), line
    assert occplan.json("inspect in", status=1)["kernels"][0]["symbol"] == name


@pytest.mark.parametrize("form", ["markdown", "html"])
@pytest.mark.parametrize("home", ["private/al_ice", "home/al_ice", "Users/al_ice"])
def test_no_home_folder_is_posted(occplan, form, home):
    folder = occplan.folder / home
    folder.mkdir(parents=True)
    occplan.environment["HOME"] = str(folder if "private" in home else occplan.folder / "other")
    old = occplan.write(f"{home}/old.log", ptxas_log(("k", 32)))
    new = occplan.write(f"{home}/my new.log", ptxas_log(("k", 64), (r"C:\Users\al_ice B\k", 8)))
    for command in ("check --gpu a100", "inspect"):
        text = occplan.text(f"{command} --format {form}", new, old, f"--baseline={old}", status=1)
        assert "al_ice" not in text and "--baseline=~/old.log" in text
    assert str(old) in occplan.text("inspect --json", old)
