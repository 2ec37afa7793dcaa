import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import kmexp
from kmexp.core.geometry.metrics import METRICS
from kmexp.data.catalogue.sets import CATALOGUE, GROUPS
from kmexp.study.config import parse_config
from kmexp.study.results import Results
from kmexp.study.runner import run_study


def study(**settings):
    return Results.open(run_study(parse_config(settings), "out", force=True))


def test_every_row_of_the_paper_matches_the_reference(require_sets, reference):
    require_sets("s1", "s2", "s3", "s4")
    runs = Results.open(run_study("paper")).runs
    expected = pd.read_csv(reference / "paper_runs.csv")
    pd.testing.assert_frame_equal(runs[list(expected)], expected, rtol=1e-9, atol=0)


def test_another_seed_matches_brute_force(require_sets, monkeypatch):
    require_sets("s2", "s3")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks/baselines")
    import plain_study as plain

    grid = {"metrics": list(plain.SCIPY_NAMES), "k": [9, 21], "init": "random", "center": "mean"}
    results = study(datasets=["s2", "s3"], runs=2, seed=7, **grid)
    assert len(results.runs) == 32
    for row in results.runs.to_dict("records"):
        points, metric = results.dataset(row["dataset"]).points, row["metric"]
        start = plain.random_start(points, row["k"], 7, row["run"])
        labels, iterations = plain.lloyd(points, start, metric)
        assert row["iterations"] == iterations
        assert row["dunn"] == pytest.approx(plain.dunn(points, labels, metric), rel=1e-9)
        assert np.array_equal(results.labels(row), labels)
        to_centers = cdist(points, results.centers(row), plain.SCIPY_NAMES[metric])
        assert row["cost"] == pytest.approx(to_centers.min(axis=1).sum())


def test_a_long_study_begins_with_the_runs_of_a_short_one(require_sets):
    """Only the long one has a spanning tree, and batches that are taken in several parts."""
    require_sets("s3")
    grid = {"datasets": ["s3"], "k": [4], "init": "random", "indices": ["dunn"]}
    short = study(runs=60, **grid).runs
    pd.testing.assert_frame_equal(study(runs=500, **grid).runs[:60], short, check_exact=True)


def test_the_dogs_give_the_articles_errors(require_sets):
    require_sets("dogs")
    results = Results.open(run_study("dogs"))
    best = results.runs.loc[results.runs.groupby("k")["cost"].idxmin()]
    assert best["sse"].round(4).tolist() == [314.3823, 162.8324]
    ends = results.trace.groupby(["k", "run"]).last()
    assert ends["sse"].tolist() == results.runs["sse"].tolist()
    assert ends["iteration"].tolist() == results.runs["iterations"].tolist()


def test_the_bytes_do_not_depend_on_the_jobs(config, blobs, contents):
    path = config(
        metrics=["euclidean", "manhattan"], init=["random", "refined"], trace=True, runs=9
    )
    one, many = (contents(run_study(path, f"jobs{jobs}", jobs)) for jobs in (1, 5))
    assert one == many


def test_truth_starts_only_at_the_true_k_and_auto_is_resolved(config, blobs):
    path = config(init=["truth", "maxmin"], center=["auto", "median"], metrics="manhattan", runs=1)
    runs = Results.open(run_study(path)).runs
    cells = [[2, "maxmin", "median"], [3, "truth", "median"], [3, "maxmin", "median"]]
    assert runs[["k", "init", "center"]].to_numpy().tolist() == cells
    assert runs.loc[1, ["centroid_index", "ari", "nmi"]].tolist() == [0, 1, 1]


def test_undefined_and_estimated_indices_are_noted():
    runs = study(datasets="g1", k=[1, 2], runs=1, indices=["dunn", "silhouette"], sample=200).runs
    assert runs["dunn"].isna().tolist() == [True, False]
    assert runs["note"].tolist() == [
        "dunn: only one cluster; silhouette: only one cluster",
        "silhouette: estimated on a sample of 200 rows",
    ]


@pytest.mark.parametrize("centroids", [True, False])
@pytest.mark.parametrize("max_iter", [1, 1000])
def test_labels_and_centers_are_those_of_the_fit(centroids, max_iter):
    points = np.random.RandomState(1).uniform(1, 9, (60, 4))
    np.save("noise.npy", points)
    grid = {"metrics": list(METRICS), "k": 4, "runs": 2, "init": "random", "max_iter": max_iter}
    results = study(datasets={"path": "noise.npy"}, centroids=centroids, **grid)
    for _, row in results.runs.iterrows():
        settings = {"metric": row["metric"], "run": row["run"], "max_iter": max_iter}
        fit = kmexp.kmeans(points, 4, init="random", **settings)
        assert np.array_equal(results.labels(row), fit.labels)
        assert np.array_equal(results.centers(row), fit.centers)
        assert row["sse"] == fit.sse


@pytest.mark.parametrize("scale", ["standard", "log"])
def test_a_moved_folder_opens_without_its_table(blobs, tmp_path, scale):
    table = {"path": str(tmp_path / "blobs.csv"), "scale": scale}
    study(datasets=["g1", table], k=3, runs=1)
    shutil.move("out", "moved")
    Path("blobs.csv").unlink()
    results = Results.open("moved")
    assert tmp_path.name not in Path("moved/study.json").read_text(encoding="utf-8")
    assert results.scaling("blobs").undo(results.dataset("blobs").points) == pytest.approx(blobs)
    assert results.runs["ari"].isna().tolist() == [False, True]
    assert (results.true_k("g1"), results.true_k("blobs")) == (15, None)


@pytest.mark.parametrize("name", ["=1+1", "NA", 'a,"b"', "007", "größe"])
def test_users_names_stay_text(name):
    Path("t.csv").write_text('=cmd(),"a,b"\n1.5,2\n2.5,7\n9.5,3\n', encoding="utf-8")
    results = study(datasets={"path": "t.csv", "name": name}, k=2, runs=1)
    assert results.runs["dataset"].tolist() == [name]
    assert results.centers(results.runs.iloc[0]).shape == (2, 2)
    cells = pd.read_csv("out/centroids.csv", dtype=str, keep_default_na=False)
    assert cells["feature"].tolist() == ["'=cmd()", "a,b"] * 2
    assert not cells["dataset"].str.startswith("=").any()


def test_a_group_stands_for_its_sets_unless_one_has_its_own_entry():
    wine = {"name": "wine", "scale": "log"}
    entries = parse_config(
        {"datasets": [{"name": "uci", "scale": "minmax"}, wine], "k": 2}
    ).datasets
    assert {entry.name: entry.scale for entry in entries} == {
        **dict.fromkeys(GROUPS["uci"], "minmax"),
        "wine": "log",
    }
    assert len(parse_config({"datasets": ["all", "uci", "iris"], "k": 2}).datasets) == len(
        CATALOGUE
    )


def test_noise_points_are_clustered_but_have_no_class(require_sets):
    require_sets("ring_noisy")
    results = study(datasets="ring_noisy", k="truth", runs=1)
    row, classes = results.runs.iloc[0], results.dataset("ring_noisy").classes
    known, labels = classes >= 0, results.labels(row)
    assert 0 < known.sum() < len(labels)
    assert row["k"] == len(set(classes[known]))
    pair = classes[known], labels[known]
    assert row["ari"] == pytest.approx(adjusted_rand_score(*pair))
    assert row["nmi"] == pytest.approx(normalized_mutual_info_score(*pair))


def test_run_prints_a_summary_and_loads_no_heavy_library(config):
    script = """
import sys
from kmexp.cli import main
main(sys.argv[1:], standalone_mode=False)
heavy = {"pandas", "scipy.stats", "scipy.special", "matplotlib", "requests", "distributed"}
print(sorted(heavy & set(sys.modules)))
"""
    words = [sys.executable, "-c", script, "run", "--config", config(datasets=["g1"])]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("6 fits in ")
    assert done.stdout.endswith("[]\n")
    assert done.stderr == ""  # a pipe gets no progress bar
