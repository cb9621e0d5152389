"""State-space models for pandas data frames, by the mote command.

    model, data = mote.example("nile")
    run = mote.fit(model, data, seed=1)
    run.summary(), run.states, run.plot(), mote.forecast(run, steps=10)

Each function runs the command of its name, and its keyword arguments are that command's flags:

    max_draws=10000                  --max-draws=10000
    paths=True                       --paths
    set={"sx": 38, "w": [0.2, 0.8]}  --set=sx=38 --set='w=[0.2, 0.8]'
    time=["Year", "Month"]           --time=Year,Month

A data frame may stand for any file, and a Run for its folder. show_progress=False hides progress and notes.
"""

from mote._commands import (
    backtest,
    check,
    compare,
    example,
    filter,
    fit,
    forecast,
    merge,
    mle,
    profile,
    resume,
    rules,
    simulate,
    smooth,
    update,
    version,
)
from mote._process import ConvergenceWarning, MoteError, MoteWarning
from mote._run import Run

__all__ = [
    "ConvergenceWarning",
    "MoteError",
    "MoteWarning",
    "Run",
    "backtest",
    "check",
    "compare",
    "example",
    "filter",
    "fit",
    "forecast",
    "merge",
    "mle",
    "profile",
    "resume",
    "rules",
    "simulate",
    "smooth",
    "update",
    "version",
]
