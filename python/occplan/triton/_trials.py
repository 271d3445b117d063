"""What the compiler has said so far about the configs of one call that is being tuned."""

from collections.abc import Sequence
from typing import Any

from ._call import Call
from ._cells import Question, cell_of
from ._compiler import Allocation, Dots
from ._report import Cell
from ._stand_in import Target
from ._workers import TOO_SLOW, Patience, measure


class Trials:
    """It compiles in threads, so that a running program is not forked."""

    def __init__(self, call: Call, target: Target) -> None:
        self.call, self.target = call, target
        self._cells: dict[int, Cell] = {}
        self._dots: Dots | None = None
        self._patience = Patience()

    def _ask(
        self, configs: Sequence[Any], full_compile: bool, patience: Patience | None = None
    ) -> None:
        questions = [Question(self.call, config, self.target) for config in configs]
        outcomes = measure(
            [q.job() for q in questions], full_compile, may_fork=False, patience=patience
        )
        for question, outcome in zip(questions, outcomes, strict=True):
            self._cells[id(question.config)] = cell_of(question, outcome)
            if isinstance(outcome, Allocation):
                self._dots = self._dots or outcome.dots

    def measure(self, configs: Sequence[Any]) -> None:
        self._ask([c for c in configs if id(c) not in self._cells], full_compile=False)

    def build(self, configs: Sequence[Any]) -> None:
        """In full: ptxas may still refuse, and Triton then finds the kernels in its cache."""
        self._ask(self.not_refused(configs), full_compile=True)

    def build_in_time(self, configs: Sequence[Any]) -> list[Any]:
        """Those that may launch, but for any that compile for far longer than the others."""
        self._ask(self.not_refused(configs), full_compile=True, patience=self._patience)
        return [c for c in self.not_refused(configs) if self.cell(c).reason != TOO_SLOW.reason]

    def cell(self, config: Any) -> Cell:
        return self._cells[id(config)]

    def not_refused(self, configs: Sequence[Any]) -> list[Any]:
        refused = {key for key, cell in self._cells.items() if cell.launchable is False}
        return [config for config in configs if id(config) not in refused]

    def dots(self, configs: Sequence[Any]) -> Dots | None:
        """Of the first config that compiles. None where the compiler cannot be asked."""
        for config in configs:
            self.measure([config])
            if self._dots or self.cell(config).launchable is None:
                break
        return self._dots

    def unbuilt(self) -> list[Cell]:
        """Refused for another reason than their size."""
        return [c for c in self._cells.values() if c.launchable is False and c.smem is None]

    def size(self, config: Any) -> tuple[bool, int]:
        """For sorting, the closest to fitting first."""
        smem = self._cells[id(config)].smem if id(config) in self._cells else None
        return smem is None, smem or 0
