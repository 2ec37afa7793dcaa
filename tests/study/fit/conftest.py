import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shop():
    """Three kinds of customer, 60, 40 and 20 strong, with an id and text. Also in shop.csv."""
    rng = np.random.RandomState(0)
    kinds = rng.permutation(np.repeat([0, 1, 2], [60, 40, 20]))
    means = np.array([[24, 28_000, 11], [44, 82_000, 4], [66, 39_000, 7]])
    values = means[kinds] + rng.normal(size=(120, 3)) * [2, 3000, 0.4]
    table = pd.DataFrame(values.round(2), columns=["age", "income", "visits"])
    table.insert(0, "id", range(1, 121))
    table["kind"] = np.array(["student", "banker", "retired"])[kinds]
    table.to_csv("shop.csv", index=False)
    return table.set_axis([f"c{number}" for number in range(120)])


@pytest.fixture
def old_fit():
    """The folder that kmexp 0.1.0 wrote for `kmexp fit shop.csv -k 2..4 --scale standard`.

    Its table, which has a blank on line 8, lies beside it. Its report is left out.
    """
    return shutil.copytree(Path(__file__).with_name("format1"), Path("old")) / "shop"


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of the time of a small fit, and most tests look at no figure."""
    monkeypatch.setattr("kmexp.report.figures.canvas.render", lambda draw, file_format: b"")
