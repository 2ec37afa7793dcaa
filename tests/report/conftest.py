import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from kmexp.cli import main
from kmexp.study.results import Results
from kmexp.study.runner import run_study


@pytest.fixture(scope="session")
def kmexp():
    """Runs a command that must succeed, and gives what it printed, on one line."""

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return " ".join(result.stdout.split())

    return run


@pytest.fixture(scope="session")
def committed():
    """The folder of the results that the repository holds."""
    return Path(__file__).parents[2] / "results"


@pytest.fixture(scope="session")
def paper(committed, tmp_path_factory):
    """A copy of the paper's committed study. Only what draws points needs S1–S4 themselves."""
    folder = tmp_path_factory.mktemp("paper") / "out"
    return Results.open(shutil.copytree(committed / "paper", folder))


@pytest.fixture
def study(tmp_path):
    """Runs a study of the given data sets (as TOML) and settings."""

    def run(datasets, **settings):
        settings = {"k": [2, 3], "runs": 3, "init": ["random"], "indices": ["dunn"]} | settings
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        config = tmp_path / "config.toml"
        config.write_text("\n".join([f"datasets = [{datasets}]", *lines]), encoding="utf-8")
        run_study(config, out=tmp_path / "out")
        return Results.open(tmp_path / "out")

    return run
