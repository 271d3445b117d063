from ._core import _Answer, _Keywords, _Origin, _Words

def inspect(
    words: _Words, gpus: list[object], catalog: object, launch: _Keywords, /
) -> _Answer: ...
def check(
    words: _Words, gpus: list[object], catalog: object, settings: _Keywords, /
) -> _Answer: ...
def compare(
    words: _Words, gpus: list[object], catalog: object, launch: _Keywords, /
) -> _Answer: ...
def tune(words: _Words, gpus: list[object], catalog: object, launch: _Keywords, /) -> _Answer: ...
def explain(
    words: _Words,
    gpus: list[object],
    catalog: object,
    launch: _Keywords,
    timings: list[tuple[int, float]] | None,
    origin: _Origin | None,
    /,
) -> _Answer: ...
def cubin(code: bytes, /) -> tuple[str, str, int, int]: ...  # arch, launch, stack and spills
