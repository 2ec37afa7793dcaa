import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from kmexp.report.figures.boxes import box_plots
from kmexp.report.figures.canvas import render
from kmexp.report.figures.scatter import (
    MAX_POINTS,
    View,
    color_numbers,
    numbered_clusters,
    shown_rows,
)


def small_scatter(names=("x", "y")):
    points = np.random.RandomState(0).normal(size=(20, 2))
    views = [View.of(points, names)]
    return lambda: numbered_clusters(views, points, np.arange(20) % 2, points[:2], np.arange(2))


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


def test_boxes_are_matplotlibs():
    values = np.random.RandomState(3).lognormal(size=60)
    runs = pd.DataFrame({"dataset": "a", "metric": "euclidean", "k": 3, "dunn": values})
    (ax,) = box_plots(runs, "k", "dunn", "Dunn", {"a": None}).axes
    (expected,) = boxplot_stats(values)
    whisker, box, _, median = (drawn.get_paths()[0].vertices[:, 1] for drawn in ax.collections)
    assert whisker == pytest.approx([expected["whislo"], expected["whishi"]])
    assert [box.min(), median[0], box.max()] == pytest.approx(
        [expected[q] for q in ("q1", "med", "q3")]
    )
    assert sorted(ax.lines[0].get_ydata()) == sorted(expected["fliers"])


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
    rows = shown_rows(labels)
    assert len(rows) == pytest.approx(MAX_POINTS, rel=0.1)
    assert labels[rows].sum() == 3


def test_the_view_of_many_features_is_scikit_learns_pca():
    points = np.random.RandomState(0).normal(size=(200, 5)) * [5, 1, 3, 1, 1] + 1e6
    expected = PCA(2, svd_solver="full").fit_transform(points)
    assert View.of(points, "abcde")(points) == pytest.approx(expected, abs=1e-6)
