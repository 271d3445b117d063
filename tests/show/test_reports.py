"""Markdown and HTML."""

import html.parser
import random
import re

import pytest
from browsing import cut_off, emulate

from support import DATA, synthetic_trace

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
