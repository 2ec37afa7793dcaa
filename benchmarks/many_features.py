"""Fits and predictions in many features, where peers use float32 matrix products."""

import os
from functools import partial

import faiss
import numpy as np
from llvmlite.binding import get_host_cpu_features
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from superkmeans import SuperKMeans

import kmexp
from benchmarks import inputs
from benchmarks.measure import race_row, time_calls

PASSES = 25


def _scikit_learn(points, start, passes):
    model = KMeans(len(start), init=start.astype(points.dtype), n_init=1, tol=0, max_iter=passes)
    return model.fit(points)


def _faiss(points, start):
    sizes = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
    model = faiss.Kmeans(points.shape[1], len(start), niter=PASSES, **sizes)
    return model.train(points, init_centroids=start)


def _superkmeans(points, start):
    """It takes no start, so it draws random rows of its own. Its pruning is not exact."""
    every_row = {"sampling_fraction": 1.0, "max_points_per_cluster": len(points)}
    every_pass = {"iters": PASSES, "early_termination": False, "hierarchical": False}
    return SuperKMeans(len(start), points.shape[1], **every_row, **every_pass).train(points)


def _check(points, centers, labels):
    """Compare a spread of rows with brute force in float64."""
    expected = cdist(points[::50], centers).argmin(axis=1)
    assert np.array_equal(labels[::50], expected), "the labels differ from brute force"


def embeddings():
    """Time fits of real token embeddings from random rows, and then `predict` on them."""
    for name in inputs.EMBEDDINGS:
        points = inputs.embeddings(name)
        for k in 10, 100, 1000:
            start = points[np.random.default_rng(k).permutation(len(points))[:k]]
            fit = partial(kmexp.kmeans, points, k, init=start)
            peers = time_calls(
                {
                    "ours": partial(fit, max_iter=PASSES),
                    "scikit-learn": partial(_scikit_learn, points, start, PASSES),
                    "faiss": partial(_faiss, points, start),
                    "SuperKMeans": partial(_superkmeans, points, start),
                }
            )
            ours = peers.pop("ours")
            result, model = ours.result, peers["scikit-learn"].result
            assert result.iterations == PASSES, "the peers made more passes"
            _check(points, fit(max_iter=PASSES - 1).centers, result.labels)
            rows, features = points.shape
            yield race_row(f"`kmeans`, {name} {rows:,} × {features}, k = {k:,}", ours, peers, 2)

            calls = {"ours": result.predict, "scikit-learn": model.predict}
            peers = time_calls({who: partial(call, points) for who, call in calls.items()})
            ours = peers.pop("ours")
            _check(points, result.centers, ours.result)
            yield race_row("… `predict`", ours, peers, 1)


def noise():
    """Time fits of uniform noise, on which bounds prune least."""
    vectors = os.environ.get("NUMBA_CPU_FEATURES") or get_host_cpu_features().flatten()
    targets = (2, 1.5) if "+avx512f" in vectors else (1.5, 1)
    for features in 8, 16, 32, 64:
        for dtype, target in zip((np.float64, np.float32), targets, strict=True):
            points = inputs.noise(20_000, features, 20).astype(dtype)
            start = inputs.first_distinct(points, 20)
            fit = partial(kmexp.kmeans, points, 20, init=start)
            passes = fit().iterations
            calls = {"ours": fit, "peer": partial(_scikit_learn, points, start, passes)}
            ours, peer = time_calls(calls).values()
            # Single precision can converge sooner, so the peer's time is scaled to our passes.
            peer = peer._replace(seconds=peer.seconds * passes / peer.result.n_iter_)
            work = f"`kmeans`, {dtype.__name__} noise 20,000 × {features}, k = 20"
            yield race_row(work, ours, {"scikit-learn": peer}, target)


def crowding():
    """Time a fit that is asked to use far more threads than there are cores."""
    points = inputs.noise(20_000, 16, 20)
    fit = partial(kmexp.kmeans, points, 20, init=inputs.first_distinct(points, 20))
    many, one = time_calls({count: partial(fit, threads=count) for count in (16, 1)}).values()
    work = "`kmeans` with `threads=16`, noise 20,000 × 16"
    yield race_row(work, many, {"itself on one thread": one}, 1.3, at_most=True)
