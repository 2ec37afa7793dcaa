import threading

import numpy as np
import pandas as pd
import pytest
from samples import blobs

import kmexp
from kmexp.core.engine.threads import using
from kmexp.core.geometry.metrics import METRICS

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
        ([0, 0, 1], "silhoutte", "Did you mean 'silhouette'"),
    ],
)
def test_bad_labels_name_the_cause(labels, index, message):
    with pytest.raises(kmexp.KmexpError, match=message):
        kmexp.score([1, 2, 3], labels, index)


def test_a_stop_request_ends_a_fit():
    stop = threading.Event()
    stop.set()
    with using(1, stop), pytest.raises(KeyboardInterrupt):
        kmexp.kmeans(POINTS, 3)
