"""`kmexp score`, checked against scikit-learn."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import metrics
from sklearn.datasets import make_blobs
from sklearn.preprocessing import StandardScaler

from kmexp.cli import main


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    """Three groups and three clusterings of them, also saved as t.csv."""
    points, classes = make_blobs(90, centers=[[0, 0], [9, 0], [0, 90]], random_state=0)
    table = pd.DataFrame(points, columns=["x", "y"])
    table["kind"] = np.array(["a", "b", "c"])[classes]
    table["kmeans"] = np.where(np.arange(90) < 5, 0, classes)
    table["ward"] = classes // 2
    table["dbscan"] = np.where(np.arange(90) < 9, -1, classes)
    table.to_csv("t.csv", index=False)
    return table


def kmexp(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def score(*words):
    result = kmexp("score", "t.csv", *words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def write(text):
    Path("t.csv").write_text(text, encoding="utf-8")


def silhouette(rows, column):
    return pytest.approx(metrics.silhouette_score(rows[["x", "y"]], rows[column]))


def lines_of(text, first_word):
    return [line.split()[1:] for line in text.splitlines() if line.startswith(f"{first_word} ")]


def test_values_agree_with_scikit_learn_and_other_clusterings_are_no_features(table):
    found, notes = score("--labels", "kind")
    assert list(found) == ["dunn", "silhouette", "davies_bouldin", "calinski_harabasz"]
    for name in list(found)[1:]:
        expected = getattr(metrics, f"{name}_score")(table[["x", "y"]], table["kind"])
        assert found[name] == pytest.approx(expected)
    assert "Features: x, y." in notes


@pytest.mark.parametrize("first", [0, 1])
def test_cluster_numbers_under_any_name_are_no_feature_but_a_rating_is_one(table, first):
    random = np.random.RandomState(0)
    table = table[["x", "y", "kind"]].assign(
        theirs=table["kind"].factorize()[0] + first,
        stars=random.randint(1, 6, 90),
        rooms=table["kind"].factorize()[0] + random.randint(1, 3, 90),
        member=(table["kind"] == "a").astype(int),
    )
    table.to_csv("t.csv", index=False)
    found, notes = score("--labels", "kind")
    features = table[["x", "y", "stars", "rooms", "member"]]
    assert found["silhouette"] == pytest.approx(metrics.silhouette_score(features, table["kind"]))
    assert "Left out 'theirs'" in notes
    assert "Features: x, theirs." in score("--labels", "kind", "--columns", "x,theirs")[1]


def test_any_index_can_be_asked_for_and_an_undefined_one_is_explained():
    write('"a,b",y,group\n0,0,p\n2,0,p\n10,5,q\n14,5,q\n')
    words = "--labels", "group", "--metric", "manhattan", "--index", "gdi21"
    printed = kmexp("score", "t.csv", *words, "--columns", '"a,b"').stdout
    assert printed == "gdi21              3.5\n"
    found, notes = score(*words, "--exclude", '"a,b"')
    assert found == {"gdi21": None}
    assert "gdi21 is undefined: no diameter" in notes
    assert "Did you mean 'dunn'?" in kmexp("score", "t.csv", *words, "--index", "dun").stderr


def test_rows_with_no_label_or_a_missing_value_are_left_out():
    write("x,group\n0,p\n2,p\n7,\n10,q\n14,q\n77,p\n")
    found, notes = score("--labels", "group", "--index", "dunn", "--missing", "77")
    assert found == {"dunn": 2}
    assert "4 of 6" in notes
    assert "1 row with a missing value (line 7)" in notes


def test_noise_is_left_out_unless_no_label_is_noise(table):
    found, notes = score("--labels", "dbscan")
    assert found["silhouette"] == silhouette(table[9:], "dbscan")
    assert "9 of 90 rows (10.0%)" in notes
    assert "Clusters: 3." in notes
    assert score("--labels", "dbscan", "--noise", "none")[0]["silhouette"] == silhouette(
        table, "dbscan"
    )


@pytest.mark.parametrize(
    ("label", "words"), [("-1.0", []), ("0", ["--noise", "0.0"]), ("odd", ["--noise", "odd"])]
)
def test_noise_may_be_any_label(label, words):
    write(f"x,group\n0,1\n2,1\n7,{label}\n10,2\n14,2\n")
    assert score("--labels", "group", *words)[0]["dunn"] == 2
    assert "No row has the label 'other'" in score("--labels", "group", "--noise", "other")[1]


def test_nothing_but_noise_is_undefined():
    write("x,a,b\n0,-1,0\n2,-1,0\n10,-1,1\n14,-1,1\n")
    found, notes = score("--labels", "a", "--labels", "b", "--index", "dunn")
    assert found == {"a": {"dunn": None}, "b": {"dunn": 2}}
    assert "dunn is undefined for 'a': no row is in a cluster" in notes


def test_the_known_outcome_with_noise(shared):
    result = kmexp("score", str(shared / "field/noise_label.csv"), "--labels", "cluster", "--json")
    assert json.loads(result.stdout)["silhouette"] == pytest.approx(0.8395, abs=5e-5)


def test_several_clusterings_share_a_scaling_and_score_as_they_do_alone(table):
    found, _ = score("--labels", "kmeans", "--labels", "dbscan", "--scale", "standard")
    assert found == {name: score("--labels", name, "--scale", "standard")[0] for name in found}
    table[["x", "y"]] = StandardScaler().fit_transform(table[["x", "y"]])
    assert found["kmeans"]["silhouette"] == silhouette(table, "kmeans")
    assert found["dbscan"]["silhouette"] == silhouette(table[9:], "dbscan")


def test_the_best_is_named_only_on_the_same_rows(table):
    text = kmexp("score", "t.csv", "--labels", "kmeans", "--labels", "dbscan").stdout
    own, common = lines_of(text, "silhouette")
    assert list(map(float, own)) == [silhouette(table, "kmeans"), silhouette(table[9:], "dbscan")]
    assert common == [own[1], own[1], "a", "tie"]
    assert lines_of(text, "noise") == [["0.0%", "10.0%"]]

    text = kmexp("score", "t.csv", "--labels", "kmeans", "--labels", "kind").stdout
    assert [line[-1] for line in lines_of(text, "davies_bouldin")] == ["kind"]


def test_agreement_matches_scikit_learn(table):
    words = "--labels", "ward", "--labels", "dbscan", "--truth", "kmeans"
    found, _ = score(*words)
    references = metrics.adjusted_rand_score, metrics.normalized_mutual_info_score
    for name, rows in ("ward", table), ("dbscan", table[9:]):
        expected = [reference(rows[name], rows["kmeans"]) for reference in references]
        assert [found[name]["ari"], found[name]["nmi"]] == pytest.approx(expected)
    [[other, count, *values]] = lines_of(kmexp("score", "t.csv", *words).stdout, "ward")
    assert (other, count) == ("dbscan", "81")
    expected = [reference(table["ward"][9:], table["dbscan"][9:]) for reference in references]
    assert list(map(float, values)) == pytest.approx(expected)


def test_a_column_that_is_named_twice_keeps_its_roles(table):
    found, _ = score("--labels", "kmeans", "--labels", "ward", "--truth", "kmeans")
    expected = metrics.adjusted_rand_score(table["kmeans"], table["ward"])
    assert (found["kmeans"]["ari"], found["ward"]["ari"]) == pytest.approx((1, expected))
    found, _ = score("--labels", "ward", "--labels", "Ward", "--truth", "kmeans")
    assert found["ari"] == pytest.approx(expected)


def test_noise_in_the_truth_has_no_class_unless_it_is_one_of_two():
    write("x,found,two,three\n0,0,-1,1\n2,0,-1,1\n3,0,-1,-1\n10,1,1,2\n14,1,1,2\n")
    for truth in "two", "three":
        assert score("--labels", "found", "--truth", truth, "--columns", "x")[0]["ari"] == 1
    assert score("--labels", "found", "--truth", "two", "--columns", "x")[1].count("noise") == 0


def test_a_sample_is_named_and_keeps_a_tiny_cluster():
    points = np.append(np.random.RandomState(0).normal(size=3000), [50.5, 51.5])
    pd.DataFrame({"x": points, "group": points > 40}).to_csv("t.csv", index=False)
    found, notes = score("--labels", "group", "--sample", "100", "--jobs", "1")
    assert found["silhouette"] == pytest.approx(0.98, abs=0.01)
    assert "silhouette is estimated on a sample of 100 rows" in notes


@pytest.mark.parametrize("scale", ["none", "standard", "log"])
def test_the_labels_of_a_fit_score_as_the_fit_did(scale):
    write("a;b\n950;1,5\n1.200;2,5\n980;1,7\n5.200;8,5\n5.900;9,5\n5.400;9,1\n")
    fitted = json.loads(kmexp("fit", "t.csv", "-k", "2", "--scale", scale, "--json").stdout)
    Path("results/t/labels.csv").replace("t.csv")
    assert score("--labels", "cluster", "--scale", scale)[0] == pytest.approx(fitted["indices"])


def test_an_error_about_a_row_names_its_line_and_noise_causes_none():
    write("a,b,group\n1,2,0\n0,0,-1\n4,1,1\n5,1,1\n1,3,0\n")
    words = "--labels", "group", "--metric", "cosine"
    assert score(*words)[0]["dunn"] > 1
    assert "undefined for line 3" in kmexp("score", "t.csv", *words, "--noise", "none").stderr


def test_the_manuals_examples_print_what_it_shows():
    page = (Path(__file__).parents[1] / "docs/scoring.md").read_text(encoding="utf-8")
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    examples = re.findall(r"^\$ kmexp (.*)\n([^$`]*)", page, re.MULTILINE)
    assert examples
    last_digits = re.compile(r"(?<=\.\d{12})\d+")  # They follow the order of the cluster numbers.
    for command, shown in examples:
        assert last_digits.sub("", kmexp(*command.split()).stdout) == last_digits.sub("", shown)
