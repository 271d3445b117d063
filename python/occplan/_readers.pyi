from collections.abc import Mapping

def inspect(
    path: bytes, gpu: object, choice: tuple[object, ...], launch: Mapping[str, object], /
) -> str: ...
def check(
    texts: list[tuple[str, bytes]], gpus: list[object], settings: Mapping[str, object], /
) -> str: ...
