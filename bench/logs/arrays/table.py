"""Named arrays of one length, as a table."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bench.core.display import listed
from bench.core.errors import BenchError, InputError
from bench.core.silence import silenced
from bench.core.tables import BaseTable, Cells, name_key
from bench.core.tables.packing import check_unpacked
from bench.core.tables.parsing import as_cells
from bench.core.tables.table import MAX_COLUMNS, Column

MAX_WIDTH = 1024
"""Columns of an array. A wider one is an image or a point cloud, and is left alone."""
MAX_WHOLE = 2**30
"""Bytes of a file that must be unpacked whole, as NumPy's and MATLAB's older ones must."""

_BLOCK_ROWS = 2**16
_JOINT_LISTS = ("joints", "joint_names", "names", "name")


@contextmanager
def library_errors(format: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an `InputError`."""
    # Polars prints its panics as well. Silence is for the whole process, and would swallow a thread's output.
    quiet = silenced if format == "Parquet" and threading.active_count() == 1 else nullcontext
    try:
        with quiet():
            yield
    except BenchError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"not a readable {format} file; it may be cut short or damaged ({cause})") from None


def check_whole(packed: int, unpacked: int) -> None:
    """Refuse a file that is too large to unpack whole."""
    check_unpacked(packed, unpacked)
    if unpacked > MAX_WHOLE:
        raise InputError(
            f"it unpacks to more than the limit of {MAX_WHOLE >> 20} MB; save it as HDF5 or Parquet"
        )


class Arrays(ABC):
    """The arrays of one file.

    Attributes:
        rows: The length of the arrays that make the table.
        widths: The columns of each of them; 0 for one of a single dimension.
        labels: Names for the columns of an array, where the file has them. ``joints`` names those of any.
        others: The arrays that are not in the table, each with the reason.
        size: Bytes in the file, or None for data in memory.
    """

    def __init__(self, format: str, rows: int, size: int | None) -> None:
        self.format, self.rows, self.size = format, rows, size
        self.widths: dict[str, int] = {}
        self.labels: dict[str, Sequence[str]] = {}
        self.others: dict[str, str] = {}

    @abstractmethod
    def columns(self, names: Sequence[str], rows: range) -> dict[str, list[pl.Series]]:
        """Some rows of each column of these arrays."""

    def blocks(self, path: Path) -> Iterator["ArrayTable"]:
        """The table, a block of rows at a time."""
        if not self.rows or not self.widths:
            causes = "".join(f"; {name!r} {why}" for name, why in list(self.others.items())[:3])
            raise InputError(f"it holds no arrays of numbers{causes}", path)
        if sum(self.widths.values()) + len(self.widths) > MAX_COLUMNS:
            raise InputError(f"its arrays have more than {MAX_COLUMNS:,} columns", path)
        for start in range(0, self.rows, _BLOCK_ROWS):
            yield ArrayTable(path, self, range(start, min(start + _BLOCK_ROWS, self.rows)))

    def check_size(self, names: Collection[str]) -> None:
        """Refuse to read these arrays if they unpack past the limit."""
        if self.size is not None:
            check_unpacked(self.size, 8 * self.rows * sum(max(self.widths[name], 1) for name in names))


class NdArrays(Arrays):
    """Anything that has a ``shape`` and a ``dtype`` and can be sliced, with time along either axis."""

    def __init__(
        self, format: str, arrays: Mapping[str, Any], wanted: Sequence[str] = (), size: int | None = None
    ) -> None:
        shapes = {name: [length for length in array.shape if length != 1] for name, array in arrays.items()}
        shapes = {name: shape for name, shape in shapes.items() if 0 < len(shape) <= 2}
        keys = [array_key(name) for name in wanted]
        named = [max(shapes[name]) for key in keys for name in shapes if array_key(name) == key]
        lengths = [max(shape) for shape in shapes.values() if min(shape) <= MAX_WIDTH or len(shape) == 1]
        super().__init__(
            format, named[0] if named else max(lengths, key=lambda n: n * lengths.count(n), default=0), size
        )
        self._arrays = arrays
        for name, array in arrays.items():
            shape = shapes.get(name, [])
            text = array.dtype.kind in "SUO"
            if text and name_key(re.split("[./]", name)[-1]) in _JOINT_LISTS and array.size <= MAX_WIDTH:
                self.labels["joints"] = _series(np.asarray(array[()]).ravel()).str.strip_chars().to_list()
            elif array.dtype.kind not in "biufmMSUO" or (text and not shape):
                self.others[name] = "holds no real numbers"
            elif self.rows in shape and (width := array.size // max(self.rows, 1)) <= MAX_WIDTH:
                self.widths[name] = width if len(shape) == 2 else 0
            else:
                self.others[name] = (
                    f"has the shape {tuple(array.shape)}, while the log has {self.rows:,} rows"
                )

    def columns(self, names: Sequence[str], rows: range) -> dict[str, list[pl.Series]]:
        found = {}
        for name in names:
            array = self._arrays[name]
            axis = list(array.shape).index(self.rows)
            block = np.asarray(array[(slice(None),) * axis + (slice(rows.start, rows.stop),)])
            found[name] = [_series(column) for column in np.moveaxis(block, axis, 0).reshape(len(rows), -1).T]
        return found


def _series(values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[ns]"))
    if values.dtype.kind not in "SUO":
        with np.errstate(all="ignore"):
            return pl.Series(values.astype(float))
    cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.tolist())
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def array_key(name: str) -> str:
    """What the spellings of an array's path share: ``/obs/q``, ``obs/q`` and ``obs.q``."""
    return name_key(name.lstrip("/").replace("/", "."))


@dataclass(frozen=True, eq=False)
class ArrayTable(BaseTable):
    """Some rows of `Arrays`."""

    path: Path
    arrays: Arrays
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def header(self) -> tuple[str, ...]:
        return tuple(f"{name}[{index}]" if self.arrays.widths[name] else name for name, index in self._places)

    @property
    def column_count(self) -> int:
        return len(self._places)

    @property
    def done(self) -> float:
        return self.rows.stop / self.arrays.rows

    def names(self, columns: Sequence[int] | None = None) -> list[str]:
        chosen = range(self.column_count) if columns is None else columns
        by_array: dict[str, list[str]] = {}
        for column in chosen:
            by_array.setdefault(self._places[column][0], []).append(self.header[column])
        whole = {name for name, parts in by_array.items() if len(parts) >= self.arrays.widths[name]}
        return [part for name, parts in by_array.items() for part in ([name] if name in whole else parts)]

    def labels(self, array: str) -> Sequence[str]:
        return self.arrays.labels.get(array, ())

    def left_out(self) -> list[str]:
        return list(self.arrays.others)

    def find(self, name: str) -> int | None:
        return self.header.index(name) if name in self.header else self._by_path.get(array_key(name))

    def column(self, column: Column) -> int:
        if isinstance(column, str) and self.find(column) is None:
            for name, why in self.arrays.others.items():
                if array_key(name) == array_key(column.partition("[")[0]):
                    raise InputError(f"the array {name!r} {why}", self.path)
            if self.find(f"{column}[0]") is not None:
                raise InputError(f"{column!r} has several columns; name one, as in {column}[0]", self.path)
            names = listed([*self.names(), *self.arrays.others])
            raise InputError(f"no column or array named {column!r}; there are {names}", self.path)
        return super().column(column)

    def read(self, columns: Sequence[Column], dates: Collection[int] = ()) -> Cells:
        positions = [self.column(column) for column in columns]
        widths = np.full(len(self), self.column_count)
        with library_errors(self.arrays.format):
            return as_cells(self._series(positions), widths, [at in dates for at in positions])

    def text(self, column: Column) -> list[str]:
        with library_errors(self.arrays.format):
            (series,) = self._series([self.column(column)])
            return series.cast(pl.String).str.strip_chars().fill_null("").to_list()

    def holds_dates(self, column: int) -> bool:
        with library_errors(self.arrays.format):
            return self.head(1)._series([column])[0].dtype.is_temporal() or super().holds_dates(column)

    def head(self, count: int) -> "ArrayTable":
        return replace(self, rows=self.rows[:count])

    def row_name(self, row: int) -> str:
        return f"row {self.rows[row]}"

    def _series(self, positions: Sequence[int]) -> list[pl.Series]:
        places = [self._places[position] for position in positions]
        names = list(dict.fromkeys(name for name, _ in places))
        self.arrays.check_size(names)
        found = self.arrays.columns(names, self.rows)
        return [found[name][index] for name, index in places]

    @cached_property
    def _places(self) -> list[tuple[str, int]]:
        return [(name, index) for name, width in self.arrays.widths.items() for index in range(max(width, 1))]

    @cached_property
    def _by_path(self) -> dict[str, int]:
        return {array_key(name): column for column, name in reversed(list(enumerate(self.header)))}


def with_fields(name: str, array: Any) -> dict[str, Any]:
    """An array by its name, or each field of a structured one."""
    if not array.dtype.names:
        return {name: array}
    return {f"{name}.{field}".lstrip("."): array[field] for field in array.dtype.names}
