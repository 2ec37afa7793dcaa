import math
from unittest import mock

import brute
import numpy as np
import pytest
from samples import AWKWARD, blobs
from scipy.stats import spearmanr
from sklearn.cluster import KMeans

import kmexp
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.kmeans.assign_bounds import BoundsAssigner
from kmexp.core.kmeans.assign_boxes import BoxAssigner
from kmexp.core.kmeans.assign_screen import ScreenAssigner
from kmexp.core.kmeans.centers import CENTERS

COORDINATE_METRICS = [name for name in METRICS if name not in brute.ANGULAR]


def fit_by_each_assigner(points, k, **options):
    """Yield the fit of each assigner that serves the metric, whichever kmexp would choose."""
    is_euclidean = METRICS[options.get("metric", "euclidean")].is_euclidean
    for assigner in (BoxAssigner, BoundsAssigner, ScreenAssigner)[: 2 + is_euclidean]:
        with mock.patch("kmexp.core.kmeans.lloyd._assigner", assigner):
            yield kmexp.kmeans(points, k, **options)


def assert_same_as_brute_force(points, start, metric, center, **options):
    labels, centers, iterations, stop = brute.lloyd(points, start, metric, center, 25, **options)
    clustered = brute.normalised(points, metric)
    cost = brute.distances(clustered, centers, metric)[np.arange(len(points)), labels].sum()
    sse = ((clustered - centers[labels]) ** 2).sum()
    arguments = {"metric": metric, "init": start, "center": center, "max_iter": 25}
    for result in fit_by_each_assigner(points, len(start), **arguments):
        np.testing.assert_array_equal(result.labels, labels)
        np.testing.assert_allclose(result.centers, centers, 1e-9, 1e-14 * abs(centers).max())
        assert (result.iterations, result.stop) == (iterations, stop)
        assert (result.cost, result.sse) == pytest.approx((cost, sse), rel=1e-9, abs=0)


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("metric", COORDINATE_METRICS)
def test_pruned_fit_equals_brute_force(metric, kind, center):
    rng = np.random.default_rng(list(f"{metric} {kind} {center}".encode()))
    for rows, features, k in (
        (90, 1, 4),
        (400, 2, 9),
        (150, 3, 20),
        (60, 7, 5),
        (50, 11, 3),
        (70, 19, 18),
    ):
        points = AWKWARD[kind](rng, rows, features)
        start = points[rng.integers(rows, size=k)]  # repeats leave clusters empty
        assert_same_as_brute_force(points, start, metric, center)


@pytest.mark.parametrize("features", [2, 5, 12, 130])
@pytest.mark.parametrize("metric", COORDINATE_METRICS)
def test_many_clusters_equal_brute_force(metric, features):
    points = blobs(np.random.default_rng(features), 4500, features, spread=6).round()
    assert_same_as_brute_force(points, points[:70], metric, "mean", mean=lambda rows: rows.mean(0))


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("metric", sorted(brute.ANGULAR))
def test_similarity_metrics_equal_brute_force(metric, center):
    # Ranks of few features tie exactly, and then rounding, not the method, picks the center.
    for features in (31, 60) if metric == "spearman" else (3, 20):
        points = blobs(np.random.default_rng(features), 200, features, spread=3)
        assert_same_as_brute_force(points, points[:4], metric, center)


@pytest.mark.parametrize("features", [2, 16])
def test_agrees_with_scikit_learn(features):
    points = blobs(np.random.default_rng(1), 3000, features, spread=4)
    theirs = KMeans(10, init=points[:10], n_init=1, tol=0).fit(points)
    ours = kmexp.kmeans(points, 10, init=points[:10])
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    assert ours.iterations == theirs.n_iter_
    assert ours.sse == pytest.approx(theirs.inertia_)


def test_empty_cluster_takes_the_farthest_point():
    result = kmexp.kmeans([0, 2, 10, 14], 3, init=[1, 12, 100])
    assert result.labels.tolist() == [0, 0, 2, 1]
    assert result.sse == 2


def test_cycle_is_noticed():
    points = np.array([(15, 13), (9, 11), (9, 17), (16, 13), (17, 2), (16, 16), (0, 11)], float)
    result = kmexp.kmeans(points, 2, metric="canberra", init=points[:2])
    assert result.stop == "cycle"
    assert result.iterations == brute.lloyd(points, points[:2], "canberra")[2]


def test_manhattan_defaults_to_the_median():
    assert kmexp.kmeans([0, 0, 9], 1, metric="manhattan").cost == 9
    assert kmexp.kmeans([0, 0, 9], 1, metric="manhattan", center="mean").cost == 12


def test_constant_column_changes_nothing():
    points = blobs(np.random.default_rng(3), 500, 2)
    padded = np.column_stack([points, np.full(500, 1e19 / 3)])
    plain, wide = (kmexp.kmeans(rows, 6, init="random") for rows in (points, padded))
    np.testing.assert_array_equal(plain.labels, wide.labels)
    assert plain.sse == pytest.approx(wide.sse)


def test_trace_falls_to_the_result_and_changes_nothing():
    points = blobs(np.random.default_rng(4), 800, 2, spread=3)
    plain, traced = (kmexp.kmeans(points, 8, init="random", trace=on) for on in (False, True))
    assert len(traced.trace) == plain.iterations
    assert traced.trace[-1] == (plain.sse, plain.cost)
    assert (np.diff([sse for sse, _ in traced.trace]) <= 0).all()


@pytest.mark.parametrize("metric", METRICS)
def test_distances_equal_scipy(metric):
    rng = np.random.default_rng(5)
    a, b = AWKWARD["zeros"](rng, 40, 21), AWKWARD["ties"](rng, 19, 21)
    for pair in (a, b), (b, a):
        found = METRICS[metric].pairwise(*map(METRICS[metric].embed, pair))
        if metric == "spearman":
            expected = 1 - spearmanr(*pair, axis=1).statistic[: len(found), len(found) :]
        else:
            expected = brute.distances(*pair, metric)
        np.testing.assert_allclose(found, expected)


def test_breaking_off_for_ctrl_c_changes_nothing(monkeypatch):
    points = blobs(np.random.default_rng(6), 5000, 9, spread=5)
    whole = kmexp.kmeans(points, 9, init="random")
    for module in "assign_boxes", "passes":
        monkeypatch.setattr(f"kmexp.core.kmeans.{module}.TERMS_PER_CALL", 20_000)
    for in_pieces in fit_by_each_assigner(points, 9, init="random"):
        np.testing.assert_array_equal(in_pieces.labels, whole.labels)
        assert in_pieces.iterations == whole.iterations


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("metric", sorted(brute.ANGULAR))
def test_predict_gives_the_labels_of_a_converged_fit_on_sparse_counts(metric, center):
    converged = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = 80, (12, 40)[seed % 2]
        points = rng.integers(1, 4, shape) * (rng.random(shape) < 0.25)
        points[np.arange(80), rng.integers(shape[1], size=80)] = 4
        for result in fit_by_each_assigner(points, 4, metric=metric, center=center, init="random"):
            if result.stop == "converged":
                converged += 1
                np.testing.assert_array_equal(result.predict(points), result.labels)
    assert converged > 60


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("metric", ["cosine", "pearson"])
def test_rows_that_share_a_profile_are_one_point(metric, center):
    rng = np.random.default_rng(7)
    profiles = rng.integers(4, size=90)
    points = rng.normal(size=(4, 6))[profiles] * rng.uniform(0.5, 3, (90, 1))
    points += rng.normal(size=(90, 1)) * (metric == "pearson")
    with pytest.raises(kmexp.KmexpError, match="only 4 distinct points"):
        kmexp.kmeans(points, 5, metric=metric, center=center)
    for init in "random", "uniform", points[profiles == 0][:4]:
        result = kmexp.kmeans(points, 4, metric=metric, center=center, init=init)
        np.testing.assert_array_equal(result.predict(points), result.labels)
        assert len(set(zip(profiles, result.labels, strict=True))) == 4


def test_row_norms_are_summed_in_one_fixed_order():
    """Plain Python floats, which round the same way everywhere, give the very same bits."""
    points = np.random.default_rng(8).normal(size=(20, 37))
    for row, found in zip(points, METRICS["cosine"].embed(np.asfortranarray(points)), strict=True):
        scaled, sums = (row / abs(row).max()).tolist(), [0.0] * 16
        for feature, value in enumerate(scaled):
            sums[feature % 16] += value * value
        while half := len(sums) // 2:
            sums = [sums[lane] + sums[half + lane] for lane in range(half)]
        assert found.tolist() == [value / math.sqrt(sums[0]) for value in scaled]
