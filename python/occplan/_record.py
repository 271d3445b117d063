import json
from typing import Any


class Record(dict[str, Any]):
    """One object of the command's JSON. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no {name!r}; there are {', '.join(self)}") from None


def parse(text: str) -> Any:
    return json.loads(text, object_hook=Record)
