import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from kmexp import fit, write_report
from kmexp.report.fit.page import fit_html
from kmexp.report.fit.summary import fit_text
from kmexp.study.results import Results
from kmexp.study.saved_profile import read_profile


@pytest.fixture
def page_of(parse, tmp_path):
    """A function that fits a table and gives its page."""

    def make(table, k, **options):
        fit(table, k, **options).save(tmp_path)
        return parse((tmp_path / "report.html").read_text("utf-8"))

    return make


@pytest.fixture(scope="module")
def page(parse, folder):
    return parse((folder / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def facts(folder):
    results = Results.open(folder)
    return results.choice, read_profile(results)


def test_the_page_goes_from_the_verdict_to_the_evidence(page):
    assert [tag for tag, _ in page.texts[:2]] == ["h1", "p"]
    assert page.all("p")[0].startswith("Verdict: groups.")
    assert page.all("h2") == [
        "How the clusters differ",
        "Text columns",
        "Typical rows",
        "Why 3 clusters",
        "The data",
    ]
    assert not re.search(r"paper|Gircys|Canberra|converge|\d\.\d{5}", page.text, re.IGNORECASE)


def test_a_line_says_what_sets_each_cluster_apart(page, customers):
    students, parents, retired = page.all("li")[:3]
    income, overall = customers["income"][150:250].mean(), customers["income"].mean()
    assert parents.startswith("Cluster 1 has 33% of the rows (100).")
    assert f"High income ({income:,.0f} against {overall:,.0f} overall)" in parents
    assert "Its kind is always “parent” (100% against 33% overall)." in parents
    assert "low age" in students.lower()
    assert "High age" in retired
    assert not re.search("height|shop", students + parents + retired)


def test_averages_stand_beside_the_overall_one(page, customers, found):
    rows = page.table("all rows")
    ages = [customers["age"].mean(), *customers["age"].groupby(found.labels).mean()]
    assert rows["rows"] == ["300", "150", "100", "50"]
    assert rows["age"] == [f"{age:.1f}" for age in ages]
    assert list(rows)[-1] == "height"


def test_a_text_column_that_tells_nothing_is_folded(page):
    assert page.table("kind")["parent"] == ["33%", "0%", "100%", "0%"]
    assert page.all("summary") == ["shop"]
    assert "The clusters do not clearly differ in shop." in page.all("p")


def test_a_few_filled_cells_do_not_speak_for_a_cluster(page_of, customers):
    club = ["chess"] * 150 + ["golf"] * 20 + [None] * 80 + ["chess"] * 50
    page = page_of(customers.drop(columns="kind").assign(club=club), 3)
    assert page.table("club")["golf"] == ["7%", "0%", "20%", "0%"]
    assert "Its club is mostly “(blank)” (80% against 27% overall)." in page.all("li")[1]


def test_true_classes_get_a_cross_table(page_of, customers):
    table = customers.assign(kind=["retired"] * 5 + [*customers["kind"][5:]])
    page = page_of(table, 3, labels="kind", scale="standard")
    assert list(page.table("kind").items())[1:] == [
        ("student", ["145", "145", "0", "0"]),
        ("parent", ["100", "0", "100", "0"]),
        ("retired", ["55", "5", "0", "50"]),
    ]
    assert "Its kind" not in page.text


def test_a_wild_value_is_pointed_out_before_any_section(page_of, customers):
    table = customers.copy()
    table.loc[7, "income"] = 66_666_123
    opening, _ = page_of(table, 3).text.split("How the clusters differ", 1)
    assert "Check the 66,666,123 in income" in opening


def test_clusters_csv_has_a_row_for_each_cluster(folder, customers, found):
    clusters = pd.read_csv(folder / "clusters.csv", index_col="cluster")
    means = customers[["age", "income", "height"]].groupby(found.labels).mean()
    assert clusters[means.columns].to_numpy() == pytest.approx(means.to_numpy())
    assert clusters["size"].tolist() == [150, 100, 50]
    assert clusters["share"].tolist() == pytest.approx([1 / 2, 1 / 3, 1 / 6])
    assert clusters["most common kind"].tolist() == ["student", "parent", "retired"]
    assert set(clusters["verdict"]) == {"groups"}


def test_a_feature_may_be_named_like_a_column_of_clusters_csv(customers, tmp_path):
    fit(customers.rename(columns={"age": "size"}), 3).save(tmp_path)
    clusters = pd.read_csv(tmp_path / "clusters.csv")
    assert clusters["size"].sum() == 300
    assert clusters["mean of size"].round().tolist() == [22, 44, 70]


@pytest.mark.parametrize(
    ("verdict", "words"), [("no_groups", "no groups"), ("not_round", "not round")]
)
def test_slices_are_never_called_clusters(facts, parse, verdict, words):
    choice, profile = facts
    choice = replace(choice, verdict=verdict, reason="", notes=())
    text, page = fit_text(choice, profile), parse(fit_html(choice, profile))
    assert text.startswith(f"Verdict: {words}.")
    assert words in page.all("h1")[0]
    for shown in text, page.text:
        assert "Slice 2 has 17% of the rows" in shown
        assert "cluster" not in shown.lower()


def test_the_reason_and_any_warning_follow_the_verdict(facts, parse):
    choice, profile = facts
    choice = replace(choice, reason="It is so.", warnings=("Take care.",))
    assert fit_text(choice, profile).splitlines()[1:3] == ["It is so.", "Warning: Take care."]
    assert parse(fit_html(choice, profile)).all("p")[1] == "Warning: Take care."


def test_the_table_of_centers_says_when_it_is_cut_short(found, blobs):
    assert "\nCenters, in the table's units:\n" in str(found)
    text = str(fit(blobs(25, 30), 25))
    table = text[text.index("Centers") :].split("\n\n")[0]
    caption, rows = table.split(":\n")
    header, *rows = rows.splitlines()
    shown = header.count("column")
    assert 1 < shown < 30
    assert f"only the {shown} of 30 features" in caption
    assert f"cut short at {len(rows)} of 25 clusters" in " ".join(caption.split())
    assert max(map(len, text.splitlines())) <= 100


def test_every_one_of_many_clusters_has_a_line(page_of, blobs):
    page = page_of(blobs(25, 2), 25)
    lines = [line for line in page.all("li") if " of the rows (" in line]
    assert [int(line.split()[1]) for line in lines] == list(range(25))
    assert page.text.index(lines[-1]) > page.text.rindex("The data")


@pytest.mark.parametrize(("features", "rows"), [(30, 30), (384, 40)])
def test_the_averages_of_many_features_go_down_the_page(page_of, blobs, features, rows):
    page = page_of(blobs(3, features), 3)
    assert len(page.table("all rows")) == 2 + rows
    assert (f"These are 40 of {features}" in page.text) == (rows < features)


@pytest.mark.parametrize(
    ("features", "k", "figures"),
    [(1, 2, ["scatter"]), (2, 1, ["scatter"]), (3, 2, ["pca", "scatter"]), (3, 1, ["pca"])],
)
def test_the_figures_suit_the_table(blobs, tmp_path, features, k, figures):
    fit(blobs(2, features), k).save(tmp_path)
    names = sorted(path.name for path in (tmp_path / "figures").glob("*-k*"))
    assert names == [f"{name}-k{k}.png" for name in figures]


def test_a_fit_of_categories_alone_is_described(page_of, customers):
    page = page_of(customers, 3, columns=["kind"])
    assert "Its kind is always “student”" in page.all("li")[0]
    assert "all rows" not in [rows[0][0] for rows in page.tables]


@pytest.mark.parametrize(
    "name", ["</summary><script>alert(1)</script>", "=SUM(A1) $x_{$ *a*", "年収 العمر आयु"]
)
def test_the_users_text_stays_text(page_of, parse, customers, tmp_path, name):
    table = customers.rename(columns={"age": f"{name}1", "shop": f"{name}2"})
    table = table.assign(name=name + table["name"], kind=name + table["kind"])
    page = page_of(table, 3)
    source = (tmp_path / "report.md").read_text("utf-8")
    for shown in page, parse(MarkdownIt().enable("table").render(source)):
        assert not {"script", "code", "strong"} & set(shown.tags)
        assert f"{name}1" in shown.all("td")
        assert f"{name}2" in shown.all("summary")
    cells = pd.read_csv(tmp_path / "clusters.csv", header=None, dtype=str).to_numpy().ravel()
    assert any(name in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_the_page_is_the_same_when_it_is_written_again(customers, tmp_path):
    table = customers.copy()
    table.loc[250:, "height"] = np.nan  # so that a cluster has no average
    fit(table, 3, columns=["age", "income", "height"]).save(tmp_path)
    first = (tmp_path / "report.html").read_bytes()
    (tmp_path / "report.html").unlink()
    assert write_report(tmp_path).read_bytes() == first
    assert not re.search(rb">[^<]*\b(nan|None)\b", first)
