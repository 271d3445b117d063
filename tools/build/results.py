"""Writes what follows from the declared results: results.py FILE...

A file is docs/keys.md, or a module of the package occplan.results.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from declarations import MODULES, USUAL, Record, Value, own_values, read

RECORDS = read()
TYPES = [record for record in RECORDS if record.macro != "GROUP"]
# Beside `passed`. A plan inside another result is always true, since it may also be None.
VERDICTS = {"Corun": "corun", "MatmulPlan": "launchable", "Probe": "agrees"}

INTRODUCTION = """\
# Keys of the results

These are the keys of `--json`, and the fields of Python's types in `occplan.results`.

A type with `?` is null, or left out, where the value is unknown or does not apply.
A share is from 0 to 1.

## Usual keys

These mean the same wherever a type lists them without a meaning.
"""


def as_class(record: Record) -> Iterator[str]:
    bases = sorted(record.includes, key=lambda base: base.macro != "GROUP")
    names = [base.name for base in bases]
    if record.macro != "GROUP" and all(base.macro == "GROUP" for base in bases):
        names.append("Keywords" if record.macro == "KEYWORDS" else "Record")
    yield f"\n\nclass {record.name}({', '.join(names)}):"
    yield f"    {record.meaning.replace('Null', 'None')!r}\n"
    if record.macro == "GROUP":
        yield "    __slots__ = ()"
    if record.main:
        yield f"    _main: ClassVar[tuple[str, ...]] = {record.main}"
    if record.name in VERDICTS:
        yield f"    _verdict: ClassVar[str] = {VERDICTS[record.name]!r}"
    for value in own_values(record):
        meaning = f"{value.meaning[:-1]} ({value.unit})." if value.unit else value.meaning
        yield f"    {value.key}: {value.type}{' | None' * value.optional} = field({meaning!r})"


def imports(records: list[Record]) -> Iterator[str]:
    return (f"from .{record.module} import {record.name}" for record in records)


def as_module(name: str) -> Iterator[str]:
    yield f'"""Generated from src/show/values/{name}.c."""\n'
    yield "from typing import ClassVar\n\nfrom .._record import Keywords, Record, field"
    yield from imports([r for r in RECORDS if r.module in MODULES[: MODULES.index(name)]])
    for record in RECORDS:
        yield from as_class(record) if record.module == name else ()


def as_package(modules: list[str]) -> Iterator[str]:
    public = [record for record in TYPES if record.module in modules]
    yield '"""The types of the results: dicts of the command\'s JSON, with documented fields."""\n'
    yield from imports(public)
    yield f"\n__all__ = {sorted(record.name for record in public)}"


def link(name: str) -> str:
    return f"[{name}](#{name.lower()})" if any(r.name == name for r in RECORDS) else name


def as_item(value: Value) -> str:
    kind = re.sub(
        r"\w+", lambda word: link(word[0]), "dict" if value.type == "Record" else value.type
    )
    kind = re.sub(r"^list\[(.*)\]$", r"\1 list", kind).replace("|", "or")
    unit = f", {value.unit}" if value.unit not in ("", value.key.split("_")[-1]) else ""
    return f"- `{value.key}` ({kind}{'?' * value.optional}{unit}): {value.meaning}"


def as_reference() -> Iterator[str]:
    yield from [INTRODUCTION, *map(as_item, USUAL.values()), ""]
    for record in RECORDS:
        others = [("extends", record.includes), ("may include", record.may_include)]
        also = [
            f" It {verb} {' and '.join(link(other.name) for other in included)}."
            for verb, included in others
            if included
        ]
        yield f"## {record.name}\n\n{record.meaning}{''.join(also)}"
        yield from [""] * bool(record.values)
        usual = [f"`{value.key}`{'?' * value.optional}" for value in record.values if value.usual]
        yield from [f"- {', '.join(usual)}"] * bool(usual)
        yield from (as_item(value) for value in record.values if not value.usual)
        yield ""


def main() -> None:
    paths = [Path(argument) for argument in sys.argv[1:]]
    for path in paths:
        if path.suffix == ".md":
            lines = as_reference()
        elif path.stem == "__init__":
            lines = as_package([each.stem for each in paths])
        else:
            lines = as_module(path.stem)
        path.write_text("\n".join(lines).rstrip() + "\n")


main()
