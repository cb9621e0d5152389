import matplotlib
import pytest
from matplotlib import pyplot

import mote

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def nile():
    return mote.example("nile")


@pytest.fixture(scope="session")
def fitted(nile):
    return mote.fit(*nile, seed=1, paths=True, threads=1)


@pytest.fixture
def walk():
    return "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)\n"
