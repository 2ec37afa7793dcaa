"""Which columns are features, and which of their values are missing."""

import numpy as np
import pandas as pd
import pytest

from kmexp.data.tables.table import read_like, read_table
from kmexp.errors import KmexpError

ROWS = 200


def draw(seed=0):
    return np.random.default_rng(seed)


def beside(name, values, first=True):
    """A frame of two measurements and one more column."""
    frame = pd.DataFrame(draw().normal(size=(len(values), 2)), columns=["a", "b"])
    frame.insert(0 if first else 2, name, values)
    return frame


NAMING = {
    "from 1": np.arange(1, ROWS + 1),
    "from 5001": np.arange(5001, 5001 + ROWS),
    "shuffled": draw().permutation(ROWS) + 100,
    "filtered": 80_000 + np.sort(draw().choice(2 * ROWS, ROWS, replace=False)),
    "sampled": draw().choice(10_000, 3000, replace=False),
    "joined files": np.tile(np.arange(50), 4),
    "with a repeated row": np.r_[1:100, 99:200],
    "long serials": draw().integers(4 * 10**12, 5 * 10**12, ROWS),
    "padded": [f"{n:04}" for n in draw().choice(3000, 30, replace=False)],
    "with letters": ["11", "12", "19", "2A", "2B", "21", "22"],
    "with letters and zeros": ["01", "02", "19", "2A", "21", "971", "972"],
    "with prefixes": ["536365", "536366", "C536379", "536380", "C536383", "536384"],
}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("values", NAMING.values(), ids=NAMING)
def test_what_counts_or_names_the_rows_is_no_feature_whatever_it_is_called(values, first):
    assert read_table(beside("Lfd", values, first)).features == ("a", "b")


@pytest.mark.parametrize(
    "values", [np.arange(10, 610, 10), draw().choice(900_000, 60, replace=False) + 100_000]
)
def test_a_first_column_in_even_steps_or_of_evenly_spread_serials_is_no_feature(values):
    assert read_table(beside("Lfd", values)).features == ("a", "b")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Umsatz", draw().integers(0, 50_000, 60) + np.tile([200_000, 500_000, 800_000], 20)),
        ("year", 1950 + np.arange(ROWS) % 50),
        ("member", draw().integers(0, 2, 60)),
        ("index", draw().integers(80, 130, 60)),
    ],
)
def test_a_first_column_with_groups_or_many_repeats_is_a_feature(name, values):
    assert name in read_table(beside(name, values)).features


@pytest.mark.parametrize(
    "name", ["#ID", "CUST_NBR", "Ref No.", "HHID", "id2", "Sample code number"]
)
def test_a_name_settles_what_a_short_table_cannot_show(name):
    assert read_table(beside(name, [4103, 101, 2102, 877], first=False)).features == ("a", "b")


MEASURES = {
    "ages": lambda random, n: random.integers(18, 90, n),
    "sorted ages": lambda random, n: np.sort(random.integers(18, 90, n)),
    "incomes": lambda random, n: random.integers(20_000, 99_000, n),
    "sorted incomes": lambda random, n: np.sort(random.integers(20_000, 99_000, n)),
    "skewed counts": lambda random, n: random.lognormal(8, 2, n).astype(int),
    "house prices": lambda random, n: random.integers(100, 999, n) * 1000,
    "populations": lambda random, n: random.lognormal(15, 2, n).astype(int),
    "ratings": lambda random, n: random.integers(1, 6, n),
    "two groups": lambda random, n: random.integers(0, 300, n) + 5000 * random.integers(2, size=n),
}


@pytest.mark.parametrize("rows", [8, 30, 300, 5000])
@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_a_measurement_is_a_feature_under_a_name_that_says_nothing(measure, rows):
    for seed in range(10):
        assert "Wert" in read_table(beside("Wert", measure(draw(seed), rows))).features


def test_coordinates_with_no_header_and_quantities_in_even_steps_are_features():
    assert len(read_table(draw().integers(10**5, 10**6, (500, 2))).features) == 2
    for name in "age", "depth_m", "Dose (mg)":
        assert name in read_table(beside(name, np.arange(20, 70))).features
    assert "hour" in read_table(beside("hour", np.arange(ROWS) % 24)).features
    assert len(read_table({"x": np.arange(20), "y": np.arange(20) ** 0.5}).features) == 2


@pytest.mark.parametrize(
    "values",
    [
        np.sort(draw().choice(400, ROWS, replace=False)) + 100,
        np.sort(draw().choice(400, ROWS, replace=False))[::-1] + 100,
        np.cumsum(draw().integers(1, 4, ROWS)),
        draw().integers(13 * 10**8, 17 * 10**8, ROWS),
    ],
)
def test_rankings_running_totals_and_large_amounts_are_features(values):
    assert "Wert" in read_table(beside("Wert", values, first=False)).features


def test_a_table_whose_only_numbers_count_its_rows_is_refused():
    with pytest.raises(KmexpError, match=r"no numeric column.*'Lfd': row numbers"):
        read_table({"Lfd": np.arange(20), "name": ["Ann"] * 20})


@pytest.mark.parametrize(
    "name",
    [
        *("cluster", "Cluster_ID", "label", "labels", "kmeans", "KMeans_5", "dbscan", "ward"),
        *("gmm_label", "hdbscan_cluster", "previous cluster", "cluster_k4", "class", "y_pred"),
    ],
)
def test_labels_are_features_only_by_name(name):
    frame = beside(name, draw().integers(-1, 4, 50), first=False)
    assert read_table(frame).features == ("a", "b")
    assert read_table(frame, columns=["a", name]).features == ("a", name)


@pytest.mark.parametrize(
    "name", ["cluster_size", "n_clusters", "km", "distance_km", "ward_beds", "smoker_no"]
)
def test_counts_that_only_sound_like_labels_are_features(name):
    assert name in read_table(beside(name, draw().integers(1, 6, 50), first=False)).features


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1.5, 2, 9999, 3, 4], [9999]),
        ([1, 5, 99, 3, 2, 99], [99]),
        ([1, 5, -9, 3, 2], [-9]),
        ([20, 30, 999.9, -999, 25, 21], [999.9, -999]),
        ([20_000, 90_000, -999, 35_000, 50_000], [-999]),
        ([0, 1, 2, 3, 5, 14, -9, -9], [-9]),
        ([640, 650, 700, 590, 655, -1, -1], [-1]),
        ([0, 1, 2, 1, 0, -1, -1], []),
        ([9, 29, 9, 29, 9, 99, 99], []),
        ([18, 35, 99, 70, 52], []),
        ([9000, 9500, 9999, 8000, 7000], []),
        ([199, 299, 999, 99, 199, 249], []),
        ([-700, -300, -999, 100, 500], []),
        ([0, 0, 99, 0, 0, 99], []),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_codes_are_found_only_far_from_the_other_values(values, codes, dtype):
    given = np.array(values, dtype)
    table = read_table(given)
    assert table.missing_codes.get("column 1", []) == codes
    assert np.array_equal(np.isnan(table.values[:, 0]), np.isin(given, np.array(codes, dtype)))
    assert all(f"Treated {code:g} as" in " ".join(table.notes) for code in codes)
    assert not np.isnan(given).any()


def test_the_user_names_other_codes_or_none(read):
    content = "x,y\n1,-1\n2,5\n9999,tbd\n3,6\n4,7\n"
    table = read(content, missing=["-1", "tbd"])
    assert np.argwhere(np.isnan(table.values)).tolist() == [[0, 1], [2, 1]]
    assert read(content, columns=["x"], missing="none").values[2] == 9999


def test_a_mostly_empty_column_is_left_out_unless_it_is_chosen(read):
    content = "x,y,z\n1,,5\n,,6\n3,7,4\n4,,2\n"
    assert read(content).features == ("x", "z")
    assert len(read(content).values) == 4
    assert read(content, columns=["x", "y"]).features == ("x", "y")


def test_excluded_columns_and_text_as_categories(read):
    content = "x,y,kind\n1,oops,a\n2,5,b\n3,6,NA\n4,7,a\n"
    assert read(content, exclude=["Y"]).features == ("x",)
    table = read(content, columns=["kind"])
    assert (table.features, table.values.shape) == ((), (4, 0))
    assert table.categories["kind"].codes.tolist() == [0, 1, -1, 0]
    with pytest.raises(KmexpError, match="Unknown column 'z'"):
        read(content, exclude=["z"])


def test_notes_put_the_largest_cause_first_and_say_when_they_are_cut_short():
    frame = pd.DataFrame({"id": range(20), **{f"t{n}": "word" for n in range(30)}})
    frame[[f"x{n}" for n in range(8)]] = draw().normal(size=(20, 8))
    for n in range(8):
        frame.loc[:n, f"x{n}"] = np.nan
    text, identifier, gaps = read_table(frame).complete().notes
    assert text.endswith("'t10' and 19 more: text.")
    assert "'id'" in identifier
    assert "8 rows with a missing value in 'x7', 'x6', 'x5', 'x4' and 4 more" in gaps
    assert "5 and 3 more" in gaps


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("kind,HEIGHT,id\n7,2.5,1\n", [[1, 2.5]]),
        ("id,height,kind\n1,,7\n2,,7\n3,,7\n", [[1, np.nan], [2, np.nan], [3, np.nan]]),
        ("1,9999,7\n", [[1, 9999]]),
        ("Ann,1,,7\n", [[1, np.nan]]),
        ("id\theight\tkind\n1\t1,234\t7\n", [[1, 1.234]]),
        ("id,height,kind\n1,1.234,7\n", [[1, 1.234]]),
    ],
)
def test_new_rows_are_read_like_the_fitted_ones(tmp_path, content, values):
    (tmp_path / "new.csv").write_text(content)
    names = "name", "id", "height", "kind"
    table = read_like(tmp_path / "new.csv", names[1:3], ["kind"], names=names, usual_decimal=",")
    assert table.features == ("id", "height")
    assert table.categories["kind"].levels == ("7",)
    np.testing.assert_array_equal(table.values, values)


def test_new_rows_that_lack_columns_are_told_all_of_them():
    with pytest.raises(KmexpError, match="lacks columns 'y' and 'z'"):
        read_like(pd.DataFrame({"x": [1]}), ["x", "y", "z"])
