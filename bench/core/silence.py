"""Keeps the chatter of compiled libraries out of the user's output."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def silenced() -> Iterator[None]:
    """Discard what compiled code prints, which Python's own redirection cannot reach."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for descriptor in saved:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)  # or C's buffer would empty into the user's output at exit
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
