"""The help and the manual, checked against the program."""

import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from kmexp.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(command=main, name="kmexp"):
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_each_command_has_an_example_and_is_in_the_manual(name, command):
    assert re.search(rf"Examples?:\n\s+{name}\b", command.help)
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    options = [p.opts[0] for p in command.params if isinstance(p, click.Option)]
    assert [word for word in (name, *options) if word not in manual] == []


def test_help_loads_no_heavy_library():
    script = "import sys, kmexp.cli; kmexp.cli.main(['--help'], standalone_mode=False)"
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "numba", "pandas", "scipy", "matplotlib", "requests"}.isdisjoint(loaded)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert sorted(names["result"].centers[:, 0].round()) == [10, 20, 30]
    assert len(names["runs"]) == 800
    assert not list(tmp_path.iterdir())


def test_the_readme_shows_what_fit_prints(tmp_path, require_sets):
    require_sets("wine")
    page = (ROOT / "README.md").read_text(encoding="utf-8")
    shown = re.search(r"\$ kmexp fit wine\n(.*?)…", page, re.DOTALL)[1]
    printed = CliRunner().invoke(main, ["fit", "wine", "--out", str(tmp_path)]).stdout
    assert " ".join(printed.split()).startswith(" ".join(shown.split()))
