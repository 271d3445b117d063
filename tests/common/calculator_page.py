"""The calculator as its reader sees it, and the command's report in the same terms."""

from urllib.parse import quote

from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# What is on show under an element: each line, row and figure, with the sizes of bars and curves.
LINES_OF = r"""
const linesOf = (root) => [...root.querySelectorAll('h1, h2, p, tr, svg')]
  .filter(each => each.ownerDocument !== document || each.checkVisibility())
  .map(each => {
    if (each.matches('svg')) return each.innerHTML;
    const plain = each.cloneNode(true);
    for (const term of plain.querySelectorAll('dfn')) term.replaceWith(term.textContent);
    plain.normalize();
    const words = [...plain.childNodes].filter(node => node.nodeName !== 'A');
    const bars = [...each.querySelectorAll('.bar *')].map(bar => bar.style.width);
    const tone = each.matches('tr') ? each.className : '';
    return [...words.map(node => node.textContent.trim()), ...bars, tone].filter(Boolean).join('|');
  });
"""
READ_PAGE = """
const textsOf = (selector) => [...document.querySelectorAll(selector)]
  .filter(each => each.checkVisibility()).map(each => each.textContent);
const readPage = () => ({
  headline: linesOf(document.querySelector('#verdict')).at(-1),
  percent: textsOf('#percent')[0] ?? null,
  slots: [textsOf('#slots :not(.idle)').length, textsOf('#slots *').length],
  problems: textsOf('#problems li'),
  sections: Object.fromEntries([...document.querySelectorAll('[data-section]')]
    .map(each => [each.dataset.section, linesOf(each)])),
  command: textsOf('#command')[0],
});
"""
# Without waiting for a frame between addresses, which would take most of the time.
VISIT = """
return arguments[0].map(fragment => {
  history.replaceState(null, '', '#' + fragment);
  dispatchEvent(new HashChangeEvent('hashchange'));
  return readPage();
});
"""
READ_REPORTS = """
return arguments[0].map(html => linesOf(new DOMParser().parseFromString(html, 'text/html')));
"""


def fragment_of(flags):
    return "&".join(
        key if value is None else f"{key}={quote(str(value), safe='+')}"
        for key, value in flags.items()
    )


def words_of(flags):
    return [f"--{key}" if value is None else f"--{key}={value}" for key, value in flags.items()]


class Calculator:
    def __init__(self, browser, address):
        self.browser = browser
        browser.get("about:blank")
        browser.get_log("browser")
        browser.get(address)
        self.wait_for(lambda: self.find("#version").text)

    def wait_for(self, condition):
        WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: condition())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def shown(self):
        return self.browser.execute_script(LINES_OF + READ_PAGE + "return readPage()")

    def visit(self, *fragments):
        return self.browser.execute_script(LINES_OF + READ_PAGE + VISIT, fragments)

    def lines_of(self, reports):
        """Of the command's HTML."""
        return self.browser.execute_script(LINES_OF + READ_REPORTS, reports)


def assert_same_plan(shown, report):
    """The page ends with the third curve. The report goes on to figures of the whole GPU."""
    order = ["summary", "why", "resources", "target", "tries", "changes", "notes", "curves"]
    end = [at for at, line in enumerate(report) if line.startswith("<rect")][2] + 1
    assert shown["problems"] == []
    lines = [line for name in order for line in shown["sections"][name]]
    assert [shown["headline"], *lines] == report[:end], shown["command"]
