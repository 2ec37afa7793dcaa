import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from kmexp.cli import main

MINE = """
import numpy as np

def ball_hall(points, labels):
    from helper import spread
    return 1.0 * np.mean([spread(points[labels == c]) for c in range(labels.max() + 1)])

def random_partition(points, k, rng):
    groups = rng.permutation(len(points)) % k
    return [points[groups == c].mean(axis=0) for c in range(k)]
"""
HELPER = """
def spread(points):
    return 1.0 * ((points - points.mean(axis=0)) ** 2).sum(axis=1).mean()
"""


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture
def mine(tmp_path):
    """A user's index and start in mine.py, which imports helper.py."""
    (tmp_path / "mine.py").write_text(MINE, encoding="utf-8")
    (tmp_path / "helper.py").write_text(HELPER, encoding="utf-8")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run a command in this process. Any exception but a clean exit fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def command():
    """The words that start kmexp as a process of its own."""
    return [sys.executable, "-c", "from kmexp.cli import main; main()"]


@pytest.fixture
def config(tmp_path):
    """Write a config whose settings default to a small study of `blobs.csv`."""

    def write(name="study", **settings):
        defaults = {"k": [2, 3], "runs": 3, "init": ["random"]}
        lines = [f"{key} = {toml(value)}" for key, value in (defaults | settings).items()]
        if "datasets" not in settings:
            lines.append('datasets = [{ path = "blobs.csv", labels = "kind" }]')
        path = tmp_path / f"{name}.toml"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


@pytest.fixture
def blobs(tmp_path):
    """Three separate groups of 30 points, also saved as blobs.csv."""
    classes = np.arange(90) % 3
    noise = np.random.RandomState(0).normal(size=(90, 2))
    points = np.array([[10, 10], [30, 10], [20, 30]])[classes] + noise
    rows = [f"{x},{y},{'abc'[c]}\n" for (x, y), c in zip(points.tolist(), classes, strict=True)]
    (tmp_path / "blobs.csv").write_text("x,y,kind\n" + "".join(rows), encoding="utf-8")
    return points


@pytest.fixture
def contents():
    """Every file under a folder, by its relative path."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".kmexp-lock"
    }
