"""Compilation of the few numeric kernels that need it."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """A decorator that compiles with ``numba.njit(**options)`` and keeps the result on disk.

    Numba caches beside the source, or else in the user's cache folder. Where neither can be written,
    the kernel is compiled in each process.
    """
    options = {"error_model": "numpy", "nogil": True, **options}

    def compile_(function: F) -> F:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return compile_
