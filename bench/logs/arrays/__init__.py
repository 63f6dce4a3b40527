"""Logs that are named arrays: Parquet, HDF5, MAT and NumPy files, and data in memory.

Each is read as a table, in which an array of shape (N, K) gives the columns ``name[0]`` to ``name[K-1]``.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bench.core.files import reading

if TYPE_CHECKING:
    from bench.logs.arrays.table import Arrays

_SIGNATURES = {b"PAR1": "Parquet", b"\x89HDF": "HDF5", b"MATLAB": "MAT", b"\x93NUMPY": "NumPy"}
SUFFIXES = {
    ".parquet": "Parquet",
    ".h5": "HDF5",
    ".hdf5": "HDF5",
    ".mat": "MAT",
    ".npz": "NumPy",
    ".npy": "NumPy",
}
LEROBOT_INFO = Path("meta", "info.json")


def array_format(path: Path) -> str | None:
    """The format of a file of arrays, by its first bytes or else by its name. A LeRobot folder is Parquet."""
    with reading(path):
        if path.is_dir():
            return "Parquet" if (path / LEROBOT_INFO).is_file() else None
        with path.open("rb") as file:
            start = file.read(8)
    found = (name for signature, name in _SIGNATURES.items() if start.startswith(signature))
    return next(found, SUFFIXES.get(path.suffix.lower()))


def open_arrays(path: Path, format: str, wanted: Sequence[str] = ()) -> "Arrays":
    """Open a file in the format that `array_format` found.

    Args:
        wanted: Names of arrays to be read. Among arrays of several lengths, they tell which are the log.
    """
    from bench.logs.arrays import hdf5, matlab, numpy_file, parquet
    from bench.logs.arrays.table import NdArrays, library_errors

    with library_errors(format):
        if format == "Parquet":
            return parquet.open_parquet(path)
        opened = {"HDF5": hdf5.datasets, "MAT": matlab.variables, "NumPy": numpy_file.members}[format](path)
        return NdArrays(format, opened, wanted, path.stat().st_size)
