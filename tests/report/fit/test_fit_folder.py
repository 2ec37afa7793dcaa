"""The commands that report on the folder of a fit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from kmexp import KmexpError, fit, write_report

FORMAT_1 = Path(__file__).parents[2] / "study" / "format1"


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "old")


def figures(folder, suffix):
    return {path.stem.split("-")[0]: path for path in (folder / "figures").glob(f"*.{suffix}")}


@pytest.mark.parametrize(("suffix", "bitmap"), [("svg", b"<image"), ("pdf", b"/Subtype /Image")])
def test_every_figure_comes_as_a_vector(kmexp, copy, suffix, bitmap):
    assert kmexp("report", copy, "--format", suffix, "--jobs", 1).startswith("Verdict: groups.")
    assert figures(copy, suffix).keys() == figures(copy, "png").keys() >= {"scatter", "pca"}
    kmexp("plot", "clusters", copy, "--format", suffix)
    assert figures(copy, suffix).keys() >= {"pairs", "profiles", "silhouette"}
    assert not any(bitmap in path.read_bytes() for path in figures(copy, suffix).values())


def test_convergence_is_drawn_only_when_asked_for(kmexp, copy):
    assert "convergence" not in figures(copy, "png")
    kmexp("plot", "convergence", copy)
    assert "convergence" in figures(copy, "png")


def test_an_edited_clusters_csv_outlives_a_new_report(copy):
    (copy / "clusters.csv").write_text("cluster,my name\n0,students\n")
    write_report(copy)
    assert (copy / "clusters.csv").read_text() == "cluster,my name\n0,students\n"


def test_a_format_1_fit_gets_a_report_and_is_left_as_it_was(kmexp, old):
    assert kmexp("report", old).startswith("Verdict: ")
    kmexp("plot", "clusters", old)
    labels, clusters = pd.read_csv(old / "labels.csv"), pd.read_csv(old / "clusters.csv")
    means = labels.groupby("cluster").mean(numeric_only=True)
    features = means.columns.intersection(clusters.columns)
    assert len(features) > 1
    assert clusters[features].to_numpy() == pytest.approx(means[features].to_numpy())
    assert "silhouette" in figures(old, "png")
    assert all((old / path.name).read_bytes() == path.read_bytes() for path in FORMAT_1.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "jpg"}, "png"),
        ({"format": ["svg"]}, "png"),
        ({"threads": 0}, "threads"),
        ({"folder": None}, "named by a path"),
        ({"folder": "no such folder"}, "no such folder"),
    ],
)
def test_a_mistake_gets_a_message(copy, options, message):
    with pytest.raises(KmexpError, match=message):
        write_report(**{"folder": copy} | options)


def test_a_page_that_cannot_be_replaced_is_named(copy):
    (copy / "report.html").unlink()
    (copy / "report.html").mkdir()
    with pytest.raises(KmexpError, match=r"Cannot write .*report\.html"):
        write_report(copy)


@pytest.mark.parametrize("backend", ["module://matplotlib_inline.backend_inline", "absent_inline"])
def test_commands_work_on_other_peoples_machines(customers, old, tmp_path, backend):
    folder = fit(customers.rename(columns={"age": "年齢"}), 3).save(tmp_path / "new")
    commands = [["report", folder], ["plot", "clusters", folder], ["plot", "convergence", folder]]
    commands += [["anova", old], ["claims", old], ["plot", "boxplots", old]]
    script = (
        "from kmexp.cli import main\n"
        f"for words in {[list(map(str, words)) for words in commands]!a}:\n"
        "    main(words, standalone_mode=False)"
    )
    env = os.environ | {"MPLBACKEND": backend, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert r"High \u5e74\u9f62" in done.stdout.decode("cp1252")
    assert b"Glyph" not in done.stderr


def test_saving_a_fit_loads_no_slow_library(tmp_path):
    script = (
        "import sys, numpy, kmexp\n"
        "kmexp.fit(numpy.random.RandomState(0).normal(size=(60, 3))).save(sys.argv[1])\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert "matplotlib.figure" in loaded
    assert not {"statsmodels", "scipy.stats", "matplotlib.pyplot", "sklearn"} & set(loaded)
