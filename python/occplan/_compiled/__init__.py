"""The figures of a compiled Triton, CuPy, Numba or cuda.core kernel."""

from .facts import Origin
from .resolving import resolve

__all__ = ["Origin", "resolve"]
