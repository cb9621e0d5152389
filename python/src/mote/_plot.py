"""Draws a run's series with Matplotlib."""

from collections.abc import Sequence

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from mote._run import Run

_MOST_PANELS = 6


def plot(run: Run, names: Sequence[str]) -> Figure:
    """Draw a panel for each series: its mean, and a band from its 5% to its 95% quantile in each group."""
    series = {
        str(name): rows.rename(columns={kind: "series"})
        for table, kind in (("observations", "column"), ("states", "state"))
        if table in run.tables
        for name, rows in run.tables[table].groupby(kind, sort=False)
    }
    names = names or list(series)[:_MOST_PANELS]
    if not names or not set(names) <= set(series):
        raise ValueError(f"the series that can be drawn are: {', '.join(series) or 'none'}")
    figure, panels = pyplot.subplots(
        len(names), squeeze=False, sharex=True, figsize=(8, 1 + 1.8 * len(names)), layout="constrained"
    )
    for name, panel in zip(names, panels[:, 0], strict=True):
        rows = series[name]
        group, time = rows.columns[0], rows.columns[list(rows.columns).index("series") - 1]
        if pd.api.types.is_string_dtype(rows[time]):
            time = "t"
        for _, part in [("", rows)] if group == "t" else rows.groupby(group, sort=False):
            at = part[time].dt.start_time if isinstance(part[time].dtype, pd.PeriodDtype) else part[time]
            (line,) = panel.plot(at, part["mean"], marker="." if len(part) == 1 else "")
            panel.fill_between(at, part["q05"], part["q95"], color=line.get_color(), alpha=0.25, linewidth=0)
        panel.set_ylabel(name, parse_math=False)
        panels[-1, 0].set_xlabel(time, parse_math=False)
    return figure
