"""MATLAB's .mat files. SciPy reads those before version 7.3, in a process of its own.

SciPy's reader trusts the sizes and types in a file: a damaged one can crash it, or make it fill the memory.
"""

import os
import resource
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

_HEADER_BYTES = 128
_HDF5_AT = 512
"""Version 7.3 is an HDF5 file behind a header of this many bytes."""
_COMPRESSED = 15
_LIBRARY_BYTES = 2**29
"""Memory for Python and SciPy themselves."""


def variables(path: Path) -> dict[str, Any]:
    """The arrays of a file by name, with the fields of a struct as ``name.field``."""
    from bench.core.errors import InputError  # The other process runs this file without the package.
    from bench.logs.arrays import hdf5
    from bench.logs.arrays.table import check_whole

    with path.open("rb") as file:
        if file.read(_HDF5_AT + 4)[_HDF5_AT:] == b"\x89HDF":
            return hdf5.datasets(path)
    unpacked = _declared_bytes(path)
    check_whole(path.stat().st_size, unpacked)
    with TemporaryDirectory(prefix="bench-mat-") as scratch:
        plain = Path(scratch, "arrays.npz")
        memory = _LIBRARY_BYTES + 16 * unpacked  # MATLAB stores whole numbers in as little as one byte.
        command = [sys.executable, "-P", __file__, str(path), str(plain), str(memory)]
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # The buffers of threads count as memory.
        done = subprocess.run(
            command, env=one_thread, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            raise ValueError(done.stderr.strip().rpartition("\n")[2] or "it crashes SciPy's reader")
        with np.load(plain, allow_pickle=False) as arrays:
            found = dict(arrays)
    if not found:
        raise InputError("it holds no plain arrays; in MATLAB, turn a table or timeseries into arrays")
    return found


def _declared_bytes(path: Path) -> int:
    """What the variables say that they unpack to, by the tag that begins each in a level 5 file."""
    total = 0
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER_BYTES)[-2:])
        if order is None:
            return path.stat().st_size  # Level 4 has no compression.
        while tag := file.read(8):
            kind, length = struct.unpack(f"{order}II", tag)
            end = file.tell() + length
            if kind == _COMPRESSED:
                _, length = struct.unpack(f"{order}II", zlib.decompressobj().decompress(file.read(1024), 8))
            total += length
            file.seek(end)
    return total


def _plain_arrays(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {field: [item[field] for item in value] for field in value[0]}  # a struct for each sample
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _plain_arrays(f"{name}.{field}".lstrip("."), item)
    elif not name.startswith("__"):
        try:
            array = np.array(value.tolist() if getattr(value, "dtype", None) == np.dtype(object) else value)
        except ValueError:  # cells of several shapes
            return
        if not array.dtype.hasobject:
            yield name, array


def _convert(source: str, target: str, memory: int) -> None:
    from scipy.io import loadmat

    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + memory if hard < 0 else min(used + memory, hard), hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    arrays: dict[str, Any] = dict(_plain_arrays("", loadmat(source, appendmat=False, simplify_cells=True)))
    np.savez(target, **arrays)


if __name__ == "__main__":
    _convert(sys.argv[1], sys.argv[2], int(sys.argv[3]))
