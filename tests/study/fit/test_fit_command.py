import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import kmexp

pytestmark = pytest.mark.usefixtures("no_figures")

RELEASED_KEYS = {"k", "metric", "sse", "cost", "sizes", "centers", "features", "rows_used", "notes"}
RELEASED_KEYS |= {"rows_given", "indices", "estimated", "votes", "candidates", "warnings", "run"}


def test_the_command_prints_json_and_writes_labels(cli, blobs):
    options = "-k", "2,3..4", "--labels", "kind", "--scale", "minmax", "--json"
    result = cli("fit", "blobs.csv", *options)
    found = json.loads(result.stdout)
    assert set(found) >= RELEASED_KEYS
    assert (found["verdict"], found["scale"], found["metric"]) == ("groups", "minmax", "euclidean")
    assert (found["k"], found["sizes"], found["rows_used"]) == (3, [30, 30, 30], 90)
    assert (found["features"], found["warnings"], found["estimated"]) == (["x", "y"], [], [])
    assert set(found["votes"].values()) == {3}
    assert found["agreement"]["ari"] == 1
    assert "labels.csv" in result.stderr

    rows = pd.read_csv("results/blobs/labels.csv")
    assert list(rows) == ["x", "y", "kind", "cluster", "distance_to_center"]
    assert found["centers"] == pytest.approx(rows.groupby("cluster")[["x", "y"]].mean().to_numpy())
    scaled = (blobs - blobs.min(axis=0)) / np.ptp(blobs, axis=0)
    assert found["indices"]["silhouette"] == pytest.approx(silhouette_score(scaled, rows.cluster))
    offsets = scaled - pd.DataFrame(scaled).groupby(rows.cluster).transform("mean").to_numpy()
    assert rows["distance_to_center"].to_numpy() == pytest.approx(np.hypot(*offsets.T), rel=1e-5)


def test_the_command_and_the_library_write_the_same_folder(cli, blobs, contents):
    words = "-k", 3, "--exclude", "kind", "--init", "random", "--runs", 2, "--seed", 3
    result = cli("fit", "blobs.csv", *words, "--center", "median", "--metric", "manhattan")
    options = {"init": "random", "runs": 2, "seed": 3, "center": "median", "metric": "manhattan"}
    found = kmexp.fit("blobs.csv", 3, exclude="kind", **options)
    assert contents(found.save("mine")) == contents(Path("results/blobs"))
    assert result.stdout.splitlines()[0] == str(found).splitlines()[0]


def test_clusters_csv_has_a_row_for_each_cluster(cli, shop):
    cli("fit", "shop.csv")
    clusters = pd.read_csv("results/shop/clusters.csv")
    assert clusters[["cluster", "size"]].to_numpy().tolist() == [[0, 60], [1, 40], [2, 20]]
    incomes = shop.groupby("kind")["income"].mean()[["student", "banker", "retired"]]
    assert clusters["income"].tolist() == pytest.approx(incomes.tolist())


def test_the_added_columns_are_no_features_however_often_they_are_read_back(cli, shop):
    first, table = json.loads(cli("fit", "shop.csv", "--json").stdout), "results/shop/labels.csv"
    scored = cli("score", table, "--labels", "cluster", "--scale", first["scale"], "--json")
    assert json.loads(scored.stdout) == pytest.approx(first["indices"])
    cli("predict", "results/shop", table, "--out", table := "predicted.csv")
    for out in "second", "third":
        again = json.loads(cli("fit", table, "--out", out, "--json").stdout)
        assert (again["features"], again["centers"]) == (first["features"], first["centers"])
        table = f"{out}/labels.csv"


def test_labels_from_a_file_with_decimal_commas_score_the_same(cli):
    text = "a;b\n950;1,5\n1.200;2,5\n980;1,7\n5.200;8,5\n5.900;9,5\n5.400;9,1\n"
    Path("de.csv").write_text(text, encoding="utf-8")
    fitted = json.loads(cli("fit", "de.csv", "-k", "2", "--scale", "none", "--json").stdout)
    scored = cli("score", "results/de/labels.csv", "--labels", "cluster", "--json")
    assert json.loads(scored.stdout) == pytest.approx(fitted["indices"])


def test_estimates_are_marked_everywhere():
    points = np.random.RandomState(0).normal(size=(20_000, 6)) + np.arange(20_000)[:, None] % 2 * 9
    found = kmexp.fit(points, 2)
    assert "silhouette" in found.to_dict()["estimated"]
    assert "sample" in str(found)
    notes = pd.read_csv(found.save("out") / "runs.csv")["note"]
    assert notes.str.contains("silhouette: estimated").all()


def test_errors_name_flags_and_point_into_the_file(cli):
    Path("t.csv").write_text("Title\n\na,b\n1,2\n3,1\n4,1\n0,0\n5,5\n", encoding="utf-8")
    assert "undefined for line 7" in cli("fit", "t.csv", "--metric", "cosine").stderr
    Path("t.csv").write_text("a,b,town\n1.5,2,Ayr\n1.5,2,Bath\n1.5,2,Ayr\n", encoding="utf-8")
    result = cli("fit", "t.csv")
    assert result.exit_code == 1
    assert "--columns" in result.stderr
    assert "'town'" in result.stderr
    assert not Path("results").exists()


def test_a_folder_that_is_taken_is_refused_before_the_table_is_read(cli):
    Path("taken").mkdir()
    Path("taken/thesis.txt").touch()
    assert "thesis.txt" in cli("fit", "absent.csv", "--out", "taken").stderr


def test_piped_output_has_no_progress_bar_and_survives_any_encoding(command, shop):
    shop.rename(columns={"age": "年齢"}).to_csv("shop.csv", index=False)
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "fit", "shop.csv"], capture_output=True, env=variables)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(b"Verdict: groups")
    assert not set(done.stderr) & set(b"\r\x1b%")
    assert "data:image/png" in Path("results/shop/report.html").read_text(encoding="utf-8")


def test_the_manuals_example_runs_and_prints_what_the_manual_shows(cli):
    page = (Path(__file__).parents[3] / "docs/own-data.md").read_text(encoding="utf-8")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert names["later"].predict(names["customers"]).equals(names["found"].labels)
    command, *shown = re.search(r"```console\n\$ kmexp (.*?)```", page, re.DOTALL)[1].splitlines()
    printed = cli(*command.split()).stdout.replace(os.sep, "/").splitlines()
    assert [line for line in shown if line not in [*printed, "…"]] == []
