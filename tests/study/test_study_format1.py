"""Folders that kmexp 0.1.0 wrote. They are frozen: if a test fails, mend the reader."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.distance import cdist

from kmexp.study.files.manifest import library_versions, read_manifest, write_manifest
from kmexp.study.results import Results
from kmexp.study.runner import run_study

TABLES = "runs.csv", "centroids.csv", "trace.csv"


@pytest.fixture
def old():
    """A config and its table, with the study finished, and interrupted after six of its fits."""
    return Path(shutil.copytree(Path(__file__).with_name("format1_study"), "old"))


def tables(folder):
    return [(folder / name).read_bytes() for name in TABLES]


def test_a_fit_opens_as_a_study():
    results = Results.open(Path(__file__).with_name("format1"))
    row = results.runs.iloc[-1]
    assert results.runs["k"].tolist() == [2, 3]
    assert sorted(np.bincount(results.labels(row))) == [8, 8, 8]
    assert results.trace["sse"].iloc[-1] == row["sse"]
    assert results.dataset("tiny").features == ("x", "y")
    assert (results.choice.k, results.true_k("tiny")) == (3, 3)


def test_a_study_opens_whole_and_is_left_unchanged(old, contents):
    table = np.loadtxt(old / "tiny.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    (old / "tiny.csv").unlink()
    before = contents(old)
    results = Results.open(old / "finished")
    assert set(results.runs["stop"]) == {"converged", "max_iter"}
    assert results.scaling("tiny").undo(results.dataset("tiny").points) == pytest.approx(table)
    for row in results.runs.to_dict("records"):
        points = results.dataset(row["dataset"]).points
        distances = cdist(points, results.centers(row), row["metric"])
        assert np.choose(results.labels(row), distances.T).sum() == pytest.approx(row["cost"])
    assert contents(old) == before


def test_a_finished_study_counts_as_the_same_study(old):
    before = tables(old / "finished")
    assert tables(run_study(old / "study.toml", old / "finished")) == before


@pytest.mark.parametrize("same_versions", [True, False])
def test_an_unfinished_study_goes_on(old, caplog, same_versions):
    draft = old / "unfinished/kmexp-unfinished"
    versions = library_versions() if same_versions else {"kmexp": "0"}
    write_manifest(draft, replace(read_manifest(draft), versions=versions))
    caplog.set_level("INFO", "kmexp")
    assert tables(run_study(old / "study.toml", draft.parent)) == tables(old / "finished")
    assert ("Resuming after 6 of 8" if same_versions else "Starting over") in caplog.text
