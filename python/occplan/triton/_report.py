"""The answer of a check, and its table."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import _core, _notebook


@dataclass(frozen=True)
class Cell:
    """One config on one GPU. The figures are the compiler's, and None where it gave none."""

    kernel: str
    config: Any  # a triton.Config
    gpu_id: str
    launchable: bool | None  # None: unknown
    reason: str | None  # why it is not launchable
    smem: int | None = None
    tmem_columns: int | None = None
    threads: int | None = None
    pruned: bool = False  # the kernel's own `early_config_prune` drops it


@dataclass(frozen=True)
class Failure:
    """A GPU on which no config of a call is known to launch."""

    kernel: str
    gpu_id: str
    message: str
    nearest: Cell | None


def settings_of(config: Any) -> dict[str, Any]:
    settings = dict(config.all_kwargs())
    if settings.get("num_ctas") == 1:
        del settings["num_ctas"]
    return settings


def spelled(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _entry(cell: Cell) -> str:
    if cell.smem is None:
        return "unknown" if cell.launchable is None else "not built"
    figures = f"{cell.smem}+{cell.tmem_columns}t" if cell.tmem_columns else str(cell.smem)
    return figures if cell.launchable else f"no: {figures}"


@dataclass
class Section:
    """One call of one kernel. A row is a config, and has a cell for each GPU."""

    rows: list[list[Cell]]
    failures: list[Failure] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def summary(self) -> Iterator[str]:
        counts = (
            f"{sum(bool(cell.launchable) for cell in column)} on {column[0].gpu_id}"
            for column in zip(*self.rows, strict=True)
        )
        plural = "" if len(self.rows) == 1 else "s"
        yield f"{self.rows[0][0].kernel}, {len(self.rows)} config{plural}: fit {', '.join(counts)}"
        yield from (f"  - {failure.message}" for failure in self.failures)
        yield from (f"  - {remark}" for remark in self.remarks)

    def grid(self) -> tuple[list[list[str]], list[str]]:
        """The table's cells, with the header first, and the notes below it."""
        settings = [settings_of(row[0].config) for row in self.rows]
        names = list(dict.fromkeys(itertools.chain(*settings)))
        shared = {
            name: value
            for name, value in settings[0].items()
            if len(settings) > 1 and all(other.get(name) == value for other in settings)
        }
        names = [name for name in names if name not in shared]
        lines = [[*names, *(cell.gpu_id for cell in self.rows[0])]]
        for setting, row in zip(settings, self.rows, strict=True):
            lines.append([*(str(setting.get(name, "-")) for name in names), *map(_entry, row)])
        notes = [f"All have {spelled(shared)}."] if shared else []
        missing = (cell for row in self.rows for cell in row if cell.smem is None)
        return lines, [*notes, *dict.fromkeys(f"{_entry(cell)}: {cell.reason}" for cell in missing)]

    def table(self) -> Iterator[str]:
        lines, notes = self.grid()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        yield from ("  " + "  ".join(map(str.rjust, line, widths)) for line in lines)
        yield from (f"  {note}" for note in notes)


class Report:
    """Print it for the table. `assert report` makes it a test."""

    def __init__(self, sections: Sequence[Section] = ()) -> None:
        self._sections = list(sections)

    @property
    def cells(self) -> list[Cell]:
        """Config by config, and within each GPU by GPU."""
        return [cell for section in self._sections for row in section.rows for cell in row]

    @property
    def failures(self) -> list[Failure]:
        return [failure for section in self._sections for failure in section.failures]

    @property
    def passed(self) -> bool:
        """Every call has a config that launches on each GPU. Nothing checked is no pass."""
        return bool(self._sections) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def _verdict(self) -> str:
        if not self._sections:
            return "Nothing was checked: no Triton kernel was called."
        failed = dict.fromkeys(f"{each.kernel} on {each.gpu_id}" for each in self.failures)
        return (
            f"Failed: {', '.join(failed)}" if failed else "Passed: each GPU has a config that fits."
        )

    def __repr__(self) -> str:
        return "\n".join([self._verdict(), *(line for s in self._sections for line in s.summary())])

    def _legend(self) -> list[str]:
        tensor = any(cell.tmem_columns for cell in self.cells)
        more = ", and +256t is 256 columns of tensor memory" if tensor else ""
        legend = f"The figures are bytes of shared memory, from Triton's compiler{more}."
        return [legend] if self._sections else []

    def __str__(self) -> str:
        parts = ["\n".join([*section.summary(), *section.table()]) for section in self._sections]
        return "\n\n".join([self._verdict(), *parts, *self._legend()])

    def _repr_html_(self) -> str:
        parts: list[_notebook.Part] = []
        for section in self._sections:
            (header, *rows), notes = section.grid()
            parts += map(_notebook.paragraph, section.summary())
            parts += [_notebook.table(header, rows), *map(_notebook.paragraph, notes)]
        return _core.html(self._verdict(), [*parts, *map(_notebook.paragraph, self._legend())])
