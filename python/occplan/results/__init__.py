"""The types of the results. Each is a dict of the command's JSON, with documented fields."""

from .kernels import BestLaunch, Cell, Change, Check, Inspection, Kernel, Lead, Refusal, Side
from .matmuls import MatmulPlan, RankedConfig, Ranking, SmemBreakdown, Tiling
from .observations import ApiCounts, Counts, Explanation, IdleShare, Probe
from .plans import (
    Corun,
    Finding,
    Gain,
    GpuInfo,
    Headroom,
    LaunchFigures,
    Limits,
    PlanRecord,
    Target,
)

__all__ = [
    "ApiCounts",
    "BestLaunch",
    "Cell",
    "Change",
    "Check",
    "Corun",
    "Counts",
    "Explanation",
    "Finding",
    "Gain",
    "GpuInfo",
    "Headroom",
    "IdleShare",
    "Inspection",
    "Kernel",
    "LaunchFigures",
    "Lead",
    "Limits",
    "MatmulPlan",
    "PlanRecord",
    "Probe",
    "RankedConfig",
    "Ranking",
    "Refusal",
    "Side",
    "SmemBreakdown",
    "Target",
    "Tiling",
]
