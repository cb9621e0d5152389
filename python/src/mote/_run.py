"""The results of a command, read from its run folder."""

import html
import json
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from mote import _tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | bool | None"

# These may be large, and are read only when asked for.
_DRAWS = ("draws", "final", "ancestors")


class Run(os.PathLike[str]):
    """The results in a run folder. Run("run") opens one that the command wrote.

    folder   where they are: a temporary folder, unless out= was given or save() is called
    info     summary.json, with keys such as "method", "log_likelihood" and "log_evidence"
    tables   the tidy tables by name. Each is an attribute too, as in run.states
    """

    def __init__(
        self, folder: str | os.PathLike[str], *, printed: str = "", dtypes: _tables.Dtypes | None = None
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.dtypes = dtypes or {}
        self.info: dict[str, Json] = json.loads((self.folder / "summary.json").read_bytes())
        self.tables = {
            path.stem: _tables.read(path, self.dtypes)
            for path in sorted(self.folder.glob("*.csv"))
            if path.stem not in _DRAWS and not path.stem.startswith("input-")
        }
        self._printed = printed

    def __fspath__(self) -> str:
        return str(self.folder)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables: dict[str, pd.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"the run has no table {name!r}; it has {', '.join(tables) or 'none'}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return self._printed.rstrip() or f"mote.Run({str(self.folder)!r})"

    def _repr_html_(self) -> str | None:
        report = self.folder / "report.html"
        if not report.exists():
            return None
        # In a frame, the report's style sheet and the notebook's leave each other alone.
        page = html.escape(report.read_text(encoding="utf-8").replace('href="#', 'href="about:srcdoc#'))
        return f'<iframe sandbox srcdoc="{page}" title="mote" style="width:100%;height:720px;border:0"></iframe>'

    @property
    def converged(self) -> bool:
        """Whether the results can be relied on."""
        return self.info["converged"] is True

    def summary(self) -> pd.DataFrame:
        """Return a row for each parameter, each report of a forecast, or each column and horizon of a backtest."""
        if "origins" in self.info:
            scores = {name: pd.DataFrame(figures) for name, figures in self._members("scores").items()}
            return pd.concat(scores, names=["column", "horizon"]).rename(index=lambda k: k + 1, level="horizon")
        rows = self._members("parameters") or self._members("reports")
        for name, profile in self._members("profiles").items():
            rows[name] = {**rows[name], "lower": profile["lower"], "upper": profile["upper"]}
        return pd.DataFrame.from_dict(rows, orient="index").astype(float).rename_axis("variable")

    def _members(self, key: str) -> dict[str, dict[str, Json]]:
        found = self.info.get(key)
        return {name: m for name, m in found.items() if isinstance(m, dict)} if isinstance(found, dict) else {}

    def draws_pd(self) -> pd.DataFrame:
        """Return a row for each draw, by chain. After paths=True it holds the states, in columns such as x[17]."""
        path = self.folder / "draws.csv"
        if not path.exists():
            raise ValueError("the run has no draws; paths=True keeps them")
        draws = pd.read_csv(path, float_precision="round_trip")
        return draws.sort_values([".chain", ".iteration"], ignore_index=True)

    def to_arviz(self) -> "DataTree":
        """Return the draws for ArviZ, with a dimension for time, a panel's groups and each index of an array."""
        from mote._arviz import to_arviz

        return to_arviz(self)

    def plot(self, *names: str) -> "Figure":
        """Draw the named series over time, or else the first few, with their central intervals."""
        from mote._plot import plot

        return plot(self, names)

    def save(self, folder: str | os.PathLike[str]) -> "Run":
        """Copy the results to a new folder, and return the run that is there."""
        copy = shutil.copytree(self.folder, Path(folder).expanduser())
        return Run(copy, printed=self._printed.replace(str(self.folder), str(copy)), dtypes=self.dtypes)
