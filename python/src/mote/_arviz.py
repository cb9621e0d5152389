"""Folds columns of draws, such as x[marsh,17,2], into arrays with named dimensions."""

import math
from collections import defaultdict
from collections.abc import Hashable

import arviz
import numpy as np
import pandas as pd
import xarray as xr

from mote._run import Run

_Index = tuple[str | int, ...]


def to_arviz(run: Run) -> xr.DataTree:
    """Return a forecast's draws as predictions, and any others as the posterior."""
    draws = run.draws_pd()
    axes = _Axes(run)
    places: dict[str, dict[_Index, str]] = defaultdict(dict)
    for column in draws.columns[2:]:
        name, index = axes.split(column)
        places[name][index] = column
    by_chain = {"chain": range(draws[".chain"].nunique()), "draw": range(draws[".iteration"].nunique())}
    variables = xr.Dataset({name: _fold(draws, by_chain, name, columns, axes) for name, columns in places.items()})
    groups = {"predictions" if "horizon" in run.info else "posterior": variables}
    # ArviZ had a container of its own before version 1.
    tree: xr.DataTree = (
        arviz.InferenceData(**groups) if arviz.__version__.startswith("0.") else xr.DataTree.from_dict(groups)
    )
    return tree


class _Axes:
    """A run's groups and times, as its tables of series give them."""

    def __init__(self, run: Run) -> None:
        self.series: set[str] = set()
        self.times = pd.DataFrame({"t": []})
        for table, kind in (("states", "state"), ("observations", "column")):
            if table in run.tables:
                rows = run.tables[table]
                self.series |= {name.partition("[")[0] for name in rows[kind].unique()}
                self.times = rows[rows.columns[: list(rows.columns).index(kind)]].drop_duplicates()
        listed = run.info.get("groups")
        self.groups = [str(g["name"]) for g in listed if isinstance(g, dict)] if isinstance(listed, list) else []
        self._groups = set(self.groups)
        first, last = self.times.columns[0], self.times.columns[-1]
        self.group_name = "group" if first == "t" else first
        keys = [self.times[first].astype(str), self.times["t"]] if first != "t" else [self.times["t"]]
        # Labels that repeat, as the days of a model with hourly steps may, cannot be coordinates.
        self.time_name = "t" if self.times.drop(columns="t").duplicated().any() else last
        self.labels = dict(zip(zip(*keys, strict=True), self.times[self.time_name], strict=True))

    def split(self, column: str) -> tuple[str, _Index]:
        """Return a column's variable and index. A group's name may hold commas."""
        name, _, inside = column.removesuffix("]").partition("[")
        parts = inside.split(",") if inside else []
        for length in range(len(parts) - (name in self.series), 0, -1):
            if (group := ",".join(parts[:length])) in self._groups:
                return name, (group, *map(int, parts[length:]))
        return name, tuple(map(int, parts))


def _fold(
    draws: pd.DataFrame, by_chain: dict[str, range], name: str, columns: dict[_Index, str], axes: _Axes
) -> xr.DataArray:
    """Gather a variable's columns. Where a group of a panel lacks a time, the draws are NaN."""
    indices: list[list[Hashable]] = [list(index) for index in zip(*columns, strict=True)]
    dimensions = []
    if indices and axes.groups and set(map(str, indices[0])) == set(axes.groups):
        dimensions.append(axes.group_name)
    elif indices and name not in axes.series:  # a shared vector, some of whose indices read as groups
        indices[0] = [int(k) if isinstance(k, str) and k.isdigit() else k for k in indices[0]]
    if name in axes.series:
        indices[len(dimensions)] = [axes.labels[index[: len(dimensions) + 1]] for index in columns]
        dimensions.append(axes.time_name)
    dimensions += [f"{name}_dim_{k}" for k in range(len(indices) - len(dimensions))]

    factored = [pd.Index(values).factorize(sort=not isinstance(values[0], str)) for values in indices]
    coordinates = {**by_chain, **{key: levels for key, (_, levels) in zip(dimensions, factored, strict=True)}}
    shape = [len(levels) for levels in coordinates.values()]
    places = np.ravel_multi_index([codes for codes, _ in factored], shape[2:]) if factored else [0]
    values = np.full((len(draws), math.prod(shape[2:])), np.nan)
    values[:, places] = draws[list(columns.values())].to_numpy(dtype=float)
    return xr.DataArray(values.reshape(shape), coordinates, list(coordinates))
