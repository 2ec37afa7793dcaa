import brute
import numpy as np
import pytest
from samples import AWKWARD, blobs
from scipy.stats import spearmanr
from sklearn.cluster import KMeans

import kmexp
from kmexp.core.engine.threads import using
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.kmeans.centers import CENTERS

COORDINATE_METRICS = [name for name in METRICS if name not in brute.ANGULAR]


def assert_same_as_brute_force(points, start, metric, center, **options):
    result = kmexp.kmeans(points, len(start), metric=metric, init=start, center=center, max_iter=25)
    labels, centers, iterations, stop = brute.lloyd(points, start, metric, center, 25, **options)
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.centers, centers, rtol=1e-9, atol=1e-14 * abs(centers).max())
    assert (result.iterations, result.stop) == (iterations, stop)
    clustered = brute.normalised(points, metric)
    own = brute.distances(clustered, centers, metric)[np.arange(len(points)), labels]
    assert result.cost == pytest.approx(own.sum(), rel=1e-9, abs=0)
    assert result.sse == pytest.approx(((clustered - centers[labels]) ** 2).sum(), rel=1e-9, abs=0)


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


@pytest.mark.parametrize(("rows", "features"), [(320_000, 2), (20_000, 14)])
@pytest.mark.parametrize("center", CENTERS)
def test_threads_change_no_bit(rows, features, center):
    points = blobs(np.random.default_rng(2), rows, features, spread=3)
    fits = []
    for count in 1, 3:
        with using(count):
            fits.append(kmexp.kmeans(points, 7, init="kmeans++", center=center, max_iter=12))
    np.testing.assert_array_equal(fits[0].labels, fits[1].labels)
    np.testing.assert_array_equal(fits[0].centers, fits[1].centers)
    assert (fits[0].sse, fits[0].cost) == (fits[1].sse, fits[1].cost)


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


@pytest.mark.parametrize(("module", "features"), [("assign_boxes", 2), ("assign_bounds", 14)])
def test_breaking_off_for_ctrl_c_changes_nothing(module, features, monkeypatch):
    points = blobs(np.random.default_rng(6), 5000, features, spread=5)
    whole = kmexp.kmeans(points, 9, init="random")
    monkeypatch.setattr(f"kmexp.core.kmeans.{module}.TERMS_PER_CALL", 200_000)
    in_pieces = kmexp.kmeans(points, 9, init="random")
    np.testing.assert_array_equal(in_pieces.labels, whole.labels)
    assert in_pieces.iterations == whole.iterations
