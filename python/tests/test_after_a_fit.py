import numpy as np
import pandas as pd
import pytest

import mote


def test_a_forecasts_draws_reports_and_scores(fitted):
    actual = pd.DataFrame({"year": [1971, 1972], "y": [700, 900]})
    reports = {"total": "sum(y)", "least": "min(min(y), 800)"}
    ahead = mote.forecast(fitted, actual=actual, paths=True, report=reports, quantiles=[0.05, 0.5], draws=10, seed=1)
    draws = ahead.to_arviz().predictions
    assert draws["year"].values.tolist() == [1971, 1972]
    np.testing.assert_allclose(draws["y"].sum("year"), draws["total"])
    assert ahead.summary().loc["least", "mean"] == pytest.approx(float(draws["least"].mean()))
    assert ahead.scores["actual"].tolist() == [700, 900]
    assert (
        ahead.quantiles.query("name == 'y' and probability == 0.5")["value"].tolist()
        == ahead.observations["q50"].tolist()
    )


def test_a_panels_forecast_continues_each_groups_times(walk):
    data = pd.DataFrame({"g": ["a", "a", "b", "b"], "year": [2001, 2002, 2002, 2003], "y": 1})
    ahead = mote.forecast(mote.smooth("group g\n" + walk, data), steps=2, paths=True, draws=10, seed=1)
    means = ahead.to_arviz().predictions["y"].mean(["chain", "draw"]).to_series().dropna()
    assert means.to_dict() == pytest.approx(ahead.observations.set_index(["g", "year"])["mean"].to_dict())
    assert list(means.index) == [("a", 2003), ("a", 2004), ("b", 2004), ("b", 2005)]


def test_predictive_data_take_the_fits_draws(nile, fitted):
    replicated = mote.simulate(nile[0], params=fitted, replicates=3, seed=1)
    assert len(replicated) == 300
    assert set(replicated["sx"]) <= set(fitted.draws_pd()["sx"])


def test_missing_cells_and_kept_states(walk):
    data = pd.Series([1, None, 3], pd.period_range("2024-01", periods=3, freq="M"))
    run = mote.smooth(walk + "twice[t] = 2 * x[t]", data, keep=["twice"], seed=1)
    assert run.missing["date"].tolist() == [data.index[1]]
    assert set(run.states["state"]) == {"twice"}


def test_a_backtests_summary_is_the_mean_of_its_table(nile):
    run = mote.backtest(*nile, set={"sx": 38, "sy": 123}, first=90, steps=2, seed=1)
    means = run.backtest.groupby(["column", "horizon"])["crps"].mean()
    assert run.summary()["crps"].to_dict() == pytest.approx(means.to_dict())


def test_an_update_has_the_new_rows(nile):
    model, data = nile
    later = mote.update(mote.fit(model, data[:98], seed=1, threads=1), data, seed=1, threads=1)
    assert later.states["year"].tolist() == data["year"].tolist()


def test_a_comparison_keeps_the_runs_names(nile):
    runs = {name: mote.filter(*nile, set={"sx": 38, "sy": sy}) for name, sy in {"poor": 40, "good": 123}.items()}
    table = mote.compare(runs, seed=1)
    assert list(table.index) == ["good", "poor"]
    assert table.loc["poor", "log_evidence"] == pytest.approx(runs["poor"].info["log_likelihood"])
    assert table.attrs["ranked_by"]
    assert mote.compare(*runs.values(), seed=1).index[0] == str(runs["good"].folder)
