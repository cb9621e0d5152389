"""Data frames to and from the CSV files of the command."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

Dtype: TypeAlias = "np.dtype[np.generic[object]] | ExtensionDtype"
Dtypes: TypeAlias = Mapping[str, Dtype]

_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
_NAMES = ("state", "column", "parameter", "name")


def write(frame: pd.DataFrame, path: Path) -> Dtypes:
    """Write a frame with its index, and return the types of the columns."""
    index = frame.index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex) and index.name is None:
        is_date = "date" not in frame.columns and not isinstance(index, pd.TimedeltaIndex)
        frame = frame.rename_axis("date" if is_date else "time")
    # An unnamed index is written too, as mote can tell from it that rows were dropped.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    dtypes = {str(name): dtype for name, dtype in frame.dtypes.items()}
    frame = frame.copy(deep=False)
    for name, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):  # pandas writes a week as 2024-01-01/2024-01-07
            frame[name] = column.astype(str).str.replace(r"/.*", "", regex=True)
        elif column.dtype.kind == "m":  # durations are in days, as the time between dates is
            frame[name] = column.dt.total_seconds() / (24 * 3600)
    telling = not named and frame.index.names == [None] and not frame.index.equals(pd.RangeIndex(len(frame)))
    frame.to_csv(path, index=telling, na_rep="NA")
    return dtypes


def read(source: Path | IO[str], dtypes: Dtypes) -> pd.DataFrame:
    """Read a table, in which times and groups get the types that they had in the data."""
    names = [_unguard(name) for name in pd.read_csv(source, nrows=0).columns]
    if not isinstance(source, Path):
        source.seek(0)
    # A panel's group comes before t, and the data's time after it.
    groups = names[: names.index("t")] if "t" in names else []
    # In results t counts the steps, and a column of the data that had this name is called time.
    dtypes = {"time" if name == "t" else name: dtype for name, dtype in dtypes.items()}
    naming = {name for name in names if name in _NAMES or (name in groups and name != "replicate")}
    periods = {name for name, dtype in dtypes.items() if isinstance(dtype, pd.PeriodDtype)}
    table = pd.read_csv(
        source,
        header=0,
        names=names,
        dtype=dict.fromkeys(naming | periods, str),
        keep_default_na=False,
        na_values=["NA"],
        float_precision="round_trip",
        low_memory=False,
    )
    for name in table.select_dtypes(exclude="number").columns:
        codes, cells = table[name].fillna("NA").astype(str).factorize()
        table[name] = _convert(pd.Series(cells), dtypes.get(name), name in naming).take(codes)
    return table


def _convert(cells: "pd.Series[str]", dtype: "Dtype | None", is_name: bool) -> ExtensionArray:
    if isinstance(dtype, pd.PeriodDtype):
        return pd.PeriodIndex(cells, dtype=dtype).array
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.to_datetime(cells, format="ISO8601", utc=True).dt.tz_convert(dtype.tz).array
    if not is_name or (dtype is not None and dtype.kind in "iuf"):
        for number in (int, float):
            try:
                return cells.replace("NA", "nan").astype(number).array
            except (ValueError, OverflowError):
                pass
        if cells.str.fullmatch(_ISO_DATE).all():
            return pd.to_datetime(cells, format="ISO8601").array
    return cells.map(_unguard).array


def _unguard(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return re.sub(r"^'(?=\s*[-+=@])", "", text)
