import brute
import numpy as np
import pytest
from samples import AWKWARD, blobs
from sklearn import metrics as sk
from sklearn.datasets import load_iris

import kmexp
from kmexp.core.engine.threads import using
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.indices import INDICES, Partition, Undefined
from kmexp.core.indices.agreement import Truth, ari
from kmexp.core.indices.labels import as_labels
from kmexp.core.indices.measures import Measures
from kmexp.core.indices.spanning_tree import SpanningTree

CASES = [
    (metric, kind)
    for metric in METRICS
    for kind in (["blobs", "duplicates", "huge", "tiny"] if metric in brute.ANGULAR else AWKWARD)
]


def all_scores(points, labels, metric):
    partition, scores = Partition(Space(points, metric), as_labels(labels)), {}
    for name in INDICES:
        try:
            scores[name] = partition.score(name)
        except Undefined:
            scores[name] = np.nan
    return scores


def reference_scores(points, labels, metric):
    clustered = brute.normalised(points, metric)
    table = brute.distances(clustered, clustered, metric)
    np.fill_diagonal(table, 0)
    scores = brute.generalised_dunn(points, labels, metric)
    return scores | {
        "dunn": scores["gdi11"],
        "silhouette": sk.silhouette_score(table, labels, metric="precomputed"),
        "davies_bouldin": brute.davies_bouldin(points, labels, metric),
        "calinski_harabasz": sk.calinski_harabasz_score(clustered - clustered[0], labels),
    }


@pytest.mark.parametrize(("metric", "kind"), CASES)
def test_every_index_equals_brute_force(metric, kind):
    rng = np.random.default_rng(list(f"{metric} {kind}".encode()))
    shapes = [(120, 1), (600, 2), (200, 4), (90, 18)]
    for rows, features in [(150, 41)] if metric in brute.ANGULAR else shapes:
        points = AWKWARD[kind](rng, rows, features)
        fitted = kmexp.kmeans(points, 4, metric=metric, init="random").labels
        lopsided = np.minimum(rng.geometric(0.6, rows), 7)
        for labels in fitted, lopsided:
            expected = reference_scores(points, labels, metric)
            # Means near 1e12 are rounded to 1e-4, and the reference shifts the data first.
            tolerance = 1e-2 if kind == "far" else 1e-9
            found = all_scores(points, labels, metric)
            name = "calinski_harabasz"
            assert found.pop(name) == pytest.approx(expected.pop(name), rel=tolerance)
            assert found == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("metric", METRICS)
def test_row_order_and_label_names_do_not_matter(metric):
    rng = np.random.default_rng(0)
    points, labels = blobs(rng, 500, 5), rng.integers(5, size=500)
    order, names = rng.permutation(500), np.array(["pear", "fig", "1", "", "01"])
    shuffled = all_scores(points[order], names[labels[order]], metric)
    assert shuffled == pytest.approx(all_scores(points, labels, metric), rel=1e-11)


@pytest.mark.parametrize("features", [2, 12])
def test_threads_change_no_bit(features):
    points = blobs(np.random.default_rng(1), 6000, features, spread=3)
    labels = kmexp.kmeans(points, 5, init="random").labels
    with using(1):
        alone = all_scores(points, labels, "euclidean")
    with using(3):
        assert all_scores(points, labels, "euclidean") == alone


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "canberra"])
def test_dunn_pairs_in_a_deep_tree_with_an_outlier(metric):
    points = blobs(np.random.default_rng(2), 5000, 2, spread=2)
    points[0] = 1e9
    labels = kmexp.kmeans(points, 40, metric=metric, init="random").labels
    table, same = brute.distances(points, points, metric), labels[:, None] == labels
    partition = Partition(Space(points, metric), labels)
    across, within = partition.dunn_pairs()
    assert (table[across], table[within]) == (table[~same].min(), table[same].max())
    assert partition.score("dunn") == table[across] / table[within]


@pytest.mark.parametrize(("metric", "kind"), CASES)
def test_the_spanning_tree_finds_a_pair_as_close_as_the_search_does(metric, kind):
    rng = np.random.default_rng(3)
    for rows in 2, 16, 17, 300:
        space = Space(AWKWARD[kind](rng, 300, 3)[:rows], metric)
        tree = SpanningTree(space)
        for labels in np.arange(rows) % 2, np.arange(rows) // (rows - 1), np.arange(rows):
            labels = as_labels(labels[np.argsort(np.argsort(space.points[:, 0]))])
            pair = Measures(space, labels, spanning_tree=tree).closest_across
            assert pair.distance == Measures(space, labels).closest_across.distance
            assert labels[pair.rows[0]] != labels[pair.rows[1]]


def test_davies_bouldin_equals_scikit_learn():
    points, labels = load_iris(return_X_y=True)
    expected = sk.davies_bouldin_score(points, labels)
    assert kmexp.score(points, labels, "davies_bouldin") == pytest.approx(expected)


def test_worked_example():
    scores = all_scores([0, 2, 10, 14], [0, 0, 1, 1], "euclidean")
    for u, expected in enumerate([2, 3.5, 2.75, 2.75, 2.75, 3], 1):
        assert [scores[f"gdi{u}{v}"] for v in (1, 2, 3)] == [expected] * 3
    assert scores["silhouette"] == pytest.approx(0.720299, abs=1e-6)


def test_published_values_on_iris():
    points, _ = load_iris(return_X_y=True)
    # The manuals of R's ClusterStability and of MATLAB's evalclusters.
    assert kmexp.dunn(points[:10], [3, 2, 2, 2, 3, 1, 2, 3, 2, 2]) == pytest.approx(0.5956834)
    for k, expected in (2, 513.9245), (3, 561.6278):
        labels = kmexp.kmeans(points, k).labels
        assert kmexp.score(points, labels, "calinski_harabasz") == pytest.approx(expected)


def test_published_values_of_clustercrit(shared):
    table = np.loadtxt(shared / "reference/clustercrit_400_4.csv", delimiter=",")
    scores = all_scores(table[:, :2], table[:, 2], "euclidean")
    names = "dunn", "gdi33", "gdi43", "calinski_harabasz"
    expected = 0.835485600869118, 3.97505916293356, 3.94032283110461, 3959.80613603063
    assert [scores[name] for name in names] == pytest.approx(expected, rel=1e-9)


def test_dunn_of_100_000_points():
    points = np.r_[0:50_000, 100_000:150_000]
    assert kmexp.dunn(points, points > 60_000) == 50_001 / 49_999


@pytest.mark.parametrize(
    ("labels", "index", "reason"),
    [
        ([0, 0, 1, 1], "dunn", "no diameter"),
        ([0, 0, 1, 1], "calinski_harabasz", "coincide"),
        ([7, 7, 7, 7], "dunn", "one cluster"),
        ([7, 7, 7, 7], "silhouette", "one cluster"),
        ([0, 1, 2, 3], "silhouette", "alone"),
        ([0, 1, 0, 1], "davies_bouldin", "same center"),
    ],
)
def test_undefined_is_missing_with_its_reason(labels, index, reason):
    with pytest.warns(RuntimeWarning, match=reason):
        assert np.isnan(kmexp.score([0, 0, 5, 5], labels, index))


def test_only_quadratic_indices_are_sampled():
    points = blobs(np.random.default_rng(3), 6000, 2)
    space, labels = Space(points, "euclidean"), kmexp.kmeans(points, 6).labels
    exact, sampled = Partition(space, labels), Partition(space, labels, sample=1500)
    assert [sampled.is_estimate(name) for name in ("dunn", "silhouette")] == [False, True]
    assert sampled.score("dunn") == exact.score("dunn")
    assert 0 < abs(sampled.score("silhouette") - exact.score("silhouette")) < 0.02
    assert [len(part) for part in sampled.silhouettes()] == [1500, 1500]


@pytest.mark.parametrize(("k_a", "k_b"), [(1, 1), (1, 4), (3, 3), (5, 9), (150, 200)])
def test_agreement_equals_scikit_learn(k_a, k_b):
    rng = np.random.default_rng(4)
    a = as_labels(rng.integers(k_a, size=300))
    b = as_labels(np.where(rng.random(300) < 0.6, a % k_b, rng.integers(k_b, size=300)))
    truth = Truth(Space(rng.random((300, 2)), "euclidean"), a)
    scores = truth.scores(b, rng.random((b.max() + 1, 2)))
    assert scores["ari"] == ari(a, b) == pytest.approx(sk.adjusted_rand_score(a, b))
    assert scores["nmi"] == pytest.approx(sk.normalized_mutual_info_score(a, b))


@pytest.mark.parametrize(
    ("found", "expected"), [([21, 1, 9], 0), ([0, 1, 15], 1), ([0, 20], 1), ([0, 1, 2, 10, 20], 2)]
)
def test_centroid_index(found, expected):
    truth = Truth(Space([0, 10, 20], "euclidean"), np.arange(3))
    centers = np.array(found, float)[:, None]
    assert truth.scores(np.zeros(3, int), centers)["centroid_index"] == expected


def test_points_of_unknown_class_count_for_nothing():
    truth = Truth(Space([0, 2, 99, 10], "euclidean"), np.array([0, 0, -1, 1]))
    assert truth.centers.tolist() == [[1], [10]]
    assert truth.scores(np.array([1, 1, 1, 0]), truth.centers)["ari"] == 1


def test_center_distance_matches_one_to_one():
    truth = Truth(Space([0, 10, 20], "euclidean"), np.arange(3))
    assert truth.center_distance(np.array([[20.0], [1.0], [2.0]])) == 9


def test_a_sample_keeps_a_tiny_cluster():
    rng = np.random.default_rng(5)
    points, labels = rng.normal(size=(6000, 6)), np.arange(6000) % 2
    points[labels == 1] += 100
    points[:2], labels[:2] = 8, 2  # it is close to cluster 0, and so decides both indices
    space = Space(points, "euclidean")
    exact = Partition(space, labels)
    for seed in range(5):
        sampled = Partition(space, labels, sample=300, seed=seed)
        assert np.bincount(sampled.silhouettes()[0])[2] == 2
        assert sampled.score("silhouette") == pytest.approx(exact.score("silhouette"), abs=0.01)
        assert sampled.score("gdi31") == pytest.approx(exact.score("gdi31"), rel=0.5)
