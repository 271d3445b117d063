"""What Python 3.10 lacks, without depending on typing_extensions."""

import sys
from typing import TYPE_CHECKING, Generic, TypeVar

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack
else:

    class Unpack(Generic[TypeVar("Keywords")]):
        pass


__all__ = ["Unpack"]
