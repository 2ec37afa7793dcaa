import json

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
def paper(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "out"
    run_study("paper", out=folder)
    return Results.open(folder)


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
