"""Parquet files, LeRobot's data sets of them, and Polars' data frames."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from bench.core.errors import InputError
from bench.core.files import read_text
from bench.core.tables.packing import check_unpacked
from bench.logs.arrays import LEROBOT_INFO
from bench.logs.arrays.parquet_footer import unpacked_bytes
from bench.logs.arrays.table import MAX_WIDTH, Arrays

_MAX_INFO = 2**24


class Frame(Arrays):
    """A Polars frame. A column of lists is an array, and the fields of a struct are ``name.field``."""

    def __init__(self, format: str, frame: pl.LazyFrame, size: int | None = None) -> None:
        super().__init__(format, frame.select(pl.len()).collect().item(), size)
        self._frame = frame
        self._cells: dict[str, pl.Expr] = {}
        for name, dtype in frame.collect_schema().items():
            self._add(name, pl.nth(frame.collect_schema().names().index(name)), dtype)

    def _add(self, name: str, cells: pl.Expr, dtype: pl.DataType) -> None:
        if isinstance(dtype, pl.Struct):
            for field in dtype.fields:
                self._add(f"{name}.{field.name}", cells.struct.field(field.name), field.dtype)  # type: ignore[arg-type]
            return
        if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
            cells = cells.cast(pl.List(pl.Float64))
            width = self._frame.head(100).select(cells.list.len().mode().max()).collect().item() or 0
            if not 0 < width <= MAX_WIDTH:
                self.others[name] = f"has {width} values in a row"
                return
            cells, width = (cells.list.first(), 0) if width == 1 else (cells, width)
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            self.others[name] = "holds no real numbers"
            return
        else:
            cells, width = cells.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else cells, 0
        self._cells[name], self.widths[name] = cells, width

    def columns(self, names: Sequence[str], rows: range) -> dict[str, list[pl.Series]]:
        chosen = [self._cells[name].alias(str(number)) for number, name in enumerate(names)]
        block = self._frame.slice(rows.start, len(rows)).select(chosen).collect()
        return {
            name: self._split(name, cells) for name, cells in zip(names, block.get_columns(), strict=True)
        }

    def _split(self, name: str, cells: pl.Series) -> list[pl.Series]:
        if not (width := self.widths[name]):
            return [cells]
        if (cells.list.len() != width).any():
            raise InputError(f"the rows of {name!r} differ in length, so their values cannot be told apart")
        return [cells.list.get(index) for index in range(width)]


def open_parquet(path: Path) -> Frame:
    """One file, or all the episodes in the folder of a LeRobot data set."""
    files = sorted((path / "data").rglob("*.parquet")) if path.is_dir() else [path]
    if not files:
        raise InputError("the LeRobot data set has no data/**/*.parquet files")
    for file in files:
        check_unpacked(file.stat().st_size, unpacked_bytes(file))
    # Absolute paths, so that none is taken for an address in the cloud.
    frame = pl.scan_parquet([file.absolute() for file in files], glob=False, hive_partitioning=False)
    arrays = Frame("Parquet", frame, sum(file.stat().st_size for file in files))
    arrays.labels = _lerobot_names(files[0])
    return arrays


def _lerobot_names(file: Path) -> dict[str, Sequence[str]]:
    """The names of each feature's values, from the data set above ``data/chunk-000/FILE``."""
    found: dict[str, Sequence[str]] = {}
    for info in (folder / LEROBOT_INFO for folder in file.absolute().parents[:3]):
        with suppress(InputError, ValueError, LookupError, TypeError, AttributeError):
            for feature, entry in json.loads(read_text(info, _MAX_INFO))["features"].items():
                names = entry.get("names") or []
                # Older data sets group them, as in {"motors": [...]}.
                names = next(iter(names.values())) if isinstance(names, dict) else names
                found[feature] = [str(name) for name in names] if isinstance(names, list) else []
    return found
