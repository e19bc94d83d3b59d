"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Arithmetic rounds alike on every processor."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def summing_kernel(function: Function) -> Function:
    """A kernel that may reorder its sums. For floats holding whole numbers, that is still exact."""
    compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function)
    return cast(Function, compiled)
