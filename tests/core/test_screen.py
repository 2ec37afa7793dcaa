"""The screen rounds rows to 16 bits, and must still give the answers of float64 brute force."""

import brute
import numpy as np
import pytest
from samples import AWKWARD, blobs

import kmexp
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.screen import round_points
from kmexp.core.kmeans.assign_screen import ScreenAssigner


@pytest.fixture(autouse=True)
def _treat_small_inputs_as_large(monkeypatch):
    monkeypatch.setattr("kmexp.core.geometry.metrics._FEWEST_SCREENED_TERMS", 0)
    monkeypatch.setattr("kmexp.core.engine.arrays._FEWEST_FLOAT32_VALUES", 0)


def with_outliers(rng, rows, features):
    return blobs(rng, rows, features) * 10.0 ** (9 * (rng.random((rows, 1)) < 0.05))


def in_tight_far_blobs(rng, rows, features):
    """The blobs are narrower than the rounding, so the screen can only tell one from another."""
    return blobs(rng, rows, features, k=3, spread=1e-7)


def with_underflowing_rows(rng, rows, features):
    return blobs(rng, rows, features) * np.where(rng.random((rows, 1)) < 0.7, 1e-161, 1)


KINDS = AWKWARD | {
    make.__name__: make for make in (with_outliers, in_tight_far_blobs, with_underflowing_rows)
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_nearest_equals_brute_force(metric, kind):
    rng = np.random.default_rng(list(kind.encode()))
    for rows, features, k in (1, 32, 1), (77, 3, 5), (300, 33, 7), (130, 100, 45):
        points, centers = np.split(KINDS[kind](rng, rows + k, features), [rows])
        table = brute.distances(points, centers, metric)
        labels, distances = METRICS[metric].nearest(points, centers)
        np.testing.assert_array_equal(labels, table.argmin(axis=1))
        np.testing.assert_allclose(distances, table.min(axis=1), rtol=1e-13, atol=1e-158)


def test_nearest_where_every_feature_is_rounded_the_wrong_way():
    # The origin is 0, and each row holds only two values, so the errors of rounding add up. The
    # points cross the border between the last two centers in small fractions of a rounding step.
    for features in 32, 64, 400:
        step = np.sqrt(features) / 32_767
        halves = np.resize([1.0, -1.0], features)
        tilts = np.linspace(-2, 2, 401)[:, None] * step * halves
        centers = np.vstack([np.zeros((3, features)), 1 + 0.3 * halves, 1 - 0.3 * halves])
        for shift in np.linspace(0, 2 * step, 9):
            centers[3] += shift * halves
            expected = brute.distances(1 + tilts, centers, "euclidean").argmin(axis=1)
            found = METRICS["euclidean"].nearest(1 + tilts, centers).labels
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_row_gets_the_same_bits_with_and_without_the_screen(metric, monkeypatch):
    points, centers = np.split(blobs(np.random.default_rng(2), 106, 45), [100])
    screened = METRICS[metric].nearest(points, centers)
    monkeypatch.undo()
    np.testing.assert_array_equal(METRICS[metric].nearest(points, centers), screened)


def test_rounded_directions_lie_within_half_a_step():
    points = with_outliers(np.random.default_rng(0), 48, 21)
    origin, lengths, directions = round_points(points)
    pairs = directions.transpose(0, 2, 1).reshape(48, -1).copy()
    np.testing.assert_allclose(lengths, np.linalg.norm(points - origin, axis=1), atol=1e-140)
    expected = (points - origin) / lengths[:, None] * 32_767
    assert np.abs(pairs.view(np.int16)[:, :21] - expected).max() <= 0.5 + 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_screened_fit_equals_brute_force(kind, monkeypatch):
    monkeypatch.setattr("kmexp.core.kmeans.lloyd._assigner", ScreenAssigner)
    rng = np.random.default_rng(list(kind.encode()))
    for rows, features, k in (333, 8, 7), (250, 40, 33):
        points = KINDS[kind](rng, rows, features)
        k = min(k, len(np.unique(points, axis=0)))
        start = points[rng.integers(rows, size=k)]
        result = kmexp.kmeans(points, k, init=start, max_iter=12)
        labels, _, iterations, _ = brute.lloyd(points, start, "euclidean", max_iter=12)
        np.testing.assert_array_equal(result.labels, labels)
        assert result.iterations == iterations


def test_a_long_fit_on_noise_equals_brute_force():
    points = np.random.default_rng(0).integers(1000, size=(6000, 9)).astype(float)
    result = kmexp.kmeans(points, 40, init=points[:40])
    labels, _, iterations, _ = brute.lloyd(
        points, points[:40], "euclidean", mean=lambda rows: rows.mean(axis=0)
    )
    assert result.iterations == iterations > 30
    np.testing.assert_array_equal(result.labels, labels)


@pytest.mark.parametrize("init", ["refined", "random", "maxmin"])
def test_float32_gives_the_bits_of_float64(init):
    single = blobs(np.random.default_rng(1), 700, 50, spread=9).astype(np.float32)
    ours, wide = (kmexp.kmeans(points, 9, init=init) for points in (single, single.astype(float)))
    np.testing.assert_array_equal(ours.centers, wide.centers)
    np.testing.assert_array_equal(ours.predict(single), wide.labels)
    assert (ours.sse, ours.cost, ours.centers.dtype) == (wide.sse, wide.cost, np.float64)
