"""A call, a config and a GPU -> a cell."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._plan import plan
from ._call import Call, Job, triton_version
from ._compiler import Outcome, Refusal, last_words
from ._report import Cell
from ._stand_in import Target

Compiler = Callable[[Sequence[Job | Refusal]], list[Outcome]]

# From Triton 3.8 on, a launch switches these chips to their mode with more shared memory.
OVERSIZED_SMEM = {107: 334_848}


class Question(NamedTuple):
    call: Call
    config: Any
    target: Target

    def job(self) -> Job | Refusal:
        try:
            return self.call.job(self.config, self.target)
        except Exception as error:  # the user's hooks and heuristics run here
            lacks_clusters = self.config.num_ctas > 1 and "num_ctas" in str(error)
            return Refusal(last_words(error), lacks_clusters)


def cell_of(question: Question, outcome: Outcome) -> Cell:
    call, config, target = question
    if isinstance(outcome, Refusal):
        launchable = False if outcome.certain else None
        return Cell(call.name, config, target.id, launchable, outcome.reason)
    smem = outcome.smem
    if (most := OVERSIZED_SMEM.get(target.capability)) and triton_version() >= (3, 8):
        if smem > most:
            too_much = f"The block asks for {smem} B of shared memory; the most is {most} B."
            return Cell(call.name, config, target.id, False, too_much, *outcome[:3])
        smem = min(smem, target.gpu.info.smem_per_block_optin)
    planned = plan(
        target.gpu,
        threads=outcome.threads,
        regs=outcome.regs,
        smem=smem,
        tmem_columns=outcome.tmem_columns,
        cluster=config.num_ctas if config.num_ctas > 1 else None,
    )
    reason = None if planned.launchable else planned.findings[0].message
    return Cell(call.name, config, target.id, planned.launchable, reason, *outcome[:3])


def answer(questions: Sequence[Question], compiler: Compiler) -> list[Cell]:
    return list(map(cell_of, questions, compiler([question.job() for question in questions])))
