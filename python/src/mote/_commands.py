"""One function for each command."""

import io
import json
import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mote import _tables
from mote._arguments import CommandLine, Data, File, Flag, model_file, new_folder
from mote._process import execute
from mote._run import Run


def _call(command: str, arguments: list[Data], flags: Mapping[str, Flag]) -> tuple[str, _tables.Dtypes]:
    flags = dict(flags)
    show_progress = flags.pop("show_progress", True) is not False
    line = CommandLine(command, arguments, flags)
    return execute(line.words, show_progress), line.dtypes


def _run(command: str, arguments: list[Data], flags: Mapping[str, Flag]) -> Run:
    out = flags.get("out")
    if out is not None and not isinstance(out, str | os.PathLike):
        raise TypeError(f"out must be a path, not {type(out).__name__}")
    folder = new_folder() if out is None else Path(out).expanduser()
    printed, dtypes = _call(command, arguments, {**flags, "out": folder})
    return Run(folder, printed=printed, dtypes=dtypes)


def fit(model: File, data: Data, **flags: Flag) -> Run:
    """Find the posterior of the parameters and the states. paths=True keeps the states' draws."""
    return _run("fit", [model_file(model), data], flags)


def smooth(model: File, data: Data, **flags: Flag) -> Run:
    """Find the states given all the data, at the parameters in set={...}."""
    return _run("smooth", [model_file(model), data], flags)


def filter(model: File, data: Data, **flags: Flag) -> Run:
    """Find the states given the data so far, and the log-likelihood, at the parameters in set={...}."""
    return _run("filter", [model_file(model), data], flags)


def mle(model: File, data: Data, **flags: Flag) -> Run:
    """Find the maximum of the likelihood."""
    return _run("mle", [model_file(model), data], flags)


def profile(model: File, data: Data, **flags: Flag) -> Run:
    """Find profile likelihoods and their 95% intervals, for over="sx" or over={"sx": "10:100:19"}."""
    return _run("profile", [model_file(model), data], flags)


def forecast(run: File, **flags: Flag) -> Run:
    """Predict the states and observations for steps=H times after a run."""
    return _run("forecast", [run], flags)


def backtest(model: File, data: Data, **flags: Flag) -> Run:
    """Score forecasts of steps=H rows from each row after first=N."""
    return _run("backtest", [model_file(model), data], flags)


def update(run: File, data: Data, **flags: Flag) -> Run:
    """Fit the longer data, starting from a fit to their first rows."""
    return _run("update", [run, data], flags)


def compare(*runs: File | Mapping[str, File], **flags: Flag) -> pd.DataFrame:
    """Rank runs, or a dictionary of named runs, best first. The table's attrs["ranked_by"] names the score."""
    folders: list[Data] = []
    names: dict[str, str] = {}
    for given in runs:
        folders += given.values() if isinstance(given, Mapping) else [given]
        if isinstance(given, Mapping):
            names |= {os.path.normpath(os.path.expanduser(run)): name for name, run in given.items()}
    found = json.loads(_call("compare", folders, {**flags, "json": True})[0])
    table = pd.DataFrame(found.pop("models")).set_index("name").rename(index=names).astype(float)
    table.attrs = found
    return table


def rules(model: File, **flags: Flag) -> Run:
    """Compare selection rules and numbers of particles on a model."""
    return _run("rules", [model_file(model)], flags)


def merge(*runs: File, **flags: Flag) -> Run:
    """Join the shards of a run."""
    return _run("merge", list(runs), flags)


def resume(run: File, **flags: Flag) -> Run:
    """Continue a run that was stopped, or extend a finished one, in its own folder."""
    printed, dtypes = _call("resume", [run], flags)
    return Run(run, printed=printed, dtypes=dtypes)


def simulate(model: File, **flags: Flag) -> pd.DataFrame:
    """Draw a data set from a model."""
    printed, dtypes = _call("simulate", [model_file(model)], flags)
    return _tables.read(io.StringIO(printed), dtypes)


class _Text(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    __repr__ = str.__str__


def check(model: File, data: "Data | None" = None, **flags: Flag) -> str:
    """Say what was understood, and which method would be used."""
    return _Text(_call("check", [model_file(model)] if data is None else [model_file(model), data], flags)[0])


def example(name: str) -> tuple[str, pd.DataFrame]:
    """Return the text of an example model, such as "nile", and its data."""
    folder = new_folder()
    _call("example", [name], {"out": folder})
    return _Text((folder / f"{name}.mote").read_text(encoding="utf-8")), _tables.read(folder / f"{name}.csv", {})


def version() -> str:
    """Return the command's version and CPU tier."""
    return execute(["--version"], show_progress=False).strip()
