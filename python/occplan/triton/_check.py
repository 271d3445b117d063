"""Every config of a call, on every GPU."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from .._gpu import Gpus, list_gpus
from ._call import CONFIG_OPTIONS, Call, as_config
from ._cells import Compiler, Question, answer
from ._compiler import last_words
from ._live import launch_gpu
from ._nearest import is_tile_side, nearest, size_of
from ._report import Cell, Failure, Report, Section, settings_of, spelled
from ._stand_in import Target, target_of
from ._workers import measure

Task = tuple[Call, list[Any]]


def targets_of(gpus: Gpus) -> list[Target]:
    return [target_of(gpu) for gpu in list_gpus(gpus) or [launch_gpu()]]


def own_configs(call: Call) -> list[Any]:
    """The autotuner's, or else the one that the call spells out."""
    if call.tuner:
        return list(call.tuner.configs)
    constants = {param.name for param in call.function.params if param.is_constexpr}
    settings = {
        name: value
        for name, value in call.values.items()
        if name in CONFIG_OPTIONS or (name in constants and is_tile_side(name, value))
    }
    return [as_config(settings)]


def failure_of(call: Call, target: Target, cells: Sequence[Cell], compiler: Compiler) -> Failure:
    """`cells` are those of one GPU, and none that the kernel would try is launchable."""
    kept = [cell for cell in cells if not cell.pruned] or cells
    closest = min(kept, key=lambda cell: (cell.smem is None, size_of(cell)))
    unknown = next((cell for cell in kept if cell.launchable is None), None)
    found = next((cell for cell in cells if cell.launchable), None)
    if unknown:
        message = f"It is unknown whether a config fits on {target.id}. {unknown.reason}"
    elif found:
        message = f"Only configs that its own pruning drops fit on {target.id}."
    elif closest.smem is None:
        message = f"Triton builds no config for {target.id}. {closest.reason}"
    else:
        message = f"No config fits on {target.id}. {closest.reason}"
        found = nearest(Question(call, closest.config, target), closest, compiler)
        if found:
            message += f"\n    The nearest that fits is {spelled(settings_of(found.config))}"
            message += f" ({found.smem} B)."
            if found.config.kwargs != closest.config.kwargs:
                message += " Check that the kernel and its grid allow that size."
        else:
            message += " Fewer stages and smaller tiles were tried, and do not fit either."
    return Failure(call.name, target.id, message, found)


def _judge(task: Task, targets: Sequence[Target], cells: list[Cell], compiler: Compiler) -> Section:
    call, configs = task
    section = Section([cells[at : at + len(targets)] for at in range(0, len(cells), len(targets))])
    for place, target in enumerate(targets):
        try:
            kept = {str(config) for config in call.after_own_pruning(configs, target)}
        except Exception as error:  # it may ask for a real GPU
            remark = f"Its own pruning could not run, so every config counts. {last_words(error)}"
            section.remarks = [remark]
        else:
            for row in section.rows:
                pruned = str(row[place].config) not in kept
                row[place] = dataclasses.replace(row[place], pruned=pruned)
        column = [row[place] for row in section.rows]
        if not any(cell.launchable and not cell.pruned for cell in column):
            section.failures.append(failure_of(call, target, column, compiler))
    return section


def sections_of(
    tasks: Sequence[Task], targets: Sequence[Target], full_compile: bool, progress: bool
) -> list[Section]:
    compiler = partial(measure, full_compile=full_compile, progress=progress)
    questions = [Question(call, c, t) for call, configs in tasks for c in configs for t in targets]
    cells = iter(answer(questions, compiler))
    return [
        _judge(task, targets, [next(cells) for _ in task[1] for _ in targets], compiler)
        for task in tasks
    ]


def check(
    kernel: Any,
    /,
    *args: Any,
    gpus: Gpus = (),
    configs: Iterable[Any] | None = None,
    full_compile: bool = False,
    progress: bool = True,
    **kwargs: Any,
) -> Report:
    """Asks Triton's compiler what each config needs on each GPU. None has to be present.

    The arguments are those of a launch, and a tensor may be a `triton.MockTensor`. Nothing is run.
    """
    from triton import MockTensor

    call = Call(kernel, [MockTensor.wrap_dtype(arg) for arg in args], kwargs)
    listed = own_configs(call) if configs is None else [as_config(config) for config in configs]
    if not listed:
        raise ValueError("configs: the list is empty")
    call.require_all_arguments(listed)
    return Report(sections_of([(call, listed)], targets_of(gpus), full_compile, progress))
