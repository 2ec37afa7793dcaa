import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from kmexp.data.catalogue.sets import load
from kmexp.errors import KmexpError
from kmexp.study.files.ownership import record
from kmexp.study.fit import fit_table
from kmexp.study.fit_summary import fit_json, fit_text
from kmexp.study.structure import find_structure

LABELLED = ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31", "r15", "iris"]


def fit(points=None, entry=None, **settings):
    if points is not None:
        np.save("points.npy", np.asarray(points, float))
    return fit_table(entry or {"path": "points.npy"}, settings, "out")


def test_the_command_prints_json_and_writes_labels_and_a_report(cli, blobs):
    with Path("blobs.csv").open("a", encoding="utf-8") as file:
        file.write("5,,a\n")
    result = cli(
        "fit", "blobs.csv", "-k", "2,3..4", "--labels", "kind", "--scale", "minmax", "--json"
    )
    found = json.loads(result.stdout)
    assert (found["k"], found["metric"], found["sizes"]) == (3, "euclidean", [30, 30, 30])
    assert (found["features"], found["rows_used"], found["warnings"]) == (["x", "y"], 90, [])
    assert set(found["votes"].values()) == {3}
    assert found["agreement"]["ari"] == 1
    assert "Left out 1 row" in result.stderr
    rows = pd.read_csv("results/blobs/labels.csv")
    assert rows["cluster"].isna().tolist() == [False] * 90 + [True]
    assert found["centers"] == pytest.approx(rows.groupby("cluster")[["x", "y"]].mean().to_numpy())
    scaled = (blobs - blobs.min(axis=0)) / np.ptp(blobs, axis=0)
    silhouette = metrics.silhouette_score(scaled, rows["cluster"][:90])
    assert found["indices"]["silhouette"] == pytest.approx(silhouette)
    assert Path("results/blobs/report.html").is_file()


def test_a_refit_replaces_its_own_output_and_nothing_else(blobs, contents):
    record(fit(blobs, k=[2]).folder, ["report.md"])
    for name in "report.md", "notes.txt":
        Path("out", name).write_bytes(b"text")
    before = contents(Path("out"))
    for entry, k in (None, 91), ({"path": "out/labels.csv"}, 3), ({"path": "absent.csv"}, 3):
        with pytest.raises(KmexpError, match=r"distinct|would replace|absent"):
            fit(entry=entry, k=k)
    assert contents(Path("out")) == before
    assert fit(k=[3]).choice.k == 3
    assert set(before) - set(contents(Path("out"))) == {"report.md"}


def test_true_classes_do_not_steer_the_choice(blobs):
    plain = fit(entry={"path": "blobs.csv"}).choice
    assert fit(entry={"path": "blobs.csv", "labels": "kind"}).choice.candidates == plain.candidates
    with pytest.raises(KmexpError, match="never steer"):
        fit(entry={"path": "blobs.csv", "labels": "kind"}, init="truth")


def test_the_true_k_is_stable_and_a_wrong_one_less_so(blobs):
    stability = {c.k: c.stability for c in fit(blobs, k="3..6").choice.candidates}
    assert stability[3] == 1
    assert stability[6] < 0.9


@pytest.mark.parametrize(("k", "wider"), [("2..3", "2..6"), ("3..5", "2..5"), ("2..5", None)])
def test_a_best_k_at_the_edge_is_flagged(blobs, k, wider):
    warnings = fit(blobs, k=k).choice.warnings
    assert [warning.split()[-1] for warning in warnings] == ([f"{wider}."] if wider else [])


def test_the_default_range_shrinks_to_a_tiny_table():
    six = [[1, 1], [1.2, 1], [1, 1.3], [9, 9], [9.4, 9], [9, 9.1]]
    choice = fit(six).choice
    assert ([c.k for c in choice.candidates], choice.k, choice.structure) == ([2, 3], 2, None)
    with pytest.raises(KmexpError, match="only 6 distinct points"):
        fit(six, k="2..10")
    with pytest.raises(KmexpError, match="only 1 distinct point"):
        fit([[1.5, 2]] * 6)


@pytest.mark.parametrize("direction", [[1], [1, -2, 0]])
def test_groups_on_a_line_are_not_sliced_further(direction):
    values = np.arange(150) % 3 * 12 + np.random.RandomState(0).normal(size=150)
    choice = fit(np.outer(values, direction)).choice
    assert choice.votes["calinski_harabasz"] > 3
    assert (choice.k, choice.decided_by) == (3, "silhouette")


def test_round_groups_in_a_row_are_no_line():
    centers = np.array([[0, 0], [10, 10], [1000, 1000]] * 50)
    assert fit(centers + np.random.RandomState(0).normal(size=(150, 2))).choice.k == 3


def test_coinciding_points_are_perfect_clusters():
    choice = fit([[0.5, 0], [5, 5], [9, 0]] * 20).choice
    assert (choice.k, choice.chosen.sse, choice.warnings) == (3, 0, ())
    assert choice.chosen.indices["calinski_harabasz"] is None


def test_a_dominant_column_is_named_unless_scaled(blobs):
    pd.DataFrame(blobs * [1000, 1], columns=["pay", "age"]).to_csv("pay.csv", index=False)
    results = fit(entry={"path": "pay.csv"}, k=3)
    text = " ".join(fit_text(results.choice, results.config).split())
    assert "'pay' holds" in text
    assert "--scale standard" in text
    assert fit(entry={"path": "pay.csv", "scale": "standard"}, k=3).choice.warnings == ()


def test_estimates_are_marked_everywhere(blobs, monkeypatch):
    monkeypatch.setattr("kmexp.study.fit._SAMPLE", 100)
    results = fit(np.vstack([blobs, blobs + 0.1]), k=3)
    assert fit_json(results.choice, results.config)["estimated"] == ("silhouette",)
    assert "silhouette~" in fit_text(results.choice, results.config)
    assert results.runs["note"].str.startswith("silhouette: estimated").all()


def test_the_dogs_give_the_articles_errors_and_sizes(shared):
    choice = fit(entry={"name": "dogs"}, k="2..4").choice
    assert [round(c.sse, 4) for c in choice.candidates[:2]] == [314.3823, 162.8324]
    assert (choice.k, sorted(choice.sizes)) == (3, [77, 100, 123])


def test_the_true_k_of_r15_is_found(shared):
    choice = fit(entry={"name": "r15"}, k="2..30").choice
    assert (choice.k, choice.warnings) == (15, ())


@pytest.mark.parametrize("name", LABELLED)
def test_the_labelled_sets_show_clusters_whatever_the_range(shared, name):
    assert find_structure(load(name).points, 2, 0).clustered


@pytest.mark.parametrize("features", [1, 2, 30])
@pytest.mark.parametrize("stretch", [1, 20])
def test_noise_shows_no_clusters_and_separate_groups_do(features, stretch):
    rng, shape = np.random.RandomState(features), (150, features)
    widths = np.geomspace(stretch, 1, features)
    uniform, normal = rng.uniform(size=shape) * widths, rng.normal(size=shape) * widths
    assert not find_structure(uniform, 2, 0).clustered
    assert not find_structure(normal + 1e9, 2, 0).clustered
    normal[::2, 0] += 10 * stretch
    assert find_structure(normal, 2, 0).clustered


def test_noise_is_flagged_in_the_summary():
    results = fit(np.random.RandomState(0).uniform(size=(200, 2)), k="2..4")
    assert "no real clusters" in fit_text(results.choice, results.config)


def test_score_agrees_with_scikit_learn(cli, blobs):
    found = json.loads(cli("score", "blobs.csv", "--labels", "kind", "--json").stdout)
    assert list(found) == ["dunn", "silhouette", "davies_bouldin", "calinski_harabasz"]
    for name in list(found)[1:]:
        expected = getattr(metrics, f"{name}_score")(blobs, np.arange(90) % 3)
        assert found[name] == pytest.approx(expected)


def test_score_takes_any_index_and_explains_an_undefined_one(cli):
    Path("t.csv").write_text('"a,b",y,group\n0,0,p\n2,0,p\n10,5,q\n14,5,q\n', encoding="utf-8")
    words = "score", "t.csv", "--labels", "group", "--metric", "manhattan", "--index", "gdi21"
    assert cli(*words, "--columns", '"a,b"').stdout.split() == ["gdi21", "3.5"]
    undefined = cli(*words, "--columns", "y", "--json")
    assert json.loads(undefined.stdout) == {"gdi21": None}
    assert "gdi21 is undefined: no diameter" in undefined.stderr
    assert "Did you mean 'dunn'?" in cli(*words, "--index", "dun").stderr


def test_score_leaves_out_rows_with_no_label(cli):
    Path("t.csv").write_text("x,group\n0,p\n2,p\n7,\n10,q\n14,q\n", encoding="utf-8")
    result = cli("score", "t.csv", "--labels", "group", "--index", "dunn")
    assert result.stdout.split() == ["dunn", "2"]
    assert "4 of 5" in result.stderr


def test_labels_from_a_file_with_decimal_commas_score_the_same(cli):
    text = "a;b\n950;1,5\n1.200;2,5\n980;1,7\n5.200;8,5\n5.900;9,5\n5.400;9,1\n"
    Path("de.csv").write_text(text, encoding="utf-8")
    fitted = json.loads(cli("fit", "de.csv", "-k", "2", "--json").stdout)
    scored = cli("score", "results/de/labels.csv", "--labels", "cluster", "--json")
    assert json.loads(scored.stdout) == pytest.approx(fitted["indices"])


@pytest.mark.parametrize(("levels", "features"), [(10, 1), (5, 1), (3, 2), (4, 2)])
def test_whole_number_noise_has_no_clusters(levels, features):
    ratings = np.random.RandomState(0).randint(levels, size=(300, features))
    warnings = " ".join(fit(ratings).choice.warnings)
    assert "no real clusters" in warnings
    assert "..20" not in warnings  # there are not that many distinct points


def test_errors_about_rows_point_into_the_file(cli):
    Path("t.csv").write_text("Title\n\na,b\n1,2\n,1\n4,1\n0,0\n5,5\n", encoding="utf-8")
    assert "undefined for line 7" in cli("fit", "t.csv", "--metric", "cosine").stderr
    Path("t.csv").write_text("a,b\n1,2\n3,\n4,\n5,\n", encoding="utf-8")
    assert "Left out 3 rows with a missing value in 'b'" in cli("fit", "t.csv").stderr


def test_centers_far_from_the_origin_print_apart():
    results = fit(1e12 + np.array([0, 1, 2, 100, 101, 102]), k=2)
    text = fit_text(results.choice, results.config)
    assert "1000000000001" in text
    assert "1000000000101" in text
