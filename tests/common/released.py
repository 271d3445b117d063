"""What users' programs rely on, as lines. tests/data/released holds those that must stay.

OCCPLAN_PIN=1 adds the new ones to those files, and never takes one away.
"""

import json
import os

from support import DATA


def hold(name, lines):
    """Fails when a pinned line is gone, or when a new one is not pinned yet."""
    path = DATA / "released" / f"{name}.txt"
    lines = set(lines)
    pinned = set(path.read_text().splitlines()) if path.exists() else set()
    assert not pinned - lines, f"released, so it must keep working: {sorted(pinned - lines)}"
    if os.environ.get("OCCPLAN_PIN"):
        path.write_text("".join(f"{line}\n" for line in sorted(lines)))
    else:
        assert sorted(lines - pinned) == [], "pin what is new with OCCPLAN_PIN=1"


def key_paths(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from key_paths(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from key_paths(member, f"{path}[]")


def json_keys(occplan, lines):
    for line in lines:
        answer = json.loads(occplan.text(line, "--json", status=(0, 1)))
        yield from (f"{line.split()[0]} {path}" for path in key_paths(answer))
