"""Logs that a Python caller holds: data frames, mappings of arrays, and single arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from bench.core.errors import InputError
from bench.logs.arrays.parquet import Frame
from bench.logs.arrays.table import Arrays, NdArrays, with_fields


def arrays_in(data: Any, wanted: Sequence[str] = ()) -> Arrays:
    """The arrays of a pandas, Polars or Arrow table, of a mapping, or of a NumPy array."""
    if isinstance(data, np.ndarray):
        return NdArrays("array", with_fields("" if data.dtype.names else "array", data), wanted)
    if isinstance(data, Mapping):
        return NdArrays(
            "arrays", {str(name): _array(name, data[name]) for name in data if data[name] is not None}, wanted
        )
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return Frame("data frame", _from_pandas(data).lazy())
    if isinstance(data, pl.LazyFrame) or hasattr(data, "__arrow_c_stream__"):
        return Frame("data frame", data if isinstance(data, pl.LazyFrame) else pl.DataFrame(data).lazy())
    raise InputError(
        f"a log is a path, Samples, a data frame or a mapping of arrays, not {type(data).__name__}"
    )


def _array(name: object, values: Any) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name!r} differ in length") from None


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, since Polars' own conversion needs PyArrow. An index of times is a column too."""
    columns = [(str(name), frame.iloc[:, at]) for at, name in enumerate(frame.columns)]
    index_name = frame.index.name or ("time" if frame.index.dtype.kind in "mMf" else None)
    if index_name is not None and index_name not in frame.columns:
        columns.insert(0, (str(index_name), frame.index.to_series()))
    if len(dict(columns)) < len(columns):
        raise InputError("two columns of the data frame have the same name")
    return pl.DataFrame({name: _from_series(name, series) for name, series in columns})


def _from_series(name: str, series: Any) -> pl.Series:
    kind = series.dtype.kind
    if kind in "mM":
        return pl.Series(series.to_numpy(f"{kind}8[ns]"))
    if kind in "biuf":  # NaN is how pandas spells a blank cell.
        return pl.Series(series.to_numpy(float, na_value=np.nan), nan_to_null=True)
    if len(series) and isinstance(series.iloc[0], list | np.ndarray):
        rows = _array(name, series.tolist())
        if rows.ndim == 2 and rows.dtype.kind in "biuf":
            return pl.Series(rows.astype(float))
    return pl.Series(series.astype(str).where(series.notna(), "").tolist(), dtype=pl.String)
