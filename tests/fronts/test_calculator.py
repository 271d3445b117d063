"""`occplan calculator`, and its page in a real browser."""

import functools
import http.server
import json
import os
import random
import re
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from browsing import cut_off, emulate
from calculator_page import Calculator, assert_same_plan, fragment_of, words_of
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from support import BINARY, BUILD, DATA, ptxas_log

MARKUP = "<img src=x onerror=alert(1)></script><b id=injected>'\"&amp;"
pytestmark = pytest.mark.skipif(
    not (BUILD / "web/calculator.wasm").exists(),
    reason="needs a build with clang, lld and wasi-libc",
)


@pytest.fixture
def open_page(occplan, browser):
    def open_with(*flags, fragment="", width=1280):
        occplan.run("calculator --output page.html", *flags)
        emulate(browser, width)
        return Calculator(browser, f"{(occplan.folder / 'page.html').as_uri()}#{fragment}")

    yield open_with
    # An exception, or anything that the security policy has stopped.
    assert browser.get_log("browser") == []


def report(occplan, flags):
    return occplan.text("--format html", *words_of(flags), status=(0, 1))


def assert_shows(occplan, page, flags):
    assert_same_plan(page.shown(), page.lines_of([report(occplan, flags)])[0])


def run_in_shell(occplan, command):
    places = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", f"{command} --format html"],
        cwd=occplan.folder,
        env=occplan.environment | places,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def random_gpu(rng, gpu):
    flags = {"gpu": rng.choice([gpu["id"], gpu["name"], *gpu["aliases"]])}
    if gpu["mig"] and rng.random() < 0.5:
        return flags | {"mig": rng.choice(list(gpu["mig"]))}
    if gpu["sms"] and rng.random() < 0.1:
        return flags | {"sms": rng.randint(1, gpu["sms"])}
    return flags


def random_launch(rng):
    def size(most):
        count = rng.randint(0, rng.choice([most // 8, most // 3, most]))
        return rng.choice([count, hex(count), f"{count // 1024}K"])

    shapes = [32 * rng.randint(1, 16), rng.randint(1, 1100), "16x16", "8x4x4"]
    chances = {
        "threads": (0.9, rng.choice(shapes)),
        "regs": (0.9, rng.randint(1, rng.choice([40, 128, 260]))),
        "smem": (0.7, size(160_000)),
        "static-smem": (0.25, size(50_000)),
        "smem-per-thread": (0.1, rng.randint(1, 128)),
        "barriers": (0.15, rng.randint(0, 17)),
        "carveout": (0.2, rng.choice([-1, rng.randint(0, 100), "50%"])),
        "grid": (0.3, rng.choice([4 * rng.randint(1, 5000), "64x64", "2000000000x60000x60000"])),
        "cluster": (0.12, rng.choice([2, 4, "2x2", 16])),
        "cluster-policy": (0.1, "balance"),
        "cooperative": (0.05, None),
        "tmem-columns": (0.04, rng.randint(1, 600)),
        "launch-bounds": (0.08, rng.choice([128, 512, 1024])),
        "no-opt-in": (0.08, None),
        "target-blocks": (0.2, rng.randint(1, 12)),
    }
    return {key: value for key, (chance, value) in chances.items() if rng.random() < chance}


@pytest.mark.slow
@pytest.mark.parametrize("half", [0, 1])
def test_a_thousand_random_launches(occplan, open_page, half):
    """Every GPU takes its turn. Each line, bar and curve on show is that of the command."""
    rng = random.Random(half)
    gpus = occplan.json("gpus")["gpus"]
    choices = [random_gpu(rng, gpu) for gpu in gpus[half::2]]
    for arch in sorted({gpu["arch"] for gpu in gpus}):
        choices += [{"arch": arch}, {"arch": f"sm_{arch.replace('.', '')}", "sms": 100}]
    assert len(choices) <= 500
    choices += [random_gpu(rng, rng.choice(gpus[:72])) for _ in range(500 - len(choices))]
    launches = [choice | random_launch(rng) for choice in choices]
    page = open_page()
    outcomes = Counter()
    with ThreadPoolExecutor(1) as beside:
        reports = beside.map(functools.partial(report, occplan), launches)
        for at in range(0, len(launches), 50):
            for shown, lines in zip(
                page.visit(*map(fragment_of, launches[at : at + 50])),
                page.lines_of([next(reports) for _ in range(50)]),
                strict=True,
            ):
                assert_same_plan(shown, lines)
                outcomes[bool(shown["percent"])] += 1
    assert outcomes[True] > 250 and outcomes[False] > 50


def test_the_figures_and_the_matching_command(occplan, open_page):
    rng = random.Random(2)
    gpus = occplan.json("gpus")["gpus"]
    launches = [random_gpu(rng, rng.choice(gpus)) | random_launch(rng) for _ in range(20)]
    page = open_page()
    for flags, shown in zip(launches, page.visit(*map(fragment_of, launches)), strict=True):
        assert_same_plan(shown, page.lines_of([run_in_shell(occplan, shown["command"])])[0])
        plan = occplan.json("", *words_of(flags), status=(0, 1))
        assert shown["percent"] == (f"{plan['occupancy']:.0%}" if plan["launchable"] else None)
        assert shown["slots"][0] / shown["slots"][1] == pytest.approx(plan["occupancy"])
        launch = {key: flags[key] for key in flags if key not in ("gpu", "sms", "mig")}
        rows = shown["sections"]["others"][1:]
        compared = page.lines_of([report(occplan, launch)])[0]
        assert len(rows) > 10 and rows == compared[2 : 2 + len(rows)]


@pytest.mark.parametrize(
    ("flags", "picked"),
    [
        ({"gpu": "a100-1g.5gb+me"}, "A100"),
        ({"gpu": "NVIDIA A100-SXM4-40GB MIG 3g.20gb", "smem": "1.5K"}, "A100"),
        ({"gpu": "4090", "threads": "4X8", "smem": "48 KiB"}, "4090"),
        ({"arch": "sm_90a", "smem": 2**40, "grid": "2147483647x65535x65535"}, "Hopper"),
    ],
)
def test_rarer_spellings(occplan, open_page, flags, picked):
    page = open_page(fragment=fragment_of(flags))
    assert_shows(occplan, page, flags)
    assert picked in page.find("#picker option:checked").text


def test_every_flag_has_a_labelled_control_and_every_gpu_can_be_picked(occplan, open_page):
    page = open_page(fragment="grid=1")
    controls = page.browser.find_elements(By.CSS_SELECTOR, "form :is(input, select):not([hidden])")
    assert all(control.accessible_name for control in controls)
    flags = set(re.findall(r"^  --([\w-]+)", occplan.text("calculator --help"), re.M))
    of_the_command = {"device", "catalog", "output", "help", "version", "licenses"}
    names = {control.get_attribute("name") for control in controls} - {""}
    assert names | {"arch"} == flags - of_the_command | {"target-blocks", "spills"}
    options = page.browser.execute_script("return [...picker.options].map(each => each.value)")
    assert {option[4:] for option in options if re.match("gpu=.", option)} == {
        gpu["id"] for gpu in occplan.json("gpus")["gpus"]
    }


def test_a_catalog_of_the_user(occplan, open_page):
    name = f"My {MARKUP} $(touch pwned)".replace("/", "")
    arch = {"compute_capability": "13.0", "like": "nearest", "max_threads_per_sm": 1024}
    gpus = [
        {"name": name, "compute_capability": "13.0", "sms": 7},
        {"name": "Tesla T4", "compute_capability": "7.5", "sms": 11},
    ]
    path = "it's $(touch pwned) `touch pwned` @CARGO@.json"
    occplan.write(path, json.dumps({"architectures": [arch], "gpus": gpus}))
    page = open_page("--catalog", path, "--gpu", name, "--threads", "8x8", "--cooperative")
    first = {"catalog": path, "gpu": name, "threads": "8x8", "cooperative": None}
    assert_shows(occplan, page, first)
    assert page.find("#picker option:checked").text == name
    assert page.find("[name=cooperative]").is_selected()
    for shown in [page.shown(), *page.visit("gpu=t4&threads=64", "arch=13.0")]:
        assert_same_plan(shown, page.lines_of([run_in_shell(occplan, shown["command"])])[0])
    assert not page.browser.find_elements(By.CSS_SELECTOR, "img, #injected")
    assert not (occplan.folder / "pwned").exists()


BAD_FLAGS = [
    *({"gpu": "a100", key: MARKUP} for key in ("threads", "smem", "carveout", "mig", "sms")),
    *({"gpu": "a100", "threads": value} for value in ("0", "-1", "1,024", "16x", "1.5", "é")),
    *({"gpu": "a100", "smem": value} for value in ("1e999", "9" * 30, "48Q", "NaN", "%s%n")),
    {"gpu": MARKUP.replace("/", "")},
    {"gpu": "a1000000"},
    {"arch": MARKUP},
    {"arch": "99.9"},
    {"gpu": "a100", "sms": 999},
    {"gpu": "a100", "carveout": 101},
    {"gpu": "a100", "target-blocks": 0},
    {"gpu": "a100", "cluster-policy": "x" * 5000},
]


def test_bad_values_get_the_commands_message(occplan, open_page):
    page = open_page()
    for flags, shown in zip(BAD_FLAGS, page.visit(*map(fragment_of, BAD_FLAGS)), strict=True):
        message = occplan.error("", *words_of(flags)).strip().removeprefix("occplan: --")
        assert [each.removesuffix(" Remove") for each in shown["problems"]] == [message]
        assert not shown["percent"] and not any(shown["sections"].values())


@pytest.mark.parametrize(
    ("fragment", "named"),
    [
        (fragment_of({"gpu": "a100", "threads": MARKUP}), "<img src=x"),
        (fragment_of({"gpu": MARKUP}), "<img src=x"),
        ("gpu=a100&<b id=injected>=1", "<b id"),
        ("gpu=a100&thread=64", "threads"),
        ("gpu=a100&threads", "threads"),
        ("gpu=a100&threads=64%00junk", "threads"),
        ("gpu=a100&threads=%E0%A4%A", "threads"),
        ("gpu=a100&cooperative=maybe", "maybe"),
        ("gpu=a100&arch=9.0", "arch"),
        ("gpu=mine.json", "mine.json"),
        ("__proto__=1&catalog=x", "__proto__"),
        pytest.param("gpu=" + "w" * 200_000, "www", id="long"),
    ],
)
def test_a_bad_address_stays_text(open_page, fragment, named):
    page = open_page(fragment=fragment, width=360)
    assert named in page.find("#problems").text
    assert not page.find("#results").is_displayed()
    assert not page.browser.find_elements(By.CSS_SELECTOR, "img, #injected")
    assert cut_off(page.browser) == []
    assert page.visit("gpu=t4")[0]["percent"] == "100%"


def test_mending_an_address(occplan, open_page):
    page = open_page(fragment="gpu=t4&regs=many&colour=red")
    assert page.find("[name=regs]").get_attribute("aria-invalid") == "true"
    page.find("[name=regs]").send_keys(Keys.CONTROL, "a", Keys.NULL, "90")
    page.find("#problems a").click()
    page.wait_for(page.find("#results").is_displayed)
    assert_shows(occplan, page, {"gpu": "t4", "regs": 90})
    page.visit("gpu=t4&regs=32&regs=90")
    assert_shows(occplan, page, {"gpu": "t4", "regs": 90})
    assert "regs" in page.find("#repeated").text


def press(page, *keys):
    ActionChains(page.browser).send_keys(*keys).perform()


def tab_to(page, selector):
    for _ in range(80):
        press(page, Keys.TAB)
        focus = page.browser.execute_script(
            """const focus = document.activeElement;
            const box = focus.getClientRects()[0];
            return {
              wanted: focus.matches(arguments[0]),
              seen: focus === document.body || getComputedStyle(focus).outlineStyle !== 'none' &&
                document.elementFromPoint(box.x + 5, box.y + box.height / 2) === focus,
            }""",
            selector,
        )
        assert focus["seen"], page.browser.switch_to.active_element.get_attribute("outerHTML")
        if focus["wanted"]:
            return
    pytest.fail(f"Tab never reaches {selector}")


@pytest.mark.parametrize("width", [360, 1280])
def test_by_keyboard_alone(occplan, open_page, width):
    page = open_page(width=width)
    tab_to(page, "#picker")
    press(page, "TITAN RTX")
    tab_to(page, "[data-key=threads]")
    press(page, Keys.RIGHT, Keys.RIGHT)
    tab_to(page, "[name=regs]")
    press(page, "64")
    tab_to(page, "[data-key=smem]")
    press(page, Keys.END, Keys.LEFT)
    tab_to(page, "summary")
    press(page, Keys.ENTER)
    tab_to(page, "[name=grid]")
    press(page, "8x8")
    tab_to(page, "[name=cooperative]")
    press(page, " ")
    flags = {"gpu": "titan-rtx", "threads": 320, "regs": 64, "smem": 63 * 1024, "grid": "8x8"}
    flags["cooperative"] = None
    assert_shows(occplan, page, flags)

    page.wait_for(lambda: "cooperative" in page.browser.current_url)
    page = Calculator(page.browser, page.browser.current_url)
    assert_shows(occplan, page, flags)

    tab_to(page, "[data-section=tries] a")
    press(page, Keys.ENTER)
    changed = f"--regs {occplan.json('', *words_of(flags))['tries'][0]['regs']} "
    page.wait_for(lambda: changed in page.shown()["command"])
    assert page.browser.switch_to.active_element == page.find("#headline")
    page.browser.back()
    page.wait_for(lambda: changed not in page.shown()["command"])
    tab_to(page, "[data-section=others] a[href*=h200]")
    press(page, Keys.ENTER)
    page.wait_for(lambda: "h200" in page.shown()["command"])
    assert_shows(occplan, page, flags | {"gpu": "h200"})

    for button, copied in [
        ("#copy-command", page.shown()["command"]),
        ("#copy-link", page.browser.current_url),
    ]:
        tab_to(page, button)
        press(page, Keys.ENTER)
        page.wait_for(lambda: page.find("#copied").text)
        tab_to(page, "[name=gpu]")
        page.find("[name=gpu]").send_keys(Keys.CONTROL, "a", "v")
        assert page.find("[name=gpu]").get_attribute("value") == copied
        page.find("[name=gpu]").send_keys(Keys.CONTROL, "a", Keys.NULL, "h200")


@pytest.mark.parametrize("width", [360, 720, 1100])
def test_nothing_scrolls_sideways(open_page, width):
    page = open_page(width=width)
    for fragment in [
        "gpu=titan-rtx&threads=256&smem=60K&target-blocks=2&carveout=10",
        "gpu=b200&threads=1024&regs=255&smem=999999999999&tmem-columns=64&cluster=16",
        "threads=32&cluster=2",
    ]:
        page.visit(fragment)
        assert cut_off(page.browser) == []


def test_a_phone_shows_the_answer_with_the_sliders(open_page):
    page = open_page()
    emulate(page.browser, 360, 640)
    answer, slider = page.find("#verdict").rect, page.find("[data-key=smem]").rect
    assert slider["y"] + slider["height"] <= answer["y"] <= 640 - answer["height"] + 1


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_can_be_read(open_page, scheme):
    """WCAG asks for a contrast of 4.5."""
    page = open_page()
    emulate(page.browser, 1280, scheme=scheme)
    card = luminance(page.find(".card").value_of_css_property("background-color"))
    assert (card < 0.5) == (scheme == "dark")
    for colour in page.browser.execute_script(
        """return [...new Set([...document.querySelectorAll('.card :is(p, a, th, h2, text)')]
            .map(each => getComputedStyle(each)[each.matches('text') ? 'fill' : 'color']))]"""
    ):
        low, high = sorted([card, luminance(colour)])
        assert (high + 0.05) / (low + 0.05) >= 4.5, colour


def test_a_hosted_page_asks_for_nothing_else(occplan, browser):
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    occplan.run("calculator --output index.html")
    handler = functools.partial(Handler, directory=occplan.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = Calculator(browser, f"http://127.0.0.1:{server.server_port}/#gpu=t4")
        assert_shows(occplan, page, {"gpu": "t4"})
        fetch = "fetch('/more').then(() => 'sent', () => 'stopped').then(arguments[0])"
        assert browser.execute_async_script(fetch) == "stopped"
        server.shutdown()
    assert asked == ["/"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--threads many", "--threads"),
        ("--gpu a1000000", "a1000000"),
        ("--device 0", "--catalog"),
        ("--gpu mine.json", "--catalog"),
        ("--catalog missing.json", "missing.json"),
    ],
)
def test_a_refusal_leaves_the_old_page(occplan, words, named):
    occplan.write("mine.json", '{"gpus": [{"name": "A", "compute_capability": "7.5", "sms": 4}]}')
    old = occplan.write("page.html", "old")
    assert named in occplan.error(f"calculator --output page.html {words}")
    assert old.read_text() == "old"


def paste(page, text):
    page.browser.execute_script(
        """log.value = arguments[0];
        log.dispatchEvent(new InputEvent('input', {bubbles: true}));""",
        text,
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_pasted_log_gives_what_inspect_reads(occplan, open_page, line_end):
    log = DATA / "logs/ptxas.log"
    page = open_page(fragment="gpu=h100&threads=128")
    paste(page, log.read_text().replace("\n", line_end))
    listed = page.find("#log-kernels")
    kernels = [k for k in occplan.json("inspect", log)["kernels"] if k["arch"] == "9.0"]
    assert len(kernels) > 3
    for kernel in kernels:
        page.browser.execute_script(
            """arguments[0].value = arguments[1];
            arguments[0].dispatchEvent(new InputEvent('input', {bubbles: true}));""",
            listed,
            f"{kernel['symbol']}, for 9.0",
        )
        figures = {"regs": kernel["regs"], "static-smem": kernel["static_smem"]}
        figures["spills"] = kernel["spills"]
        for name, value in figures.items():
            assert page.find(f"[name={name}]").get_attribute("value") == str(value or ""), kernel


def test_a_pasted_log_of_another_chip_with_spills(occplan, open_page):
    page = open_page(fragment="gpu=h100&threads=32")
    paste(page, ptxas_log((MARKUP.replace(" ", "").split("'")[0], 64, 20), target="sm_86"))
    page.wait_for(lambda: "--spills 20" in page.shown()["command"])
    assert "--arch 8.6" in page.shown()["command"] and "8.6" in page.find("#log-status").text
    assert "__launch_bounds__(32, 16)" in page.find("[data-section=tries]").text
    assert not page.browser.find_elements(By.ID, "injected")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("make: Nothing to be done", "no line such as"),
        (ptxas_log(("a", 32))[:-8], "cut off"),
        (ptxas_log(("a", 32)).splitlines()[0] + "\n" + ptxas_log(("b", 40)), "mixed"),
    ],
)
def test_a_bad_log_changes_nothing(open_page, text, problem):
    page = open_page(fragment="gpu=a100&threads=128&regs=77")
    before = page.shown()
    paste(page, text)
    assert problem in page.find("#log-status").text and page.shown() == before


def test_a_term_is_explained_where_it_stands(open_page):
    page = open_page(fragment="gpu=h100&threads=256&regs=42&grid=1000")
    term = page.browser.find_element(By.XPATH, "//dfn[.='waves']")
    bubble = "return getComputedStyle(arguments[0], '::after').content"
    assert "at once" not in page.browser.execute_script(bubble, term)
    term.click()
    assert "As many blocks as run at once" in page.browser.execute_script(bubble, term)


def test_a_small_grid_leads_with_its_idle_sms(open_page):
    page = open_page(fragment="gpu=rtx-4090&threads=256&regs=32&grid=8")
    assert "120 of 128 SMs idle" in page.shown()["headline"]
    assert page.find("#occupancy").text.split() == ["94%", "of", "SMs", "idle"]
    assert page.find("#verdict").get_attribute("data-tone") != "good"
