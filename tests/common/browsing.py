"""A real browser, for the pages that occplan writes."""

import shutil

import pytest
from selenium import webdriver


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or pytest.skip("needs chromium")
    driver = shutil.which("chromedriver") or pytest.skip("needs chromium-driver")
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-ipc-flooding-protection",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def emulate(browser, width, height=900, scheme="light"):
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def cut_off(browser):
    """The elements that the reader would have to scroll sideways, or cannot see whole."""
    return browser.execute_script("""
        return [...document.querySelectorAll('html, body, body :not(input, select, svg *)')]
            .filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1)
            .map(each => each.cloneNode().outerHTML)""")
