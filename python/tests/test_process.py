import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import mote


def test_an_error_carries_motes_message(nile):
    with pytest.raises(mote.MoteError, match=r"model\.mote:1.*nromal") as error:
        mote.fit("observe y[t] ~ nromal(0, 1)", nile[1])
    assert error.value.status == 2
    with pytest.raises(mote.MoteError, match='did you mean "--seed"'):
        mote.fit(*nile, sead=1)


def test_not_converging_is_a_warning_at_the_callers_line(nile):
    with pytest.warns(mote.ConvergenceWarning, match="Not converged") as caught:
        run = mote.fit(*nile, seed=1, warmup=20, draws=10)
    assert [warning.filename for warning in caught] == [__file__]
    assert not run.converged
    assert list(run.summary().index) == ["sx", "sy"]


def test_notes_show_unless_hidden(walk, capsys):
    data = pd.DataFrame({"year": [2001, 2002, 2004, 2005], "y": 1})
    mote.smooth(walk, data, show_progress=False)
    assert capsys.readouterr().err == ""
    mote.smooth(walk, data)
    assert "1 absent row" in capsys.readouterr().err


def test_an_absent_command_is_explained(monkeypatch):
    assert mote.version().startswith("mote ")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FileNotFoundError, match="go install"):
        mote.version()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_progress_shows_and_an_interrupt_stops_mote():
    script = """
import os, signal, mote
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    mote.fit(*mote.example("dax"), draws=20000, threads=1, out="run")
except KeyboardInterrupt:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        print("no child is left")
"""
    environment = {**os.environ, "PYTHONPATH": str(Path(mote.__file__).parents[1])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as python:
        assert any(line.startswith("progress: ") and "reading" not in line for line in python.stderr)
        python.send_signal(signal.SIGINT)
        printed, said = python.communicate()
    assert printed == "no child is left\n"
    assert "mote resume" in said
