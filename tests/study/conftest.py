import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from kmexp.cli import main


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
        lines = [f"{key} = {json.dumps(value)}" for key, value in (defaults | settings).items()]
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
