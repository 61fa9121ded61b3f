"""From what users hold to what the native half reads in place: Arrow streams, and a buffer of genotypes."""

import os
import sys
from collections.abc import Set as AbstractSet
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from ._native import Error, is_id_name

# A path, an array, a sequence, a frame or series of any library with Arrow's interface, or an earlier stage's outcome.
Data: TypeAlias = Any

# Pandas's name for an index in an Arrow table, which the readers take for IDs.
INDEX = "__index_level_0__"


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


def is_frame(data: Data) -> bool:
    """Of Arrow's streams, those of a single column have a type and no schema."""
    is_column = getattr(data, "ndim", 2) == 1 or isinstance(data, pl.Series) or hasattr(data, "chunks")
    return hasattr(data, "__arrow_c_stream__") and not is_column


def genotypes_of(data: Data, name: str) -> Data:
    """A frame as it is, and anything else as an array that shares its memory."""
    if is_frame(data):
        return data
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(np.float32), np.nan)
    array = np.asarray(data)
    if array.dtype.kind not in "biuf":
        advice = "give a dense array of numbers with NaN for a missing call, a data frame, or paths"
        raise Error(f"{name}: this {type(data).__name__} holds {array.dtype.name}; {advice}")
    return array.astype(np.float32) if array.dtype.itemsize > 8 else array


def frame_of(data: Data, name: str, column: str) -> Data:
    """A frame, whose columns are called after `column` unless they have names."""
    if is_frame(data):
        return data
    if is_pandas(data) or isinstance(data, pl.Series):
        return data.to_frame(column if data.name in (None, "") or is_id_name(str(data.name)) else str(data.name))
    if isinstance(data, dict):
        return pl.DataFrame(data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return pl.Series(data).to_frame(column)
    array = np.ma.asarray(list(data) if isinstance(data, AbstractSet) else data)
    if array.ndim not in (1, 2):
        raise Error(
            f"{name}: this {type(data).__name__} is no table; give a frame, or an array of one or two dimensions"
        )
    if array.ndim == 1:
        return column_of(array).to_frame(column)
    return pl.DataFrame({f"{column}{number}": column_of(values) for number, values in enumerate(array.T, 1)})


def column_of(values: "np.ma.MaskedArray[Any, Any]") -> pl.Series:
    if values.dtype.kind in "biuf" and not np.ma.is_masked(values):
        return pl.Series(values.data.astype(np.float64 if values.dtype.kind == "f" else np.int64))
    return pl.Series([None if value is None else str(value) for value in values.tolist()], dtype=pl.String)


def settle_indexes(data: dict[str, Data], id_column: object) -> dict[str, Data]:
    """Makes the index of each pandas frame a column of IDs, or drops it.

    Row numbers are no IDs, except that they match the genotypes' own where those are in another order.
    """
    frames = {key: frame for key, frame in data.items() if is_pandas(frame)}
    unnamed = {key for key, frame in frames.items() if not names_samples(frame, id_column)}
    numbered = {key for key in unnamed if frames[key].index.name is None and frames[key].index.dtype.kind in "iu"}
    if "genotypes" in numbered:
        matched = numbered & {"genotypes", "pheno", "covar"}
        if not all(frames[key].index.equals(frames["genotypes"].index) for key in matched):
            numbered -= matched
    return data | {key: without_index(frame, key in unnamed - numbered) for key, frame in frames.items()}


def names_samples(frame: Data, id_column: object) -> bool:
    return any(name == id_column or is_id_name(str(name)) for name in frame.columns)


def without_index(frame: Data, is_ids: bool) -> Data:
    # Arrow warns of names that mix numbers and text.
    frame = frame.rename(columns=str)
    if not is_ids:
        return frame.reset_index(drop=True)
    return frame.reset_index() if frame.index.nlevels > 1 else frame.reset_index(names=INDEX)
