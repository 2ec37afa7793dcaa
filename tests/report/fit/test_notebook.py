import io

import matplotlib
import pytest
from matplotlib.figure import Figure

CELLS = """\
import sys, kmexp; found = kmexp.load(FOLDER); found
found.figures()["scatter"]
print("matplotlib.pyplot" in sys.modules)
import matplotlib.pyplot as plt; plt.style.use("ggplot"); plt.plot([1]); mine = dict(plt.rcParams)
display(found, found.figures()["pca"])
print(dict(plt.rcParams) == mine, plt.get_fignums(), plt.get_backend())
"""


def test_a_notebook_shows_the_report_and_figures_and_keeps_its_settings(
    folder, parse, monkeypatch, tmp_path
):
    nbclient = pytest.importorskip("nbclient")
    pytest.importorskip("ipykernel")
    from nbformat.v4 import new_code_cell, new_notebook

    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    sources = CELLS.replace("FOLDER", repr(str(folder))).splitlines()
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    nbclient.execute(notebook, timeout=120)
    report, figure, has_pyplot, _, both, settings = (cell.outputs for cell in notebook.cells)

    page = parse(report[-1].data["text/html"])
    assert page.all("p")[0].startswith("Verdict: groups.")
    assert "img" in page.tags
    assert "image/png" in figure[0].data
    assert has_pyplot[0].text == "False\n"
    assert both[0].data["text/html"] == report[-1].data["text/html"]
    assert "image/png" in both[1].data
    assert settings[0].text.startswith("True [] ")
    assert "inline" in settings[0].text


def test_the_style_sheet_touches_nothing_else_in_a_notebook(found):
    sheet = found._repr_html_().split("<style>")[1].split("</style>")[0]
    rules = [line.strip() for line in sheet.splitlines() if ";" in line]
    assert rules
    assert all(rule.startswith(".kmexp") for rule in rules)


def test_figures_are_the_users_to_change_and_save(found):
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30}):
        before = dict(matplotlib.rcParams.copy().find_all("^(?!backend)"))
        figures = found.figures()
        assert dict(matplotlib.rcParams.copy().find_all("^(?!backend)")) == before
    assert {"scatter", "pca", "pairs", "profiles", "silhouette"} <= set(figures)
    assert all(isinstance(figure, Figure) for figure in figures.values())
    (ax,) = figures["scatter"].axes
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_facecolor()) == ("age", "income", (1, 1, 1, 1))
    ax.set_title("My title")
    figures["scatter"].savefig(file := io.StringIO(), format="svg")
    assert "My title" in file.getvalue()
