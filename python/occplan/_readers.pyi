from ._core import _Answer, _Keywords

def inspect(
    path: bytes, gpu: object, choice: tuple[object, ...], launch: _Keywords, /
) -> _Answer: ...
def check(
    texts: list[tuple[str, bytes]], gpus: list[object], catalog: object, settings: _Keywords, /
) -> _Answer: ...
def explain(
    flags: list[tuple[str, bytes]],
    timings: list[tuple[int, float]] | None,
    gpu: object,
    choice: tuple[object, ...],
    launch: _Keywords,
    kernel: str | None,
    spill_bytes: int,
    /,
) -> _Answer: ...
def cubin(code: bytes, /) -> str: ...
