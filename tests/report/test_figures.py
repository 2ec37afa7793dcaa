import os
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from kmexp.report.figures.boxes import box_plots
from kmexp.report.figures.canvas import render
from kmexp.report.figures.clusters import Axis, numbered_clusters
from kmexp.report.figures.scatter import MAX_POINTS, View, color_numbers
from kmexp.selection.for_figures import rows_to_draw


def small_scatter(names=("x", "y"), rows=20):
    columns = np.random.RandomState(0).normal(size=(2, rows))
    view = [Axis(name, own, own[:2]) for name, own in zip(names, columns, strict=True)]
    return lambda: numbered_clusters([view], np.arange(rows) % 2, np.arange(2))


@pytest.mark.parametrize(
    ("file_format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures_are_the_same_bytes_under_any_settings(file_format, start):
    first = render(small_scatter(), file_format)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        assert render(small_scatter(), file_format) == first
    assert first.startswith(start)


def test_names_are_not_read_as_mathematics():
    svg = render(small_scatter((r"$\nonsense$ in $$", "$a$")), "svg").decode()
    assert r"$\nonsense$ in $$" in svg
    assert "Oblique" not in svg


def test_tied_ratings_are_spread_out_but_never_into_the_next_rating():
    ratings, heights = np.arange(100) % 5 + 1.0, np.linspace(150, 200, 100)
    view = [Axis("rating", ratings, np.array([3.0])), Axis("height", heights, np.array([175.0]))]
    (ax,) = numbered_clusters([view], np.zeros(100, int), np.zeros(1, int)).axes
    xs, ys = ax.lines[0].get_data()
    assert len(set(xs)) == 100
    assert (xs.round().tolist(), ys.tolist()) == (ratings.tolist(), heights.tolist())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("rating (ties spread out)", "height")


def test_many_points_are_still_vectors():
    assert b"<image" not in render(small_scatter(rows=1500), "svg")


@pytest.mark.parametrize(
    ("backend", "kept"), [("svg", "svg"), ("not_installed_here", "None")], ids=["valid", "absent"]
)
def test_the_users_backend_is_kept_and_never_needed(backend, kept):
    script = (
        "import os, kmexp.report.figures.canvas as c, matplotlib\n"
        "assert c.render(lambda: c.panels(1, 1, (1, 1))[0], 'png')\n"
        "print(os.environ['MPLBACKEND'], matplotlib.get_backend(auto_select=False))"
    )
    env = os.environ | {"MPLBACKEND": backend}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.split() == [backend, kept]


def test_boxes_are_matplotlibs():
    values = np.random.RandomState(3).lognormal(size=60)
    runs = pd.DataFrame({"dataset": "a", "metric": "euclidean", "k": 3, "dunn": values})
    (ax,) = box_plots(runs, "k", "dunn", "Dunn", {"a": None}).axes
    (expected,) = boxplot_stats(values)
    *lines, dots = ax.collections
    whisker, box, _, median = (drawn.get_paths()[0].vertices[:, 1] for drawn in lines)
    assert whisker == pytest.approx([expected["whislo"], expected["whishi"]])
    assert [box.min(), median[0], box.max()] == pytest.approx(
        [expected[q] for q in ("q1", "med", "q3")]
    )
    assert sorted(dots.get_offsets()[:, 1]) == sorted(expected["fliers"])


@pytest.mark.parametrize("seed", range(20))
def test_near_clusters_differ_in_colour_at_k_21(seed):
    lattice = np.array([(x, y) for x in range(5) for y in range(5)], dtype=float)
    random = np.random.RandomState(seed)
    centers = random.permutation(lattice)[:21] + random.uniform(-0.1, 0.1, (21, 2))
    colors = color_numbers(centers)
    touching = (cdist(centers, centers) < 1.7) & ~np.eye(21, dtype=bool)
    assert not (touching & (colors[:, None] == colors)).any()


def test_a_sample_of_a_million_rows_keeps_a_tiny_cluster():
    labels = np.zeros(1_000_000, np.intp)
    labels[[5, 77, 999_999]] = 1
    rows = rows_to_draw(labels, MAX_POINTS)
    assert len(rows) == pytest.approx(MAX_POINTS, rel=0.1)
    assert labels[rows].sum() == 3


def test_the_view_of_many_features_is_scikit_learns_pca():
    points = np.random.RandomState(0).normal(size=(200, 5)) * [5, 1, 3, 1, 1] + 1e6
    expected = PCA(2, svd_solver="full").fit_transform(points)
    assert View.of(points, "abcde")(points) == pytest.approx(expected, abs=1e-6)
