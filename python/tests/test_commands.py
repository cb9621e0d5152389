import json
import math
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mote

KNOWN = {"sx": 38, "sy": 123}


def test_every_command_is_a_function():
    listing = subprocess.run(["mote", "--help"], capture_output=True, text=True, check=True).stdout
    commands = re.findall(r"(?m)^  ([a-z]+) ", listing.partition("\nCommands:")[2])
    assert "fit" in commands
    assert set(commands) <= set(mote.__all__)


def test_a_fit_of_a_frame_is_the_commands_fit_of_the_file(fitted):
    subprocess.run(["mote", "example", "nile"], capture_output=True, check=True)
    words = ["mote", "fit", "nile.mote", "nile.csv", "--seed=1", "--json", "--out=run"]
    expected = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert fitted.converged
    assert fitted.summary().to_dict("index") == expected["parameters"]
    assert fitted.states["mean"].tolist() == expected["states"]["x"]["mean"]
    pd.testing.assert_frame_equal(mote.Run("run").states, fitted.states)


def test_a_model_is_text_or_a_path():
    model, value = "observe y[t] ~ normal(0, 5)", 1 / 3
    Path("a ~ b.mote").write_text(f"x[t] ~ normal(0, 3)\n{model.replace('0, 5', 'x[t], 4')}")
    exact = -0.5 * (value / 5) ** 2 - math.log(5 * math.sqrt(2 * math.pi))
    for given in ("a ~ b.mote", Path("a ~ b.mote"), Path("a ~ b.mote").read_text()):
        assert mote.filter(given, pd.Series([value])).info["log_likelihood"] == pytest.approx(exact, rel=1e-14)
    assert "y: normal" in mote.check(f"param a ~ normal(0, 1)\n{model}")


def test_keywords_become_flags():
    model = """w = [0, 0]
        M = [[1, 0], [0, 1]]
        x[t] ~ normal(w[2] + M[1, 2], 1)
        observe y[t] ~ multi_normal([x[t], x[t]], [[1, 0], [0, 1]])"""
    data = pd.DataFrame({"Y": 2020, "M": [1, 2, 3], "a, b": [-7, 1, 1], "c": [-8, 2, 2]})
    run = mote.smooth(
        model,
        data,
        set={"w": (1, np.float64(2.5)), "M": np.array([[1, 10], [100, 1]])},
        column={"y": ["a, b", "c"]},
        missing=[-7, -8],
        time=["Y", "M"],
        no_report=True,
        paths=False,
        seed=None,
    )
    assert run.states["mean"].tolist() == pytest.approx([12.5, 15.5 / 3, 15.5 / 3])
    assert run.states.iloc[:, 1].nunique() == 3
    assert run._repr_html_() is None


def test_text_reaches_no_shell_and_no_flag(walk):
    header = "$(touch made); `touch made` 'é\""
    pd.DataFrame({header: [1, 2]}).to_csv("--force", index=False)
    run = mote.smooth(walk, "--force", column={"y": header}, out="-a; touch made")
    assert len(run.states) == 2
    assert sorted(path.name for path in Path().iterdir()) == ["--force", "-a; touch made"]


def test_a_forecast_takes_future_covariates_from_a_frame():
    days = pd.date_range("2024-01-01", periods=5, name="day")
    model = "data u\nx[t] ~ normal(u[t], 0.001)\nobserve y[t] ~ normal(x[t], 1)"
    run = mote.smooth(model, pd.DataFrame({"y": 0, "u": [1, 2, 3]}, days[:3]), seed=1)
    ahead = mote.forecast(run, covariates=pd.DataFrame({"u": [40, 50]}, days[3:]), draws=100, seed=1)
    assert ahead.states["day"].tolist() == days[3:].tolist()
    assert ahead.states["mean"].round(2).tolist() == [40, 50]


def test_simulated_data_can_be_read_back(nile):
    data = mote.simulate(nile[0], steps=30, set=KNOWN, seed=1)
    assert list(data.columns) == ["t", "y", "x"]
    assert len(mote.smooth(nile[0], data, set=KNOWN).states) == 30


def test_estimates_and_profiles(nile):
    estimate = mote.mle(*nile, seed=1, threads=1)
    at_estimate = mote.filter(*nile, params=estimate).info["log_likelihood"]
    assert at_estimate == pytest.approx(estimate.info["log_likelihood"])
    assert mote.filter(*nile, params=estimate.estimates).info["log_likelihood"] == at_estimate
    table = mote.profile(*nile, over={"sx": "10:100:10"}, seed=1, threads=1).summary()
    assert table.loc["sx", "lower"] < table.loc["sx", "estimate"] < table.loc["sx", "upper"]
    assert math.isnan(table.loc["sy", "lower"])


def test_shards_merge_and_resume(nile):
    flags = {"seed": 1, "draws": 200, "threads": 1}
    shards = [mote.fit(*nile, shard=f"{k}/2", **flags) for k in (1, 2)]
    merged = mote.merge(*shards)
    pd.testing.assert_frame_equal(merged.summary(), mote.fit(*nile, **flags).summary())
    assert mote.resume(merged, draws=250).info["draws"] == 250


def test_rules_pass_on_a_warning(walk):
    with pytest.warns(mote.MoteWarning, match="ESJD"):
        run = mote.rules(walk, steps=5, particles=[2, 4], rule=["bs", "cm-bs"], replicates=50, seed=1)
    assert set(run.rules["particles"]) == {2, 4}


def test_a_folder_is_kept_from_harm(walk):
    run = mote.smooth(walk, pd.Series([1, 2]), seed=1).save("kept")
    assert run.folder == Path("kept").absolute()
    with pytest.raises(FileExistsError):
        run.save("kept")
    with pytest.raises(mote.MoteError, match="--force"):
        mote.smooth(walk, pd.Series([1, 2, 3]), out="kept")
    assert len(mote.Run("kept").states) == 2


@pytest.mark.filterwarnings("ignore::mote.MoteWarning")  # some give no seed, and may by chance not converge
def test_the_manuals_examples_run():
    root = Path(__file__).parents[2]
    for page in ("README.md", "docs/python-and-r.md"):
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (root / page).read_text(encoding="utf-8"))
        assert blocks
        exec("\n".join(blocks), {})


def test_a_tilde_is_the_home_folder_only_in_a_path():
    checked = mote.check("observe y[t] ~ normal(0, 1)", {"y": ["1", "~", "2"]}, missing="~", show_progress=False)
    assert "1 missing" in checked
