"""Reads the records that src/show/values declares. values.h there explains the macros."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "src/show/values"
# Each may use those before it.
MODULES = ("plans", "observations", "matmuls", "times", "kernels", "tunings", "commands")

STRING = r'"(?:[^"\\]|\\.)*"'
MACRO = (
    r"\b(KIND|USUAL|GROUP|RECORD|KEYWORDS|MAIN|VALUE|MAYBE"
    r"|(?:MAYBE_)?(?:LIST|INCLUDE)|INCLUDE_SHARED)\("
)


@dataclass
class Value:
    key: str
    type: str  # as Python spells it
    unit: str
    meaning: str
    optional: bool
    usual: bool = False


@dataclass
class Record:
    macro: str
    name: str
    meaning: str
    module: str
    main: tuple[str, ...] = ()
    values: list[Value] = field(default_factory=list)
    includes: list["Record"] = field(default_factory=list)
    may_include: list["Record"] = field(default_factory=list)


def all_values(record: Record) -> Iterator[Value]:
    for other in record.includes:
        yield from all_values(other)
    yield from own_values(record)


def own_values(record: Record) -> Iterator[Value]:
    """A base class could not make its fields optional."""
    yield from record.values
    for other in record.may_include:
        yield from (replace(value, optional=True) for value in all_values(other))


def arguments(source: str) -> list[str]:
    """Those of the call whose bracket has just opened. A text comes without its quotes."""
    found, depth = [""], 0
    for token in (match[0] for match in re.finditer(rf"{STRING}|\w+|\S", source)):
        depth += (token in "([{") - (token in ")]}")
        if depth < 0:
            break
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token.strip('"')
    return found


def calls(name: str) -> Iterator[tuple[str, list[str]]]:
    source = re.sub(
        r"/\*.*?\*/|^#(?:\\\n|[^\n])*", "", (FOLDER / name).read_text(), flags=re.S | re.M
    )
    source = re.sub(r"^(static KIND.*?)^\{.*?^\}", r"\1", source, flags=re.S | re.M)
    for match in re.finditer(MACRO, source):
        yield match[1], arguments(source[match.end() :])


KINDS = {given[0]: (given[2], given[3]) for macro, given in calls("values.h") if macro == "KIND"}
USUAL = {
    given[0]: Value(given[0], *KINDS[given[1]], given[2], optional=False, usual=True)
    for macro, given in calls("values.h")
    if macro == "USUAL"
}


def read() -> list[Record]:
    kinds = dict(KINDS)
    records: dict[str, Record] = {}
    for module in MODULES:
        for macro, given in calls(f"{module}.c"):
            if macro == "KIND":
                kinds[given[0]] = given[2], given[3]
            elif macro in ("GROUP", "RECORD", "KEYWORDS"):
                meaning = given[1 if macro == "KEYWORDS" else 2]
                record = records[given[0]] = Record(macro, given[0], meaning, module)
            elif macro == "MAIN":
                record.main = tuple(given)
            elif macro.startswith("INCLUDE"):
                record.includes.append(records[given[0]])
            elif macro == "MAYBE_INCLUDE":
                record.may_include.append(records[given[0]])
            elif given[-1] == "AS_USUAL":
                usual = USUAL[given[0]]
                if (usual.type, usual.unit) != kinds[given[1]]:
                    raise ValueError(f"{record.name}.{usual.key} is not of the usual kind")
                record.values.append(replace(usual, optional="MAYBE" in macro))
            else:
                kind, unit = kinds.get(given[1], (given[1], ""))
                kind = f"list[{kind}]" if macro.endswith("LIST") else kind
                record.values.append(Value(given[0], kind, unit, given[-1], "MAYBE" in macro))
    return list(records.values())
