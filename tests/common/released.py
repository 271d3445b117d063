"""What the user docs show, and users' programs therefore rely on, as lines.

tests/data/released holds them. OCCPLAN_PIN=1 adds the new ones, and never takes one away.
"""

import json
import os
import re

from support import DATA, ROOT


def names_in(text):
    """A flag is spelt as Python's keyword."""
    return [name.replace("-", "_") for name in re.findall(r"[A-Za-z_][\w-]*", text)]


def words_of_the_docs():
    """Those in code and in headings, and all of the manual page and of the GPU files' schema."""
    pages = {ROOT / "README.md", *(ROOT / "docs").glob("*.md")} - {ROOT / "docs/architecture.md"}
    text = "".join(page.read_text() for page in pages)
    shown = re.findall(r"(?s:```.*?```)|`[^`]+`|^#.*", text, re.M)
    shown += [(ROOT / name).read_text() for name in ("docs/occplan.1", "data/catalog.schema.json")]
    text = re.sub(r"\\f[BIRP]", " ", " ".join(shown).replace("\\-", "-"))
    return {*re.findall(r"\w+", text), *names_in(text)}


SHOWN = words_of_the_docs()


def hold(name, lines, shown=SHOWN):
    """The pinned lines must be exactly those of `lines` whose every name the docs show."""
    path = DATA / "released" / f"{name}.txt"
    pinned = set(path.read_text().splitlines()) if path.exists() else set()
    lines = set(lines)
    marks = r" at \d+|@.*| VALUE"  # of a position, a symbol's version and a flag's value
    documented = {line for line in lines if shown.issuperset(names_in(re.sub(marks, "", line)))}
    assert sorted(pinned - lines) == [], "released, so it must keep working"
    assert sorted(pinned - documented) == [], "released, so the docs must keep showing it"
    if os.environ.get("OCCPLAN_PIN"):
        path.write_text("".join(f"{line}\n" for line in sorted(documented)))
    else:
        assert sorted(documented - pinned) == [], "pin what is new with OCCPLAN_PIN=1"


def key_paths(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            if key != "mig":  # whose keys are a GPU's data
                yield from key_paths(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from key_paths(member, f"{path}[]")


def json_keys(occplan, lines):
    for line in lines:
        answer = json.loads(occplan.text(line, "--json", status=(0, 1)))
        yield from (f"{line.split()[0]} {path}" for path in key_paths(answer))
