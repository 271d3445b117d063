"""How many blocks of a CUDA kernel run at once, why not more, and what to change.

>>> import occplan
>>> occplan.plan(gpu="titan-rtx", threads=256, smem=61440).concurrent_blocks
72

The command's flags for the GPU and the launch are keywords, and its JSON keys are attributes.
`occplan.results` has the types of the answers. Bad input raises ValueError.
"""

from . import results
from ._batch import Batch, batch
from ._check import check
from ._compare import compare
from ._core import NoGpuError
from ._core import version as __version__
from ._explain import explain
from ._gpu import Gpu, gpus
from ._launch import Launch
from ._matmul import matmul, rank
from ._matmul_names import MatmulConfig
from ._observe import inspect, probe
from ._plan import RESOURCES, Plan, corun, plan
from ._record import Record
from ._search import Found, search
from ._tune import tune

__all__ = [
    "RESOURCES",
    "Batch",
    "Found",
    "Gpu",
    "Launch",
    "MatmulConfig",
    "NoGpuError",
    "Plan",
    "Record",
    "__version__",
    "batch",
    "check",
    "compare",
    "corun",
    "explain",
    "gpus",
    "inspect",
    "matmul",
    "plan",
    "probe",
    "rank",
    "results",
    "search",
    "tune",
]
