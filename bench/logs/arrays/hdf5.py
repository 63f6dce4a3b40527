"""HDF5 files, which MATLAB's version 7.3 are too. Only data inside the file itself is read."""

import math
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.core.tables.packing import check_unpacked


class _Dataset:
    """A dataset, or one field of a compound one."""

    def __init__(self, dataset: Any, file_size: int, field: str | None = None) -> None:
        self._dataset, self._file_size, self._field = dataset, file_size, field
        dtype = dataset.dtype[field] if field else dataset.dtype
        self.shape, self.dtype = (*dataset.shape, *dtype.shape), dtype.base
        self.size = math.prod(self.shape)

    def __getitem__(self, index: Any) -> Any:
        dataset = self._dataset
        if dataset.external or dataset.is_virtual:
            raise InputError(
                f"the dataset {dataset.name!r} keeps its values in other files, which are not read"
            )
        # HDF5 unpacks a whole chunk to read any of it.
        check_unpacked(
            self._file_size, max(math.prod(dataset.chunks or ()), dataset.size) * dataset.dtype.itemsize
        )
        return (dataset.fields(self._field) if self._field else dataset)[index]


def datasets(path: Path) -> dict[str, Any]:
    """The datasets of a file, by their paths. Links to other files are not followed."""
    import h5py

    found, size = {}, path.stat().st_size

    def visit(name: str, item: Any) -> None:
        # MATLAB keeps the insides of cells and objects under names that begin with #.
        if isinstance(item, h5py.Dataset) and item.shape and not name.startswith("#"):
            for field in item.dtype.names or [None]:
                found[f"{name}.{field}" if field else name] = _Dataset(item, size, field)

    h5py.File(path, "r", locking=False).visititems(visit)  # The file closes with its last dataset.
    return found
