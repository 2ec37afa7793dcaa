"""The paper's own report. The committed runs serve every test that does not draw the points."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from statsmodels.stats.anova import AnovaRM

from kmexp import run_study, write_report
from kmexp.report.blocks import Picture
from kmexp.report.contents import build
from kmexp.report.document import compose
from kmexp.report.paper.grid import SETS
from kmexp.study.results import Results

NUMBER = re.compile(r"\d[\d,]*\.\d+(?:e[-+]\d+)?")


@pytest.fixture(scope="module")
def fresh(require_sets, tmp_path_factory):
    """The folder of the paper's study and report, made again from the points."""
    require_sets(*SETS)
    folder = tmp_path_factory.mktemp("fresh") / "out"
    run_study("paper", out=folder)
    return write_report(folder).parent


@pytest.fixture(scope="module")
def anova(paper):
    return build("anova", paper).files["anova.csv"]


@pytest.fixture
def offline(paper, tmp_path, monkeypatch):
    """The committed study, on a machine that cannot get its points."""
    monkeypatch.setenv("KMEXP_MIRROR", str(tmp_path))
    monkeypatch.setenv("KMEXP_DATA_DIR", str(tmp_path))
    return Results.open(paper.folder)


def test_the_committed_runs_are_the_brute_force_ones(paper, reference):
    both = paper.runs.merge(
        pd.read_csv(reference / "paper_runs.csv"), on=["dataset", "metric", "k", "run"]
    )
    assert len(both) == 800
    assert list(both["iterations_x"]) == list(both["iterations_y"])
    assert list(both["dunn_x"]) == pytest.approx(list(both["dunn_y"]), rel=1e-9)


def test_table_one_has_the_brute_force_values(anova):
    table = anova.set_index(["term", "model", "rows"])
    for model, rows, df_error, f, p in [
        ("one-way", "all", 795, 3.908722, 0.003765),
        ("one-way", "without canberra", 595, 4.960123, 0.000613),
    ]:
        found = table.loc[("k", model, rows), ["df", "df_error", "statistic", "p"]]
        assert list(found) == pytest.approx([4, df_error, f, p], abs=5e-7)
    trends = [table.loc[("k", "trend", rows), "p"] for rows in ("all", "without canberra")]
    assert trends == pytest.approx([0.003191, 0.000549], abs=5e-7)


def test_k_is_tested_against_its_own_error(paper, anova):
    expected = AnovaRM(paper.runs, "dunn", "run", ["k"], aggregate_func="mean").fit().anova_table
    (p,) = anova.query("model == 'factorial' and term == 'k'")["p"]
    assert p == pytest.approx(expected.loc["k", "Pr > F"])


def test_every_eta_squared_lies_in_its_interval(anova):
    table = anova.dropna(subset="eta_low")
    assert len(table) == 13
    assert table["eta_squared"].between(table["eta_low"], table["eta_high"]).all()


def test_without_the_points_the_report_gives_the_committed_tables(offline, committed):
    sections = compose(offline).sections
    assert any("s1" in reason for reason in sections["Left out"].blocks)
    files = {name: table for part in sections.values() for name, table in part.files.items()}
    claims = files.pop("claims.csv").set_index("claim")
    assert set(claims.loc[["11a", "11b"], "verdict"]) == {"untested"}
    expected = pd.read_csv(committed / "paper" / "claims.csv", index_col="claim").fillna("")
    for column in "verdict", "evidence", "rests_on":
        assert dict(claims[column].drop(["11a", "11b"])) == dict(
            expected[column].drop(["11a", "11b"])
        )
    for name, table in files.items():
        numbers = table.select_dtypes("number")
        expected = pd.read_csv(committed / "paper" / name)[numbers.columns]
        assert numbers.to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True), name


def test_claim_9_rests_on_one_run(offline):
    claims = build("claims", offline).files["claims.csv"].set_index("claim")
    assert list(claims.loc["9", ["verdict", "rests_on"]]) == ["holds", "run 9"]
    others = offline.runs.query("k == 15 and run != 9")
    variances = others.groupby(["metric", "dataset"])["dunn"].var().groupby("metric").mean()
    assert variances.idxmax() != "chebyshev"


def test_claim_11_shows_both_numbers(fresh):
    claim = pd.read_csv(fresh / "claims.csv").set_index("claim").loc["11a"]
    assert re.findall(r"0\.\d+", claim["evidence"]) == ["0.022450103", "0.0022450103"]
    assert claim["verdict"] == "fails"


def test_s1s_best_and_worst_runs_are_the_brute_force_ones_and_shown_once(fresh):
    page = (fresh / "report.md").read_text(encoding="utf-8")
    best, worst = re.findall(r"^\| s1 \| (\w+ Dunn.*?) \| (\w+ \| \d+ \| \d+) \| (\S+)", page, re.M)
    assert best == ("best Dunn and visual best", "chebyshev | 15 | 9", "0.03935")
    assert worst[:2] == ("worst Dunn", "canberra | 9 | 4")
    assert float(worst[2]) == pytest.approx(0.000670, abs=5e-7)


def test_figure_five_marks_the_points_that_canberra_sends_astray(fresh):
    results = Results.open(fresh)
    picture = build("best_and_worst", results).blocks[0]
    *_, centers, _, _, marked = (line.get_xydata() for line in picture.draw().axes[0].lines)
    points = results.dataset("s1").points
    astray = cdist(points, centers, "canberra").argmin(1) != cdist(points, centers).argmin(1)
    assert np.array_equal(marked, points[astray])
    assert f"Dunn is only 0.002245. Canberra sends {astray.sum()} " in picture.caption


def test_repeats_are_runs_in_tens_in_any_order_of_the_sets(fresh, study):
    grid = {"metrics": ["canberra", "chebyshev", "manhattan", "euclidean"], "center": ["mean"]}
    results = study('"s4", "s3", "s2", "s1"', runs=21, k=[9, 12, 15, 18, 21], **grid)
    twice = build("claims", results)
    table = twice.files["claims.csv"]
    assert table["repeats"].max() == 2
    assert list(table["evidence"]) == list(pd.read_csv(fresh / "claims.csv")["evidence"])
    assert any(isinstance(block, Picture) for block in twice.blocks)


def names(folder, pattern):
    return sorted(path.relative_to(folder) for path in folder.rglob(pattern))


def test_the_committed_tables_are_what_the_code_gives(fresh, paper):
    assert names(paper.folder, "*.csv") == names(fresh, "*.csv")
    for name in names(fresh, "*.csv"):
        ours, committed = (pd.read_csv(place / name) for place in (fresh, paper.folder))
        pd.testing.assert_frame_equal(ours, committed, rtol=1e-6, atol=1e-12, obj=str(name))


def test_the_committed_study_is_this_one(fresh, paper):
    ours, committed = (json.loads((p / "study.json").read_bytes()) for p in (fresh, paper.folder))
    for key in "format", "config", "data":
        assert ours[key] == committed[key]


def test_the_committed_page_is_what_the_code_gives(fresh, paper):
    pages = [(place / "report.md").read_text(encoding="utf-8") for place in (fresh, paper.folder)]
    assert NUMBER.split(pages[0]) == NUMBER.split(pages[1])
    ours, committed = ([float(n.replace(",", "")) for n in NUMBER.findall(page)] for page in pages)
    assert ours == pytest.approx(committed, rel=2e-3)


def test_the_committed_figures_look_like_the_codes(fresh, paper):
    assert names(paper.folder, "*.png") == names(fresh, "*.png")
    for name in names(fresh, "*.png"):
        # Averaging blocks of pixels forgives another version's text and antialiasing.
        ours, committed = (
            pd.Series(list(Image.open(place / name).convert("RGB").reduce(32).tobytes()))
            for place in (fresh, paper.folder)
        )
        assert len(ours) == len(committed), name
        assert (ours - committed).abs().mean() < 1, name
