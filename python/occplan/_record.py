"""Results: the command's JSON objects, as dicts whose keys are typed attributes too."""

import json
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

from . import _notebook

View = Callable[[], str]


class Field:
    """Reads one key. A key that this answer lacks reads as None."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name

    def __get__(self, result: Mapping[str, Any] | None, owner: type | None = None) -> Any:
        return self if result is None else result.get(self.key)

    def __set__(self, result: dict[str, Any], value: object) -> None:
        result[self.key] = value


def field(doc: str) -> Any:
    return Field(doc)


_short = reprlib.Repr()
_short.maxstring = _short.maxother = 240
_short.maxlist = 7


def _shortened(value: object) -> str:
    if isinstance(value, list) and value and (isinstance(value, Table) or len(repr(value)) > 120):
        return f"[{len(value)} x {type(value[0]).__name__}]"
    return _short.repr(value)


def brief(title: str, result: object, names: Iterable[str]) -> str:
    members = ", ".join(f"{name}={_shortened(getattr(result, name))}" for name in names)
    return f"{title}({members})"


class Record(dict[str, Any]):
    """One object of the command's JSON. Its keys are attributes too."""

    #: The fields that say most, for the repr and for a row of a table. Empty: all that it has.
    _main: ClassVar[tuple[str, ...]] = ()
    #: The field that makes it false, so that `assert result` cannot pass by mistake.
    _verdict: ClassVar[str] = "passed"
    _view: View | None = None

    if not TYPE_CHECKING:  # or else a misspelt field would pass

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                message = f"{type(self).__name__} has no {name!r}; there are {', '.join(self)}"
                raise AttributeError(message) from None

    def __bool__(self) -> bool:
        return bool(self.get(self._verdict, len(self))) and not self.get("gate_failures")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self})

    def __repr__(self) -> str:
        if type(self) is Record:
            return super().__repr__()
        return brief(type(self).__name__, self, self._main or self)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self),)

    def _row(self) -> dict[str, object]:
        row = {name: self.get(name) for name in self._main or self}
        if not hasattr(type(self), "best"):  # a kernel has its blocks there, or in its plan
            return row
        planned = self.get("plan") or self.get("best") or {}
        return row | {name: planned.get(name) for name in ("blocks_per_sm", "limiters")}

    def _repr_html_(self) -> str:
        if self._view:
            return self._view()
        return _notebook.of_fields(type(self).__name__, dict.fromkeys(self._main) | self)


class Keywords(Record):
    """A result that can be passed on with **, and so prints as a dict."""

    __repr__ = dict.__repr__


R = TypeVar("R", bound=Record)


class Table(list[R]):
    """A list of results, which a notebook shows as a table."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Table(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str | None:
        return _notebook.of_rows([record._row() for record in self]) if self else None


@cache
def nested_fields(kind: type[Record]) -> dict[str, tuple[type[Record], bool]]:
    """The type of each field that holds results, and whether it holds a list of them."""
    nested = {}
    for name, hint in get_type_hints(kind).items():
        if isinstance(hint, UnionType):
            hint = get_args(hint)[0]
        is_list = get_origin(hint) is list
        inner = get_args(hint)[0] if is_list else hint
        if not get_origin(inner) and isinstance(inner, type) and issubclass(inner, Record):
            nested[name] = inner, is_list
    return nested


def typed(kind: type[R], members: dict[str, Any]) -> R:
    record = kind(members)
    for name, (inner, is_list) in nested_fields(kind).items():
        if (value := record.get(name)) is not None:
            record[name] = Table(typed(inner, v) for v in value) if is_list else typed(inner, value)
    return record


def parse(kind: type[R], answer: tuple[str, View]) -> R:
    """From the JSON and the view that the library gives."""
    record = typed(kind, json.loads(answer[0]))
    record._view = answer[1]
    return record


def keywords_of(name: str, given: object) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{name}: expected a dict of keywords, not {given!r:.60}")
    return dict(given)
