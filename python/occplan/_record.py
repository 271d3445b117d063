import json
from collections.abc import Mapping
from typing import Any


class Record(dict[str, Any]):
    """One object of the command's JSON. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no {name!r}; there are {', '.join(self)}") from None


def keywords_of(name: str, given: object) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{name}: expected a dict of keywords, not {given!r:.60}")
    return dict(given)


def parse(text: str) -> Any:
    return json.loads(text, object_hook=Record)
