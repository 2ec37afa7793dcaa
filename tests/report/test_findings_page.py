"""The tables of docs/findings.md, checked against the committed results."""

import pandas as pd
import pytest

from kmexp.core.indices import INDICES
from kmexp.report.paper.grid import METRICS
from kmexp.report.paper.rules import CLAIMS


@pytest.fixture(scope="module")
def quoted(committed):
    """A function that gives the rows of the page's table whose heading begins with some text."""
    page = (committed.parent / "docs" / "findings.md").read_text(encoding="utf-8")

    def rows(heading):
        (table,) = [block for block in page.split("\n\n") if block.startswith(f"| {heading}")]
        return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]

    return rows


@pytest.fixture(scope="module")
def table(committed):
    return lambda name: pd.read_csv(committed / name, keep_default_na=False)


def test_the_replication_begins_with_the_paper_and_has_todays_rules(table):
    once, repeats = table("paper/claims.csv"), table("replication/claims.csv")
    same = ["claim", "statement", "rule", "evidence", "rests_on"]
    pd.testing.assert_frame_equal(repeats[same], once[same])
    assert list(repeats["rule"]) == [claim.rule for claim in CLAIMS]


def test_the_verdicts(quoted, table):
    once, repeats = table("paper/claims.csv"), table("replication/claims.csv")
    first = once["verdict"] + (once["rests_on"] != "").map({True: r"\*", False: ""})
    held = repeats["held"].astype(str) + " of " + repeats["repeats"].astype(str)
    columns = [once["claim"], once["statement"], first, held, repeats["pooled_verdict"]]
    assert quoted("| claim") == pd.concat(columns, axis=1).to_numpy().tolist()


@pytest.mark.parametrize(
    ("heading", "column", "metrics", "style"),
    [("AUC on", "auc", ["all", *METRICS], ".2f"), ("right runs", "right", METRICS, "d")],
)
def test_the_placement(quoted, table, heading, column, metrics, style):
    values = table("replication/tables/placement.csv").set_index(["dataset", "metric"])[column]
    assert quoted(heading) == [
        [f"S{n}", *(format(values[f"s{n}", metric], style) for metric in metrics)]
        for n in range(1, 5)
    ]


def test_the_indices(quoted, table):
    groups = table("indices/tables/indices_by_group.csv")
    groups["index"] = [INDICES[name].title for name in groups["index"]]
    for title, *cells in quoted("picks the true k"):
        own = groups[groups["index"] == title]
        assert list(own["cases"]) == [32, 47]
        expected = [*own["right"], own["right"].sum(), *own["mean_rank"].round(1)]
        assert list(map(float, cells)) == expected


def test_the_restarts(quoted, table):
    misplaced = table("restarts/tables/starts.csv").set_index(["init", "restarts"])["misplaced"]
    ours = {(init, int(count)): share for init, count, _, share, _ in quoted("start | restarts")}
    assert ours == misplaced.map("{:.1%}".format).to_dict()
