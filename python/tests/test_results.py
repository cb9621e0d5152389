import html
import pickle
import re

import arviz as az
import numpy as np
import pandas as pd
import pytest

import mote

CALENDARS = {
    "days": pd.date_range("2024-02-26", periods=7),
    "month ends": pd.date_range("2023-10-31", periods=7, freq=pd.offsets.MonthEnd()),
    "hours into summer time": pd.date_range("2024-03-31", periods=7, freq="60min", tz="Europe/Berlin"),
    "weeks": pd.period_range("2024-01-01", periods=7, freq="W"),
    "months": pd.period_range("2023-10", periods=7, freq="M"),
    "quarters": pd.period_range("2023Q3", periods=7, freq="Q"),
    "years": pd.period_range("2020", periods=7, freq="Y"),
    "numbers": pd.Index(range(1990, 1997)),
}


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
@pytest.mark.parametrize("place", ["index", "column"])
def test_tables_have_the_datas_own_times(walk, times, place):
    data = pd.DataFrame({"y": [1, np.nan, 2, 3]}, times[[0, 1, 2, 4]])
    run = mote.smooth(walk, data if place == "index" else data.reset_index(names="t"), seed=1)
    assert run.states.iloc[:, 1].tolist() == times[:5].tolist()
    assert mote.forecast(run, steps=2, draws=10).observations.iloc[:, 1].tolist() == times[5:].tolist()
    assert len(run.plot().axes[0].lines[0].get_xdata()) == 5


def test_a_gap_among_durations_is_filled(walk):
    run = mote.smooth(walk, pd.Series([1, 2, 3, 4], pd.to_timedelta([0, 6, 18, 24], unit="h")))
    assert run.states["time"].tolist() == [0, 0.25, 0.5, 0.75, 1]


def test_plain_numbers_are_data(walk):
    for data in ([3], np.array([3]), {"y": [3]}):
        assert mote.smooth(walk, data).states["mean"].tolist() == pytest.approx([1.5])


def test_rows_dropped_from_a_frame_without_times_are_noticed(walk):
    with pytest.raises(mote.MoteError, match="dropped"):
        mote.smooth(walk, pd.DataFrame({"y": [1, 2, None, 4, 5]}).dropna())


def test_arviz_agrees_with_the_summary(fitted):
    posterior = fitted.to_arviz().posterior
    assert dict(posterior["x"].sizes) == {"chain": 16, "draw": fitted.info["draws"], "year": 100}
    assert float(posterior["x"].sel(year=1900).mean()) == pytest.approx(fitted.states["mean"][29])
    theirs, ours = az.summary(fitted.to_arviz(), var_names=["sx", "sy"], round_to=8), fitted.summary()
    np.testing.assert_allclose(theirs[["mean", "ess_bulk", "r_hat"]], ours[["mean", "ess_bulk", "rhat"]], rtol=1e-6)


@pytest.mark.parametrize("sites", [["NA", "a,1"], ["=x]", "007"], [2, 1]], ids=str)
def test_a_ragged_panel_of_vectors_keeps_its_shape(sites):
    model = """group site
        param b[3] ~ normal(0, 1)
        param level[site] ~ normal(0, 1)
        for (k in 1:2) {
            x[t, k] ~ normal(level[site] + b[k], 1)
        }
        observe y[t] ~ normal(x[t, 1] - 2 * x[t, 2] + b[3], 3)"""
    first, second = sites
    data = pd.DataFrame({"site": [first] * 2 + [second] * 3, "year": [2003, 2004, 2001, 2002, 2003], "y": range(5)})
    run = mote.fit(model, data, seed=1, paths=True, threads=1, no_report=True)
    posterior = run.to_arviz().posterior
    assert posterior["b"].dims[2:] == ("b_dim_0",)
    assert posterior["b_dim_0"].values.tolist() == [1, 2, 3]
    assert posterior["level"].dims[2:] == ("site",)
    assert posterior["x"].dims[2:] == ("site", "year", "x_dim_0")
    assert posterior["year"].values.tolist() == [2001, 2002, 2003, 2004]
    assert run.states["site"].unique().tolist() == sites
    for row in run.states.itertuples():
        draws = posterior["x"].sel(site=str(row.site), year=row.year, x_dim_0=int(row.state[2]))
        assert float(draws.mean()) == pytest.approx(row.mean)
    assert posterior["x"].sel(site=str(first), year=2001).isnull().all()
    assert len(run.plot("x[2]").axes[0].lines) == 2


def test_a_plot_draws_the_table(fitted):
    (panel,) = fitted.plot().axes
    np.testing.assert_array_equal(panel.lines[0].get_xydata(), fitted.states[["year", "mean"]])
    with pytest.raises(ValueError, match="drawn are: x"):
        fitted.plot("z")


def test_a_notebook_gets_the_report_in_a_frame(fitted):
    frame = re.fullmatch(r'<iframe sandbox srcdoc="([^"<>]*)"[^<>]*></iframe>', fitted._repr_html_())
    assert "<h1>Converged</h1>" in html.unescape(frame[1])
    assert "Converged: the lowest" in repr(fitted)


def test_a_run_survives_pickling_and_names_its_tables(fitted):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).states, fitted.states)
    with pytest.raises(AttributeError, match=r"it has .*states"):
        fitted.sates  # noqa: B018
