"""The paper's own report: known values, and the copy in results/paper."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from kmexp import write_report

COMMITTED = Path(__file__).parents[2] / "results" / "paper"
NUMBER = re.compile(r"\d[\d,]*\.\d+(?:e[-+]\d+)?")


@pytest.fixture(scope="module")
def folder(paper):
    return write_report(paper.folder).parent


def test_table_one_has_the_brute_force_values(folder):
    table = pd.read_csv(folder / "anova.csv").set_index(["term", "model", "rows"])
    for model, rows, df_error, f, p in [
        ("one-way", "all", 795, 3.908722, 0.003765),
        ("one-way", "without canberra", 595, 4.960123, 0.000613),
    ]:
        found = table.loc[("k", model, rows), ["df", "df_error", "statistic", "p"]]
        assert list(found) == pytest.approx([4, df_error, f, p], abs=5e-7)
    trends = [table.loc[("k", "trend", rows), "p"] for rows in ("all", "without canberra")]
    assert trends == pytest.approx([0.003191, 0.000549], abs=5e-7)


def test_claim_11_shows_both_numbers(folder):
    claim = pd.read_csv(folder / "claims.csv").set_index("claim").loc["11a"]
    assert re.findall(r"0\.\d+", claim["evidence"]) == ["0.022450103", "0.0022450103"]
    assert claim["verdict"] == "fails"


def test_s1s_best_and_worst_runs_are_the_brute_force_ones(folder):
    page = (folder / "report.md").read_text(encoding="utf-8")
    assert "| s1 | best Dunn | chebyshev | 15 | 9 | 0.03935 | 1 |" in page
    worst = re.search(r"s1 \| worst Dunn \| canberra \| 9 \| 4 \| (\S+)", page)
    assert float(worst[1]) == pytest.approx(0.000670, abs=5e-7)


def names(folder, pattern):
    return sorted(path.relative_to(folder) for path in folder.rglob(pattern))


def test_the_committed_tables_are_what_the_code_gives(folder):
    assert names(COMMITTED, "*.csv") == names(folder, "*.csv")
    for name in names(folder, "*.csv"):
        ours, committed = (pd.read_csv(place / name) for place in (folder, COMMITTED))
        pd.testing.assert_frame_equal(ours, committed, rtol=1e-6, atol=1e-12, obj=str(name))


def test_the_committed_study_is_this_one(folder):
    ours, committed = (json.loads((p / "study.json").read_bytes()) for p in (folder, COMMITTED))
    for key in "format", "config", "data":
        assert ours[key] == committed[key]


def test_the_committed_page_is_what_the_code_gives(folder):
    pages = [(place / "report.md").read_text(encoding="utf-8") for place in (folder, COMMITTED)]
    assert NUMBER.split(pages[0]) == NUMBER.split(pages[1])
    ours, committed = ([float(n.replace(",", "")) for n in NUMBER.findall(page)] for page in pages)
    assert ours == pytest.approx(committed, rel=2e-3)


def test_the_committed_figures_look_like_the_codes(folder):
    assert names(COMMITTED, "*.png") == names(folder, "*.png")
    for name in names(folder, "*.png"):
        # Averaging blocks of pixels forgives another version's text and antialiasing.
        ours, committed = (
            pd.Series(list(Image.open(place / name).convert("RGB").reduce(32).tobytes()))
            for place in (folder, COMMITTED)
        )
        assert len(ours) == len(committed), name
        assert (ours - committed).abs().mean() < 1, name


def test_the_committed_replication_begins_with_the_paper_and_is_quoted_rightly(folder):
    repeats = pd.read_csv(COMMITTED.parent / "replication" / "claims.csv")
    once = pd.read_csv(folder / "claims.csv")
    same = ["claim", "statement", "rule", "evidence"]
    pd.testing.assert_frame_equal(repeats[same], once[same])
    findings = (COMMITTED.parents[1] / "docs" / "findings.md").read_text(encoding="utf-8")
    quoted = re.findall(r"^\| (\d\w*) \|.*?\| (holds|fails) \| (\d+) \|", findings, re.MULTILINE)
    assert quoted == list(
        zip(once["claim"], once["verdict"], map(str, repeats["held"]), strict=True)
    )
