import brute
import numpy as np
import pytest
from bkmeans import BKMeans
from samples import AWKWARD
from sklearn.datasets import make_blobs

import kmexp
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.core.kmeans.starts import STARTS, Request
from kmexp.data.catalogue.sets import load


def start(points, name, k, metric="euclidean", seed=3, run=2):
    return STARTS[name](Request(Space(points, metric), k, "mean", (seed, run), None))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("init", [name for name in STARTS if name != "truth"])
def test_every_start_is_seeded_and_fills_every_cluster(init, metric):
    for features in 5, 13:
        points = AWKWARD["duplicates"](np.random.default_rng(0), 200, features)
        for k in 1, 2, 9:
            first, again = (kmexp.kmeans(points, k, metric=metric, init=init) for _ in range(2))
            np.testing.assert_array_equal(first.labels, again.labels)
            assert set(first.labels) == set(range(k))


@pytest.mark.parametrize("init", [name for name in STARTS if name != "truth"])
def test_as_many_clusters_as_distinct_points(init):
    assert kmexp.kmeans([1, 1, 1, 5, 5, 9], 3, init=init).sse == 0
    assert kmexp.kmeans([1, 5, 9], 3, init=init).sse == 0


def test_random_takes_the_first_distinct_points_of_the_shuffle():
    points = np.r_[np.zeros(2000), 1:6]
    shuffled = points[np.random.RandomState([3, 2]).permutation(len(points))]
    assert start(points, "random", 4).ravel().tolist() == list(dict.fromkeys(shuffled))[:4]


def test_uniform_spans_each_range():
    expected = np.random.RandomState([3, 2]).uniform([0, -5], [1, 50], (2, 2))
    np.testing.assert_array_equal(start([[0, 50], [1, -5]], "uniform", 2), expected)


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_maxmin_takes_the_farthest_point_each_time(metric):
    points = AWKWARD["ties"](np.random.default_rng(1), 300, 2)
    centers = start(points, "maxmin", 8, metric)
    for count in range(1, 8):
        farthest = brute.distances(points, centers[:count], metric).min(axis=1).argmax()
        np.testing.assert_array_equal(centers[count], points[farthest])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_kmeans_plus_plus_draws_by_squared_distance(metric):
    # From 0, each of two trials draws 3 with chance 9/10, and 3 is kept if it is drawn at all.
    points = np.r_[np.zeros(998), 1, 3]
    seconds = [start(points, "kmeans++", 2, metric, run=run)[1, 0] for run in range(1500)]
    assert seconds.count(1) / 1500 == pytest.approx(0.01, abs=0.008)


@pytest.mark.parametrize("metric", METRICS)
def test_refined_finds_every_cluster_in_many_dimensions(metric):
    points, classes = make_blobs(1500, 24, centers=30, cluster_std=2.5, random_state=0)
    space = Space(points, metric)
    truth = Truth(space, classes)
    for run in 1, 2, 3:
        result = fit_kmeans(space, 30, run=run)
        assert truth.scores(result.labels, result.centers)["centroid_index"] == 0


def test_refined_on_a_sample_keeps_tiny_far_clusters():
    points, _ = make_blobs(200_000, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    points[:4] += 5000
    points[4:8] -= 5000
    for seed in range(3):
        sizes = np.sort(np.bincount(kmexp.kmeans(points, 5, seed=seed).labels))
        assert sizes[:2].tolist() == [4, 4]
        assert sizes[2] > 66_000


@pytest.mark.parametrize("name", ["s4", "a3", "unbalance", "d31"])
def test_refined_matches_bkmeans(require_sets, name):
    require_sets(name)
    data = load(name)
    space = Space(data.points, "euclidean")
    truth = Truth(space, data.classes)
    fits = [fit_kmeans(space, truth.k, run=run) for run in range(1, 6)]
    assert all(truth.scores(fit.labels, fit.centers)["centroid_index"] == 0 for fit in fits)
    theirs = [
        BKMeans(n_clusters=truth.k, random_state=run).fit(data.points).inertia_ for run in range(5)
    ]
    assert 0.99 < np.mean([fit.sse for fit in fits]) / np.mean(theirs) <= 1.0001


def test_the_papers_one_printed_value_less_its_lost_zero(require_sets):
    require_sets("s1")
    data = load("s1")
    space = Space(data.points, "canberra")
    result = fit_kmeans(space, 15, "truth", true_centers=Truth(space, data.classes).centers)
    dunn = kmexp.dunn(data.points, result.labels, metric="canberra")
    assert dunn == pytest.approx(0.0022450103, abs=5e-11)
