"""Tables for results that the command has no report of. The command's renderer writes them."""

from collections.abc import Mapping, Sequence

from . import _core

LONGEST_CELL = 400

#: A paragraph and no cells, or the alignment of a table's columns and its cells row by row.
Part = tuple[str, list[str]]


def _text(value: object) -> str:
    if value is None or value == []:
        return "-"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return ", ".join(map(_text, value[:LONGEST_CELL]))
    if isinstance(value, dict):
        members = value._row() if hasattr(value, "_row") else value
        return ", ".join(f"{k}={_text(each)}" for k, each in members.items() if each is not None)
    return str(value).encode(errors="replace").decode()


def _cell(value: object) -> str:
    text = _text(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}..."


def paragraph(text: str) -> Part:
    return _text(text), []


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Part:
    alignment = "".join(
        "r" if all(isinstance(row[at], int | float | None) for row in rows) else "l"
        for at in range(len(header))
    )
    return alignment, [_cell(value) for row in (header, *rows) for value in row]


def _is_list_of_results(value: object) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "_row")


def _rows_table(rows: Sequence[Mapping[str, object]]) -> Part:
    return table(list(rows[0]), [[row.get(name) for name in rows[0]] for row in rows])


def of_rows(rows: Sequence[Mapping[str, object]]) -> str:
    return _core.html("", [_rows_table(rows)])


def of_fields(title: str, record: Mapping[str, object]) -> str:
    """The fields that have a value, and then a table for each list of results."""
    lists = {k: v for k, v in record.items() if isinstance(v, list) and _is_list_of_results(v)}
    plain = [(k, v) for k, v in record.items() if k not in lists and v not in (None, [], {})]
    parts = [table(["Field", "Value"], plain)]
    for name, results in lists.items():
        parts += [paragraph(name), _rows_table([result._row() for result in results])]
    return _core.html(title, parts)
