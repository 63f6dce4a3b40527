"""NumPy's .npz and .npy files. Pickled objects, which could run code, are never loaded."""

import math
import zipfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from bench.core.errors import InputError
from bench.logs.arrays.table import check_whole, with_fields


class _Member:
    """An array of an archive, which is unpacked when it is first read: images beside a log never are."""

    def __init__(self, stream: IO[bytes], load: Callable[[int], np.ndarray]) -> None:
        first = npy.read_magic(stream) == (1, 0)
        self.shape, _, self.dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
        self.size = math.prod(self.shape)
        self._values = cache(partial(load, self.size * self.dtype.itemsize))

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._values()[index]


def members(path: Path) -> dict[str, Any]:
    """The arrays of a file, by name."""
    with path.open("rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            return with_fields("" if array.dtype.names else "array", array)
    unpacked = 0

    def load(member: str, size: int) -> np.ndarray:
        nonlocal unpacked
        unpacked += size
        check_whole(path.stat().st_size, unpacked)
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            return npy.read_array(stream, allow_pickle=False)

    found: dict[str, Any] = {}
    with zipfile.ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as stream:
                array = _Member(stream, partial(load, member))
            if array.dtype.hasobject:
                array._values = partial(_refuse_objects, member)  # type: ignore[assignment]
            found |= with_fields(member.removesuffix(".npy"), array)
    return found


def _refuse_objects(member: str) -> np.ndarray:
    raise InputError(f"{member} holds pickled Python objects, which could run code; save plain arrays")
