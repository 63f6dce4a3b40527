"""Compilation of the few numeric kernels that need it."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(allocates: bool = True, **options: Any) -> Callable[[F], F]:
    """A decorator that compiles with ``numba.njit(**options)`` and keeps the result on disk.

    Numba caches beside the source, or else in the user's cache folder. Where neither can be written,
    the kernel is compiled in each process.

    Args:
        allocates: Whether it makes or returns an array or a list. If not, numba counts no references, which
            it otherwise does at each slice and each call. The kernel then compiles and runs much faster.
    """
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, **options}
    if not allocates:
        options["_nrt"] = False

    def compile_(function: F) -> F:
        # Numba notices edits to a kernel's own file only. The name, which names its cache, covers the rest.
        function.__qualname__ += f"_{_digest(function.__module__)}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return compile_


def subroutine(function: F) -> F:
    """A decorator for a function that kernels call. Python runs it as it is.

    Unlike a kernel, it needs no wrapper for Python, and is not compiled again for each constant argument.
    """
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, forceinline=True)(function)


@cache
def _digest(module: str) -> str:
    """A digest of a module's source, and of the modules of its own distribution that it draws on."""
    prefix = module.partition(".")[0] + "."
    found = [module]
    for name in found:
        for value in vars(sys.modules[name]).values():
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if isinstance(home, str) and home.startswith(prefix) and home not in found and _is_plain(home):
                found.append(home)
    sources = (Path(inspect.getfile(sys.modules[name])).read_bytes() for name in sorted(found))
    return sha256(b"".join(sources)).hexdigest()[:8]


def _is_plain(module: str) -> bool:
    """A package's attributes depend on what else was imported, so packages are not followed."""
    return not hasattr(sys.modules[module], "__path__")
