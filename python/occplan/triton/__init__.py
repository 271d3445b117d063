"""Which configs of a Triton kernel fit on which GPUs, and which are worth timing.

@occplan.triton.autotune(configs, key=["M", "N", "K"])
print(occplan.triton.check(kernel, *arguments, gpus=["rtx-4090", "h100"]))
"""

from ._autotune import autotune, prune_configs_by
from ._check import check
from ._report import Cell, Failure, Report
from ._watch import watch

__all__ = ["Cell", "Failure", "Report", "autotune", "check", "prune_configs_by", "watch"]
