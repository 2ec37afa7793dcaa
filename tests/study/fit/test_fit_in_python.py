import pickle
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from threadpoolctl import threadpool_info, threadpool_limits

import kmexp
from kmexp import KmexpError
from kmexp.core.engine.blas import single_threaded_blas
from kmexp.limits import OUT_OF_MEMORY

NUMBERS = ["age", "income", "visits"]


def test_a_frame_gets_labels_on_its_index_and_centers_in_its_units(shop):
    before = shop.copy()
    found = kmexp.fit(shop)
    assert (found.k, found.verdict, found.sizes) == (3, "groups", (60, 40, 20))
    assert (list(found.features), found.metric) == (NUMBERS, "euclidean")
    expected = shop["kind"].map({"student": 0, "banker": 1, "retired": 2})
    pd.testing.assert_series_equal(found.labels, expected.rename("cluster"))
    pd.testing.assert_frame_equal(found.centers, shop.groupby(found.labels)[NUMBERS].mean())
    assert "'id'" in " ".join(found.notes)
    assert found.candidates.query("chosen")["k"].tolist() == [3]
    assert str(found).startswith("Verdict: groups")
    pd.testing.assert_frame_equal(shop, before)


def test_centers_count_the_known_values_of_rows_with_blanks(shop):
    shop.loc[shop.index[::7], "income"] = np.nan
    found = kmexp.fit(shop)
    pd.testing.assert_frame_equal(found.centers, shop.groupby(found.labels)[NUMBERS].mean())


def test_a_frame_an_array_a_list_and_a_path_give_the_same_fit(shop):
    expected, array = kmexp.fit(shop), shop[NUMBERS].to_numpy()
    for table in "shop.csv", Path("shop.csv"), array, np.asfortranarray(array), array.tolist():
        found = kmexp.fit(table)
        assert isinstance(found.labels, np.ndarray)
        assert found.labels.tolist() == expected.labels.tolist()
        assert found.candidates.equals(expected.candidates)


def test_a_fit_prints_nothing_writes_nothing_and_draws_nothing(shop):
    shop.loc["c3", "age"] = np.nan
    shop.to_csv("shop.csv", index=False)
    script = "import sys, kmexp; kmexp.fit('shop.csv'); assert 'matplotlib' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
    assert [path.name for path in Path().iterdir()] == ["shop.csv"]


def test_the_indices_and_the_error_agree_with_scikit_learn(shop):
    found, values = kmexp.fit(shop, scale="standard"), shop[NUMBERS]
    scaled = (values - values.mean()) / values.std(ddof=0)
    for name in "silhouette", "davies_bouldin", "calinski_harabasz":
        expected = getattr(metrics, f"{name}_score")(scaled, found.labels)
        assert found.indices[name] == pytest.approx(expected)
    offsets = scaled - scaled.groupby(found.labels).transform("mean")
    assert found.sse == pytest.approx(np.square(offsets.to_numpy()).sum())


@pytest.mark.parametrize(
    ("k", "tried"),
    [
        (1, [1]),
        (np.int64(7), [7]),
        ("2..4", [2, 3, 4]),
        ("2,4..5", [2, 4, 5]),
        (range(4, 7), [4, 5, 6]),
        (np.array([6, 2]), [2, 6]),
    ],
)
def test_exactly_the_given_values_of_k_are_tried(shop, k, tried):
    found = kmexp.fit(shop, k)
    assert found.candidates["k"].tolist() == tried
    assert found.k in tried
    assert found.labels.nunique() == len(found.centers) == found.k


@pytest.mark.parametrize(
    ("metric", "scipy_name", "average"),
    [("euclidean", "euclidean", "mean"), ("manhattan", "cityblock", "median")],
)
@pytest.mark.parametrize("center", ["auto", "mean", "median"])
def test_the_scale_the_metric_and_the_center_are_obeyed(shop, metric, scipy_name, average, center):
    found = kmexp.fit(shop, 4, scale="none", metric=metric, center=center)
    assert (found.scale, found.metric) == ("none", metric)
    averages = shop.groupby(found.labels)[NUMBERS].agg(average if center == "auto" else center)
    assert found.centers.to_numpy() == pytest.approx(averages.to_numpy())
    nearest = cdist(shop[NUMBERS], found.centers, scipy_name).argmin(axis=1)
    assert found.labels.tolist() == nearest.tolist()


def test_the_start_the_seed_and_the_runs_are_obeyed():
    noise = np.random.RandomState(0).uniform(size=(300, 2))
    runs = [kmexp.kmeans(noise, 9, init="random", seed=2, run=run).sse for run in (1, 2, 3, 4)]
    assert min(runs) < runs[0]
    for count in 1, 4:
        found = kmexp.fit(noise, 9, scale="none", init="random", seed=2, runs=count)
        assert found.sse == pytest.approx(min(runs[:count]))


def test_columns_are_chosen_and_excluded(shop):
    assert kmexp.fit(shop, columns="age").features == ("age",)
    assert kmexp.fit(shop, columns=shop.columns[1:3]).features == ("age", "income")
    assert kmexp.fit(shop, exclude=["income"]).features == ("age", "visits")
    assert "kind=banker" in kmexp.fit(shop, columns=["age", "kind"]).features
    assert kmexp.fit(pd.DataFrame(shop[NUMBERS].to_numpy()), columns=[0, 2]).features == ("0", "2")


def test_the_result_does_not_depend_on_the_threads():
    points = (
        np.random.RandomState(0).normal(size=(12_000, 5)) + np.eye(5)[np.arange(12_000) % 5] * 9
    )
    assert kmexp.fit(points, threads=1).to_dict() == kmexp.fit(points, threads=2).to_dict()


def test_blas_has_one_thread_until_the_last_of_overlapping_fits_ends():
    def blas_threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        for fit in first, second:
            fit.enter_context(single_threaded_blas())
        first.close()
        assert blas_threads() == 1
        second.close()
        assert blas_threads() == 2


def test_true_classes_are_compared_and_never_steer(shop):
    found = kmexp.fit(shop, labels="kind")
    assert found.agreement["ari"] == 1
    assert found.candidates.equals(kmexp.fit(shop).candidates)


def test_the_true_k_is_stable_and_a_wrong_one_less_so(blobs):
    stability = kmexp.fit(blobs, "3..6").candidates.set_index("k")["stability"]
    assert stability[3] == 1
    assert stability[6] < 0.9


def test_a_range_that_cuts_off_the_best_k_gets_a_warning(blobs):
    assert "3" in " ".join(kmexp.fit(blobs, "4..6").warnings)
    assert kmexp.fit(blobs, "2..5").warnings == ()


def test_a_tiny_table_is_clustered_as_far_as_it_can_be():
    six = [[1, 1], [1.2, 1], [1, 1.3], [9, 9], [9.4, 9], [9, 9.1]]
    assert kmexp.fit(six).labels.tolist() == [0, 0, 0, 1, 1, 1]
    with pytest.raises(KmexpError, match="only 6 distinct points"):
        kmexp.fit(six, "2..10")
    with pytest.raises(KmexpError, match="only 1 distinct point"):
        kmexp.fit([[1.5, 2]] * 6)


@pytest.mark.parametrize("direction", [[1], [1, -2, 0]])
def test_groups_on_a_line_are_not_sliced_further(direction):
    values = np.arange(150) % 3 * 12 + np.random.RandomState(0).normal(size=150)
    assert kmexp.fit(np.outer(values, direction)).k == 3


def test_round_groups_in_a_row_are_all_found():
    centers = np.array([[0, 0], [10, 10], [1000, 1000]] * 50)
    assert kmexp.fit(centers + np.random.RandomState(0).normal(size=(150, 2))).k == 3


def test_coinciding_points_are_perfect_clusters():
    found = kmexp.fit([[0.5, 0], [5, 5], [9, 0]] * 20)
    assert (found.k, found.sse, found.warnings) == (3, 0, ())
    assert found.indices["calinski_harabasz"] is None


@pytest.mark.parametrize(("levels", "features"), [(10, 1), (5, 1), (3, 2), (4, 2), (10**6, 2)])
def test_noise_has_no_groups_even_in_whole_numbers(levels, features):
    found = kmexp.fit(np.random.RandomState(0).randint(levels, size=(300, features)))
    assert found.verdict == "no_groups"
    assert "slice" in str(found)


def test_centers_far_from_the_origin_print_apart():
    text = str(kmexp.fit(1e12 + np.array([0, 1, 2, 100, 101, 102]), 2)).replace(",", "")
    assert "1000000000001" in text
    assert "1000000000101" in text


def test_the_dogs_give_the_articles_errors_and_sizes(require_sets):
    require_sets("dogs")
    found = kmexp.fit("dogs", "2..4", scale="none")
    assert found.candidates["sse"][:2].round(4).tolist() == [314.3823, 162.8324]
    assert kmexp.fit("dogs", 3, scale="none").sizes == (123, 100, 77)


def test_a_catalogue_set_brings_its_classes(require_sets):
    require_sets("r15")
    found = kmexp.fit("r15")
    assert (found.k, found.agreement["centroid_index"], found.warnings) == (15, 0, ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be 1 or more"),
        ({"k": 2.5}, "2.5"),
        ({"k": True}, "True"),
        ({"k": []}, "`k=` is empty"),
        ({"k": range(10**12)[2:]}, "Too many"),
        ({"k": "truth"}, "never steer"),
        ({"init": "truth"}, "never steer"),
        ({"scale": "standart"}, "Did you mean 'standard'"),
        ({"metric": None}, "Unknown metric"),
        ({"runs": 0}, "runs"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"columns": []}, "`columns=` is empty"),
        ({"columns": ["agee"]}, "Did you mean 'age'"),
        ({"columns": ["age", "kind"], "labels": "kind"}, "`columns=`"),
        ({"labels": [0, 1] * 60}, "`labels=` takes the name of one column"),
    ],
)
def test_a_wrong_option_is_named_as_a_keyword(shop, options, message):
    with pytest.raises(KmexpError, match=message) as caught:
        kmexp.fit(shop, **options)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    "table",
    [None, 3, [], "absent.csv", [[1, 2], [3]], np.zeros((2, 2, 2)), pd.DataFrame(), [["a"]]],
)
def test_what_is_no_table_is_refused(table):
    with pytest.raises(KmexpError):
        kmexp.fit(table)


def test_running_out_of_memory_is_one_message(shop, monkeypatch):
    monkeypatch.setattr("kmexp.api.fitting.select", lambda *_: np.empty(2**60, np.uint8))
    with pytest.raises(KmexpError) as caught:
        kmexp.fit(shop)
    assert str(caught.value) == OUT_OF_MEMORY


def test_changing_what_a_fit_hands_out_does_not_change_the_fit(blobs):
    found = kmexp.fit(blobs)
    found.labels[:] = 9
    centers = found.centers
    centers.iloc[:] = 9
    assert found.labels.max() == 2
    assert found.centers.max(axis=None) > 29


def test_changing_the_table_after_the_fit_does_not_change_what_is_saved(blobs, no_figures):
    for table in blobs.copy(), pd.DataFrame(blobs.copy()):
        found = kmexp.fit(table, scale="none")
        getattr(table, "iloc", table)[:5] = 0
        saved = pd.read_csv(found.save("out") / "labels.csv").iloc[:, :2]
        assert saved.to_numpy() == pytest.approx(blobs)


def test_options_may_come_from_numpy(blobs, no_figures):
    found = kmexp.fit(blobs, np.array(3), metric=np.str_("cosine"), seed=np.int64(4))
    assert kmexp.load(found.save("out")).metric == "cosine"


def test_a_fit_survives_pickling(shop):
    found = pickle.loads(pickle.dumps(kmexp.fit(shop)))
    assert found.predict(shop).equals(found.labels)
