import sys
import time


class Progress:
    """One changing line on a terminal, and an occasional one in a log."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._start = self._last = time.monotonic()

    def show(self, text: str) -> None:
        if time.monotonic() - self._last >= (0.5 if self._is_terminal else 10):
            self._last = time.monotonic()
            end = "\r" if self._is_terminal else "\n"
            print(f"occplan: {text}", end=end, file=sys.stderr, flush=True)

    def end(self) -> None:
        if self._is_terminal and self._last != self._start:
            print(end="\033[K", file=sys.stderr, flush=True)
