"""What `kmexp.fit` chooses with no options, on tables whose right answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari

import kmexp
from kmexp.data.catalogue.sets import load


def blobs(rows=240, k=4, features=3, gap=8.0, seed=0):
    """Round groups at points of a lattice, so that no two lie closer than `gap`."""
    rng, classes = np.random.RandomState(seed), np.arange(rows) % k
    side = int(np.ceil((2 * k) ** (1 / features)))
    corners = set()
    while len(corners) < k:
        corners.add(tuple(rng.randint(side, size=features)))
    return gap * np.array(sorted(corners))[classes] + rng.normal(size=(rows, features)), classes


@pytest.mark.parametrize(
    ("rows", "k", "features"), [(24, 2, 1), (60, 3, 2), (600, 14, 2), (300, 5, 60), (2000, 47, 4)]
)
def test_round_groups_are_found_at_any_k(rows, k, features):
    points, classes = blobs(rows, k, features)
    found = kmexp.fit(points)
    assert (found.verdict, found.k) == ("groups", k)
    assert ari(classes, found.labels) > 0.98


def test_many_close_groups_in_many_features_are_not_taken_for_a_cloud():
    classes = np.arange(3000) % 20
    points = 3.6 * np.eye(20)[classes] + np.random.RandomState(0).normal(size=(3000, 20))
    found = kmexp.fit(points)
    assert (found.verdict, found.k) == ("groups", 20)


@pytest.mark.parametrize("seed", range(4))
def test_units_do_not_change_the_groups(seed):
    points, classes = blobs(seed=seed)
    units = 10 ** np.random.RandomState(seed).uniform(-3, 5, 3)
    assert ari(classes, kmexp.fit(points * units + 1000 * units).labels) > 0.98


def test_a_wide_column_of_heaped_values_does_not_drown_the_others():
    points, classes = blobs(600, k=3, features=6)
    towns = np.random.RandomState(1).choice([900, 2500, 4000, 31_000, 33_000, 73_000], 600)
    found = kmexp.fit(np.column_stack([points, towns + points[:, 0]]))
    assert found.scale != "none"
    assert pd.crosstab(found.labels, classes).max(axis=1).sum() == 600


def test_columns_that_share_a_unit_are_not_stretched():
    classes = np.arange(600) % 8
    points = np.random.RandomState(0).normal(size=(600, 2)) + np.outer(classes, [7, 0])
    found = kmexp.fit(points)
    assert (found.scale, found.k) == ("none", 8)


def test_skewed_amounts_are_clustered_by_their_logarithms():
    classes, typical = np.arange(400) % 4, np.array([[5, 2], [60, 2], [60, 30], [900, 400]])
    found = kmexp.fit(typical[classes] * np.random.RandomState(0).lognormal(0, 0.4, (400, 2)))
    assert found.scale == "log"
    assert ari(classes, found.labels) > 0.95


CLOUDS = {
    "uniform": lambda rng: rng.uniform(size=(500, 2)),
    "gaussian": lambda rng: rng.normal(size=(500, 5)) + rng.normal(size=(500, 1)),
    "wide": lambda rng: rng.normal(size=(60, 200)),
    "skewed": lambda rng: rng.lognormal(size=(500, 3)),
    "heavy-tailed": lambda rng: rng.standard_t(2, size=(500, 3)),
    "ratings": lambda rng: rng.randint(1, 6, size=(500, 3)),
    "counts": lambda rng: rng.poisson(2, size=(500, 4)),
}


@pytest.mark.parametrize("kind", CLOUDS)
def test_one_cloud_gives_a_few_slices_and_no_groups(kind):
    fits = [kmexp.fit(CLOUDS[kind](np.random.RandomState(seed))) for seed in range(5)]
    assert sum(found.verdict == "no_groups" for found in fits) >= 4
    assert all(found.k <= 5 for found in fits if found.verdict == "no_groups")


@pytest.mark.parametrize(
    "points",
    [
        make_moons(500, noise=0.06, random_state=0)[0],
        make_circles(500, noise=0.05, factor=0.4, random_state=0)[0],
    ],
    ids=["moons", "rings"],
)
def test_shapes_that_k_means_cuts_across_are_not_round(points):
    assert kmexp.fit(points).verdict == "not_round"


def test_each_of_a_few_distinct_rows_is_a_group():
    table = pd.DataFrame({"a": list("xyz") * 40, "b": list("pqrs") * 30})
    assert kmexp.fit(table, columns=["a", "b"]).k == 12


@pytest.mark.parametrize(
    "name", ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31", "r15", "wine"]
)
def test_published_sets_get_their_published_k(name, require_sets):
    require_sets(name)
    dataset = load(name)
    found = kmexp.fit(dataset.points)
    assert (found.verdict, found.k) == ("groups", dataset.classes.max() + 1)


def test_digits_fall_into_about_ten_groups():
    digits = load_digits()
    found = kmexp.fit(digits.data)
    assert 9 <= found.k <= 12
    assert ari(digits.target, found.labels) > 0.55


@pytest.mark.parametrize(
    ("name", "columns", "ks"),
    [
        ("faithful", None, [2]),
        ("penguins", None, [2, 3]),
        ("mall", ["Annual_Income", "Spending_Score"], [5]),
        ("country", None, range(2, 6)),
        ("wholesale", None, range(2, 6)),
        ("marketing", None, range(2, 6)),
    ],
)
def test_real_tables_get_a_few_sizeable_clusters(name, columns, ks, shared):
    found = kmexp.fit(shared / "tables" / f"{name}.csv", columns=columns)
    assert found.k in ks
    assert np.bincount(found.labels).min() >= 0.05 * len(found.labels)


def test_a_wild_value_takes_no_cluster_and_is_pointed_out():
    points, classes = blobs()
    points[17, 1] = 654_321
    found = kmexp.fit(points)
    assert found.k == 4
    assert ari(np.delete(classes, 17), np.delete(found.labels, 17)) > 0.98
    assert found.labels[17] >= 0
    assert any("654321" in note for note in found.notes)


@pytest.mark.parametrize(("rows", "few"), [(300, 6), (60_000, 25)])
def test_a_small_real_group_counts_even_where_a_sample_would_miss_it(rows, few):
    far = np.random.RandomState(1).normal(size=(few, 3)) + np.array([70, -40, 0])
    found = kmexp.fit(np.vstack([blobs(rows, k=3)[0], far]))
    assert found.k == 4
    assert np.flatnonzero(found.labels == 3).tolist() == list(range(rows, rows + few))


def test_a_small_group_beside_a_large_one_is_not_merged_with_it():
    classes = np.repeat([0, 1, 2], [1600, 340, 60])
    centers = np.array([[0, 0, 0], [12, 8, 8], [12, 0, 8]])
    found = kmexp.fit(centers[classes] + np.random.RandomState(0).normal(size=(2000, 3)))
    assert ari(classes, found.labels) > 0.99
    assert found.k == found.candidates.set_index("k")["merit"].idxmax() == 3


@pytest.mark.parametrize("levels", [[0] * 12 + [1], [0, 5, 10, 25]], ids=["rare flag", "discount"])
def test_an_unrelated_column_of_few_values_changes_nothing(levels):
    classes, rng = np.arange(600) % 3, np.random.RandomState(0)
    noise, extra = rng.normal(size=(600, 3)) * [4, 7000, 1], rng.choice(levels, 600)
    points = np.array([[25, 30_000, 12], [45, 85_000, 4], [67, 42_000, 8]])[classes] + noise
    assert ari(classes, kmexp.fit(np.column_stack([points, extra])).labels) > 0.98
    assert kmexp.fit(np.column_stack([noise, extra])).verdict == "no_groups"


def test_groups_amid_noise_are_groups():
    points = blobs(1200, k=6, gap=10)[0]
    noise = np.random.RandomState(1).uniform(points.min() - 3, points.max() + 3, (120, 3))
    found = kmexp.fit(np.vstack([points, noise]))
    assert (found.verdict, found.k) == ("groups", 6)


def test_rows_with_blanks_get_their_groups():
    classes, rng = np.arange(300) % 3, np.random.RandomState(0)
    points = rng.normal(size=(300, 5)) + 10 * classes[:, None]
    points[:, 1:][rng.uniform(size=(300, 4)) < 0.25] = np.nan
    assert ari(classes, kmexp.fit(points).labels) == 1


@pytest.mark.parametrize("table", [blobs(k=6)[0], CLOUDS["uniform"](np.random.RandomState(0))])
def test_any_range_that_holds_the_answer_gives_it(table):
    free = kmexp.fit(table)
    for ks in range(2, free.k + 1), range(free.k, 12), range(1, 30):
        assert np.array_equal(kmexp.fit(table, ks).labels, free.labels)


def test_options_are_obeyed_and_the_verdict_stays_the_datas():
    found = kmexp.fit(blobs()[0] * [1, 1000, 1], "2..3", scale="minmax")
    assert (found.verdict, found.scale) == ("groups", "minmax")
    assert found.k in (2, 3)


@pytest.mark.parametrize("metric", ["canberra", "cosine", "pearson", "spearman"])
def test_auto_never_shifts_data_under_a_metric_that_depends_on_the_origin(metric):
    points = (blobs(features=6)[0] + 5) * [1, 1, 10, 10, 100, 1000]
    assert kmexp.fit(points, metric=metric).scale == "none"


def test_a_partition_has_the_same_numbers_whatever_the_order_or_seed():
    points = blobs(200)[0][np.arange(200) % 7 != 0][:-9]
    order = np.random.RandomState(0).permutation(len(points))
    labels = kmexp.fit(points).labels
    assert np.array_equal(kmexp.fit(points[order], seed=5).labels, labels[order])
    assert (np.diff(np.bincount(labels)) <= 0).all()


def test_true_classes_never_steer():
    table = pd.DataFrame(blobs()[0]).assign(kind=list("ab") * 120)
    assert kmexp.fit(table, labels="kind").labels.equals(kmexp.fit(table).labels)


def test_the_sse_of_a_sampled_table_falls_with_k():
    candidates = kmexp.fit(blobs(12_000, k=5, features=80, gap=1.5)[0]).candidates
    assert candidates["sse"].is_monotonic_decreasing


@pytest.mark.parametrize("seed", range(60))
def test_any_small_table_gets_an_answer(seed):
    rng = np.random.RandomState(seed)
    shape = rng.choice([4, 7, 15, 40, 300]), rng.choice([1, 1, 2, 5])
    points = rng.randint(rng.choice([2, 3, 5, 1000]), size=shape) ** rng.choice([1.0, 4.0])
    points[rng.uniform(size=shape) < rng.choice([0, 0.15])] = np.nan
    points[:2] = [[0], [1]]
    found = kmexp.fit(points, columns=[f"column {at + 1}" for at in range(shape[1])])
    assert set(found.labels) - {-1} == set(range(found.k))
    assert np.array_equal(found.predict(points), found.labels)


def test_a_wild_row_is_fitted_if_k_needs_it():
    points = np.append(np.arange(19.0), 54_321)
    assert sorted(kmexp.fit(points, 20, columns=["column 1"]).labels) == list(range(20))
