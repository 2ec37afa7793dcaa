import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

from kmexp import fit
from kmexp.selection.describe import describe_numbers
from kmexp.selection.for_figures import principal_plane, separating_features
from kmexp.study.results import Results
from kmexp.study.saved_profile import read_profile


def described(values, labels):
    rows = np.flatnonzero((labels >= 0) & ~np.isnan(values).any(axis=1))
    names = list(map(str, range(values.shape[1])))
    points = values[rows].astype(float)
    return describe_numbers("table", "euclidean", names, values, labels, points, rows)


def saved_profile(table, folder, **options):
    found = fit(table, 3, scale="standard", **options)
    return found, read_profile(Results.open(found.save(folder)))


@pytest.mark.parametrize(
    ("unit", "offset", "dtype"),
    [(1, 0, "f8"), (1e-120, 0, "f8"), (1e120, 0, "f8"), (1, 1e9, "f8"), (1, 100, "f4")],
)
def test_averages_are_those_of_pandas(unit, offset, dtype):
    random = np.random.RandomState(0)
    labels = random.randint(-1, 4, 500)
    values = ((random.normal(size=(500, 3)) + labels[:, None]) * unit + offset).astype(dtype)
    values[random.random_sample(values.shape) < 0.1] = np.nan
    frame = (pd.DataFrame(values, dtype=float)[labels >= 0] - offset) / unit
    profile = described(values, labels)
    means = frame.groupby(labels[labels >= 0]).mean().to_numpy()
    assert (np.array(profile.means) - offset) / unit == pytest.approx(means, abs=1e-6)
    assert (np.array(profile.overall) - offset) / unit == pytest.approx(frame.mean(), abs=1e-6)
    assert np.array(profile.deviations) / unit == pytest.approx(frame.std(ddof=0))


def test_features_are_ranked_by_how_much_they_differ_whatever_their_unit():
    random = np.random.RandomState(0)
    labels = np.arange(600) % 2
    values = (random.normal(size=(600, 4)) + labels[:, None] * [1, 0, 5, 0]) * [1e6, 1, 1e-6, 0]
    assert described(values, labels).telling == [2, 0, 1, 3]


def test_the_samples_silhouettes_are_scikit_learns(blobs):
    points, labels = blobs(3, 4), np.arange(300) % 3
    expected = silhouette_samples(points, labels)
    assert described(points, labels).sample.silhouettes == pytest.approx(expected, abs=1e-4)


def test_the_second_axis_parts_the_clusters_that_the_first_leaves_mixed():
    # The first two features both set cluster 0 apart. Only the third parts the other two.
    scores = np.array([[1.4, 1.38, 0], [-0.7, -0.69, 1], [-0.7, -0.69, -1]])
    assert sorted(separating_features(scores, np.array([10, 10, 10]), 2)) == [0, 2]


def test_the_plane_of_an_embedding_is_scikit_learns(blobs):
    points = blobs(4, 384)
    plane, expected = principal_plane(points), PCA(2, svd_solver="full").fit(points)
    assert np.abs(plane.basis.T) == pytest.approx(np.abs(expected.components_), abs=1e-6)
    assert plane.variances == pytest.approx(expected.explained_variance_ratio_)


def test_text_columns_are_counted_as_by_pandas(customers, tmp_path):
    towns = np.random.RandomState(0).choice([*"abcdefghijklmno", None], 300)
    table = customers.assign(town=towns)
    found, profile = saved_profile(table, tmp_path)
    assert [breakdown.column for breakdown in profile.breakdowns] == ["kind", "shop", "town"]
    for breakdown in profile.breakdowns:
        expected = pd.crosstab(found.labels, table[breakdown.column].fillna("(blank)"))
        named, rarer = expected[list(breakdown.levels)], expected.drop(columns=[*breakdown.levels])
        assert breakdown.counts == np.column_stack([named, rarer.sum(axis=1)]).tolist()
        assert breakdown.rarer == rarer.shape[1]
    assert profile.breakdowns[-1].rarer == 4


def test_typical_rows_are_the_nearest_to_each_center(customers, found, folder):
    numbers = customers[["age", "income", "height"]]
    centers = numbers.groupby(found.labels).transform("mean")
    distances = (((numbers - centers) / numbers.std()) ** 2).sum(axis=1)
    nearest = customers["name"][distances.sort_values().index].groupby(found.labels).head(3)
    expected = nearest.groupby(found.labels).agg(list).tolist()
    assert read_profile(Results.open(folder)).typical == expected


def test_a_wild_row_counts_in_its_cluster_but_in_no_average(customers, tmp_path):
    table = customers.copy()
    table.loc[7, "income"] = 66_666_123
    _, profile = saved_profile(table, tmp_path)
    (wild,) = profile.wild
    assert (wild.name, profile.features[wild.feature]) == (table["name"][7], "income")
    assert (wild.value, sum(profile.sizes)) == (66_666_123, 300)
    assert profile.overall[wild.feature] == pytest.approx(table["income"].drop(7).mean())
