import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import blobs
from sklearn.metrics import silhouette_score

import kmexp
from kmexp.core.geometry.metrics import METRICS
from kmexp.limits import OUT_OF_MEMORY

POINTS = blobs(np.random.default_rng(0), 200, 3).round() + 20
FORMS = {
    "list": POINTS.tolist(),
    "uint8": POINTS.astype(np.uint8),
    "float32": POINTS.astype(np.float32),
    "big-endian": POINTS.astype(">f8"),
    "fortran": np.asfortranarray(POINTS),
    "strided": np.repeat(POINTS, 2, axis=1)[:, ::2],
    "read-only": np.frombuffer(POINTS.tobytes()).reshape(POINTS.shape),
    "frame": pd.DataFrame(POINTS, columns=list("abc")),
    "nullable": pd.DataFrame(POINTS).astype("Int64"),
    "object": POINTS.astype(object),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_numeric_form_gives_the_same_result(form):
    expected = kmexp.kmeans(POINTS, 4)
    np.testing.assert_array_equal(kmexp.kmeans(FORMS[form], 4).centers, expected.centers)
    assert kmexp.dunn(FORMS[form], expected.labels) == kmexp.dunn(POINTS, expected.labels)


@pytest.mark.parametrize("metric", METRICS)
def test_input_is_unchanged_and_predict_gives_the_labels(metric):
    original = blobs(np.random.default_rng(1), 300, 8)
    points, start = original.copy(), original[:4].copy()
    result = kmexp.kmeans(points, 4, metric=metric, init=start)
    np.testing.assert_array_equal(points, original)
    np.testing.assert_array_equal(start, original[:4])
    np.testing.assert_array_equal(result.predict(points), result.labels)


def test_starting_centers_match_columns_by_name():
    frame = FORMS["frame"]
    starts = frame[:4], frame[:4][["c", "a", "b"]]
    first, second = (kmexp.kmeans(frame, 4, init=start, max_iter=1) for start in starts)
    np.testing.assert_array_equal(first.labels, second.labels)


def test_predict_matches_columns_by_name():
    frame = FORMS["frame"]
    result = kmexp.kmeans(frame, 4)
    np.testing.assert_array_equal(
        result.predict(frame[["c", "a", "b"]].assign(d="x")), result.labels
    )
    with pytest.raises(kmexp.KmexpError, match="lack the column 'b'"):
        result.predict(frame[["a", "c"]])
    with pytest.raises(kmexp.KmexpError, match="rows of 3 features"):
        result.predict([[1, 2]])


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "a", "b", "b"],
        [1, 1, "1", "1"],
        [(0, 1), (0, 1), (0, 2), (0, 2)],
        [{1}, {1}, {2}, {2}],
        np.array([-1, -1, 10**15, 10**15]),
        np.array([3, 3, 1, 1], np.uint8),
        np.array([[0.5], [0.5], [1.5], [1.5]]),
        pd.Series(["x", "x", "y", "y"], dtype="category"),
    ],
)
def test_labels_are_anything_that_compares(labels):
    assert kmexp.dunn([0, 2, 10, 14], labels) == 2


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[1, 2], [3, np.inf]], {}, "infinite value in row 1, column 1"),
        (pd.DataFrame({"a": [1, 2], "b": [np.nan, 1]}), {}, "missing value in row 0, column 'b'"),
        (np.ma.masked_equal([1, 2, 3], 2), {}, "missing value in row 1"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), {}, "Column 'b'"),
        ([[1, 2], [3]], {}, "differ in length"),
        ([], {}, "empty"),
        (np.ones((2, 2, 2)), {}, "rows by features"),
        (["1", "2"], {}, "text"),
        ([1j, 2], {}, "complex"),
        ([1e200, 0], {}, "too large"),
        ([1e-200, 0], {}, "too small"),
        (np.broadcast_to(1.0, (10**9, 2)), {}, "Too many rows"),
        ([1, 1, 1, 5, 5], {"k": 3}, "2 distinct points"),
        ([1, 2], {"k": 0}, "k must be a whole number"),
        ([1, 2], {"k": 1.5}, "k must be a whole number"),
        ([1, 2], {"seed": -1}, "seed must be"),
        ([1, 2], {"metric": "euclidian"}, "Did you mean 'euclidean'"),
        ([1, 2], {"init": "kmeans"}, "Did you mean 'kmeans"),
        ([1, 2], {"center": "medain"}, "Did you mean 'median'"),
        ([1, 2], {"init": "truth"}, "needs true classes"),
        ([1, 2], {"init": [1]}, "1 centers, but k is 2"),
        ([[1, 2], [0, 0]], {"metric": "cosine"}, "undefined for row 1"),
        ([[0.1, 0.1, 0.1], [1, 2, 3]], {"metric": "pearson"}, "undefined for row 0"),
        ([[1, 2], [3, 6]], {"metric": "cosine"}, "1 distinct point in the cosine metric"),
    ],
)
def test_bad_input_names_the_cause(points, options, message):
    with pytest.raises(kmexp.KmexpError, match=message):
        kmexp.kmeans(points, **{"k": 2} | options)


@pytest.mark.parametrize(
    ("labels", "index", "message"),
    [
        ([0, 1], "dunn", "2 labels for 3 points"),
        ([0, None, 1], "dunn", "label of row 1"),
        (np.array([0, 1, np.nan]), "dunn", "label of row 2"),
        (pd.Series(["a", pd.NA, "b"]), "dunn", "label of row 1"),
        (np.ma.masked_equal([0, 9, 1], 9), "dunn", "label of row 1"),
        (list(np.ma.masked_equal([0, 9, 1], 9)), "dunn", "label of row 1"),
        (np.zeros(3, "i4,i4"), "dunn", "not records"),
        ([0, 0, 1], "silhoutte", "Did you mean 'silhouette'"),
    ],
)
def test_bad_labels_name_the_cause(labels, index, message):
    with pytest.raises(kmexp.KmexpError, match=message):
        kmexp.score([1, 2, 3], labels, index)


def test_labels_on_another_index_are_refused():
    frame, labels = FORMS["frame"], pd.Series(np.arange(200) % 3)
    expected = kmexp.dunn(POINTS, labels.to_numpy())
    shuffled = labels.sample(frac=1, random_state=0)
    for other in shuffled, shuffled.to_frame(), labels.set_axis(labels.index + 1):
        with pytest.raises(kmexp.KmexpError, match="index differs"):
            kmexp.dunn(frame, other)
    assert kmexp.dunn(frame, shuffled.loc[frame.index]) == expected


@pytest.mark.parametrize("noise", [-1, "none", (0, 0)])
def test_noise_is_left_out(noise):
    labels = [noise if row % 5 == 0 else row % 3 for row in range(200)]
    kept = np.arange(200) % 5 > 0
    expected = silhouette_score(POINTS[kept], np.arange(200)[kept] % 3)
    assert kmexp.score(POINTS, labels, "silhouette", noise=noise) == pytest.approx(expected)
    assert kmexp.score(POINTS, labels, "silhouette") != pytest.approx(expected)


def test_noise_is_one_label_and_may_leave_nothing():
    for several in [0, 1], pd.Series([0, 1]):
        with pytest.raises(kmexp.KmexpError, match="noise must be one label"):
            kmexp.dunn([1, 2, 3], [0, 0, 1], noise=several)
    with pytest.warns(RuntimeWarning, match="every point is noise"):
        assert np.isnan(kmexp.dunn([1, 2, 3], [-1, -1, -1], noise=-1))


def test_predict_takes_a_single_row():
    frame = FORMS["frame"]
    result = kmexp.kmeans(frame, 4)
    for row in range(8):
        named = frame.iloc[row]
        for form in POINTS[row], POINTS[row].tolist(), named, named[["c", "a", "b"]]:
            assert result.predict(form).tolist() == [result.labels[row]]
    with pytest.raises(kmexp.KmexpError, match="rows of 3 features"):
        result.predict(pd.Index([1, 2]))


def test_a_flat_sequence_is_many_rows_after_a_fit_of_one_feature():
    result = kmexp.kmeans([0, 1, 10, 11], 2, init=[0, 10])
    assert result.predict([9, 2, 12]).tolist() == [1, 0, 1]


def test_restarts_keep_the_least_loss_and_its_start():
    starts = []

    def remember(points, k, rng):
        starts.append(points[rng.choice(len(points), k, replace=False)])
        return starts[-1]

    best = kmexp.kmeans(POINTS, 7, init=remember, restarts=6)
    losses = [kmexp.kmeans(POINTS, 7, init=start).loss for start in starts]
    assert best.loss == min(losses) < max(losses)
    np.testing.assert_array_equal(best.start, starts[np.argmin(losses)])


_UNDER_A_MEMORY_CAP = """
import resource
import numpy as np
import kmexp

small = np.random.default_rng(0).random((50, 8))
result = kmexp.kmeans(small, 2)
huge = np.broadcast_to(small[0].astype(np.float32), (40_000_000, 8))  # takes no room until copied
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for function, *others in (kmexp.kmeans, 2), (kmexp.dunn, []), (result.predict,):
    try:
        function(huge, *others)
    except kmexp.KmexpError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_running_out_of_memory_gives_one_clear_error():
    printed = subprocess.check_output([sys.executable, "-c", _UNDER_A_MEMORY_CAP], text=True)
    assert printed.splitlines() == [OUT_OF_MEMORY] * 3
