"""Turns Python values into the words of a command line."""

import atexit
import csv
import functools
import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from mote import _tables
from mote._run import Run

File: TypeAlias = str | os.PathLike[str]
Array: TypeAlias = "np.ndarray[tuple[int, ...], np.dtype[np.generic[object]]]"
Column: TypeAlias = "pd.Series[float] | Sequence[float] | Array"
Data: TypeAlias = "File | pd.DataFrame | Column | Mapping[str, Column]"
Value: TypeAlias = "File | pd.DataFrame | pd.Series[float] | float | np.generic[object] | Sequence[Value] | Array"
Flag: TypeAlias = "Value | Mapping[str, Value] | None"

# A list repeats these flags, whose values may hold commas. For any other it is joined by commas.
_REPEATED = frozenset({"column", "init", "keep", "missing", "over", "report", "set", "where"})


@functools.cache
def _session_folder() -> str:
    folder = tempfile.mkdtemp(prefix="mote-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def new_folder() -> Path:
    """Return an empty folder that lasts until Python exits."""
    return Path(tempfile.mkdtemp(prefix="", dir=_session_folder()))


def model_file(model: File) -> File:
    """Return the path of a model, which is first written to a file if it is text."""
    # Unlike Path.exists, os.path.exists does not raise for text that is too long to be a name.
    if isinstance(model, str) and ("\n" in model or "~" in model[1:]) and not os.path.exists(model):
        path = new_folder() / "model.mote"
        path.write_text(model, encoding="utf-8")
        return path
    return model


class CommandLine:
    """The words of a command, and the types of the columns in the frames that it is given."""

    def __init__(self, command: str, arguments: Iterable[Data], flags: Mapping[str, Flag]) -> None:
        self.dtypes: dict[str, _tables.Dtype] = {}
        paths = [self._text(_framed(argument), "data") for argument in arguments]
        words = [word for name, value in flags.items() for word in self._flag(name.replace("_", "-"), value)]
        self.words = [command, *words, "--", *paths]

    def _flag(self, name: str, value: Flag) -> list[str]:
        if value is None:
            return []
        if isinstance(value, bool | np.bool_):
            return [f"--{name}"] if value else []
        if isinstance(value, Mapping):
            return [f"--{name}={key}={self._assigned(element)}" for key, element in value.items()]
        if name in _REPEATED:
            elements = _elements(value)
            return [f"--{name}={self._text(each, name)}" for each in ([value] if elements is None else elements)]
        return [f"--{name}={self._text(value, name)}"]

    def _assigned(self, value: Value) -> str:
        """Write what follows name=, where numbers in a list, an array or a frame are an array."""
        if isinstance(value, Sequence | np.ndarray | pd.Series | pd.DataFrame):
            array = np.asarray(value)
            if array.dtype.kind in "iuf":
                return json.dumps(array.tolist())
        return self._text(value, "value")

    def _text(self, value: Value, name: str) -> str:
        if isinstance(value, pd.Series):
            value = value.to_frame("y" if value.name is None else value.name)
        if isinstance(value, pd.DataFrame):
            path = new_folder() / f"{name}.csv"
            self.dtypes = {**_tables.write(value, path), **self.dtypes}
            return str(path)
        if isinstance(value, Run):
            self.dtypes = {**value.dtypes, **self.dtypes}
        if isinstance(value, str | os.PathLike):
            return os.fspath(value) if name in _REPEATED else os.path.expanduser(value)
        if (elements := _elements(value)) is not None:
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow(self._text(element, name) for element in elements)
            return line.getvalue()
        return str(value)


def _framed(data: Data) -> Value:
    if isinstance(data, str | os.PathLike | pd.DataFrame | pd.Series):
        return data
    return pd.DataFrame(dict(data) if isinstance(data, Mapping) else {"y": data})


def _elements(value: Value) -> list[Value] | None:
    return list(value) if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str) else None
