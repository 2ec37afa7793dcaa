"""Limits on threads are obeyed, never change a result, and work can be stopped."""

import os
import threading

import numpy as np
import pytest
from samples import blobs
from threadpoolctl import threadpool_limits

import kmexp
from kmexp.core.engine import thread_limits
from kmexp.core.engine.threads import spread, threads, using
from kmexp.core.kmeans import lloyd
from kmexp.core.kmeans.centers import CENTERS


@pytest.fixture
def four_cores(monkeypatch):
    """Pretend to have four cores, so that these tests mean the same on any machine."""
    monkeypatch.setattr(thread_limits, "_cores", lambda _: 4)
    for name in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 4),
        ({"OMP_NUM_THREADS": "2"}, 2),
        ({"OMP_NUM_THREADS": "3,1"}, 3),
        ({"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "3"}, 1),
        ({"OMP_NUM_THREADS": "16"}, 4),
        ({"OMP_NUM_THREADS": "many"}, 4),
    ],
)
def test_the_environment_limits_threads(four_cores, monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert threads() == expected


def test_a_callers_count_wins_but_never_exceeds_the_cores(four_cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for asked, given in (2, 2), (16, 4):
        with using(asked):
            assert threads() == given


def test_threadpoolctl_limits_threads(four_cores):
    kmexp.kmeans([0, 1], 1)  # loads the library by which threadpoolctl finds kmexp
    with threadpool_limits(2):
        assert threads() == 2
    assert threads() == 4


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_a_change_of_affinity_is_obeyed():
    allowed, before = os.sched_getaffinity(0), threads()
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert threads() == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert threads() == before


def test_one_thread_means_that_no_other_is_asked(four_cores, monkeypatch):
    def refuse(_):
        raise RuntimeError("another thread was asked")

    points = blobs(np.random.default_rng(0), 40_000, 40)
    result = kmexp.kmeans(points, 5, init="random", max_iter=2)
    monkeypatch.setattr("kmexp.core.engine.threads._pool", refuse)
    for function, *arguments in (
        (kmexp.kmeans, points[:4000], 5),
        (result.predict, points),
        (kmexp.dunn, points[:2000], result.labels[:2000]),
        (kmexp.score, points[:2000], result.labels[:2000], "silhouette"),
    ):
        function(*arguments, threads=1)
        with pytest.raises(RuntimeError, match="another thread"):
            function(*arguments, threads=2)


@pytest.mark.parametrize(
    ("rows", "features", "metric"),
    [(320_000, 2, "euclidean"), (20_000, 14, "manhattan"), (30_000, 40, "euclidean")],
)
@pytest.mark.parametrize("center", CENTERS)
def test_threads_change_no_bit(four_cores, rows, features, metric, center):
    points = blobs(np.random.default_rng(2), rows, features, spread=3)
    options = {"metric": metric, "init": "kmeans++", "center": center, "max_iter": 12}
    one, many = (kmexp.kmeans(points, 7, threads=count, **options) for count in (1, 3))
    np.testing.assert_array_equal(one.labels, many.labels)
    np.testing.assert_array_equal(one.centers, many.centers)
    assert (one.sse, one.cost) == (many.sse, many.cost)


@pytest.mark.parametrize(
    ("features", "metric"), [(2, "euclidean"), (12, "euclidean"), (12, "canberra")]
)
def test_a_stop_request_ends_a_fit_that_is_under_way(features, metric, monkeypatch):
    points = np.random.default_rng(3).random((5000, features))
    assert kmexp.kmeans(points, 9, metric=metric, init=points[:9]).iterations > 10
    stop, passes, close_pass = threading.Event(), [], lloyd.close_pass

    def stop_after_three(*arguments):
        passes.append(close_pass(*arguments))
        if len(passes) == 3:
            stop.set()
        return passes[-1]

    monkeypatch.setattr(lloyd, "close_pass", stop_after_three)
    for module in "assign_boxes", "passes":  # makes each pass a call of its own
        monkeypatch.setattr(f"kmexp.core.kmeans.{module}.TERMS_PER_CALL", 1)
    with using(None, stop), pytest.raises(KeyboardInterrupt):
        kmexp.kmeans(points, 9, metric=metric, init=points[:9])
    assert len(passes) == 3


def test_a_stop_request_drops_the_tasks_that_are_left():
    stop, done = threading.Event(), []

    def task(number):
        done.append(number)
        if number == 2:
            stop.set()

    with using(1, stop), pytest.raises(KeyboardInterrupt):
        spread(task, range(10))
    assert done == [0, 1, 2]
