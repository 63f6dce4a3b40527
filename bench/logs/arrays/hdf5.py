"""HDF5 files, which MATLAB's version 7.3 are too. Only data inside the file itself is read."""

import math
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.core.tables.packing import check_unpacked


class _Dataset:
    """A dataset, or one field of a compound one. The file is open only while it is read.

    HDF5 shares a file that is open in the process, and would give stale contents after it was rewritten.
    """

    def __init__(self, path: Path, dataset: Any, field: str | None) -> None:
        self._path, self._name, self._field = path, dataset.name, field
        dtype = dataset.dtype[field] if field else dataset.dtype
        self.shape, self.dtype = (*dataset.shape, *dtype.shape), dtype.base
        self.size = math.prod(self.shape)

    def __getitem__(self, index: Any) -> Any:
        with _open(self._path) as file:
            return self._read(file[self._name], index)

    def _read(self, dataset: Any, index: Any) -> Any:
        if dataset.external or dataset.is_virtual:
            raise InputError(
                f"the dataset {dataset.name!r} keeps its values in other files, which are not read"
            )
        # HDF5 unpacks a whole chunk to read any of it.
        values = max(math.prod(dataset.chunks or ()), dataset.size)
        check_unpacked(self._path.stat().st_size, values * dataset.dtype.itemsize)
        return (dataset.fields(self._field) if self._field else dataset)[index]


def datasets(path: Path) -> dict[str, Any]:
    """The datasets of a file, by their paths. Links to other files are not followed."""
    import h5py

    found = {}

    def visit(name: str, item: Any) -> None:
        # MATLAB keeps the insides of cells and objects under names that begin with #.
        if isinstance(item, h5py.Dataset) and item.shape and not name.startswith("#"):
            for field in item.dtype.names or [None]:
                found[f"{name}.{field}" if field else name] = _Dataset(path.absolute(), item, field)

    with _open(path) as file:
        file.visititems(visit)
    return found


def _open(path: Path) -> Any:
    import h5py

    return h5py.File(path, "r", locking=False)
