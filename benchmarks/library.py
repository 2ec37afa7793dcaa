"""The library against its peers, on the same data, starts and cores."""

import logging
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import faiss
import numpy as np
from bkmeans import BKMeans
from genieclust.cluster_validity import generalised_dunn_index
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_chunked, silhouette_score

import kmexp
from benchmarks.inputs import blobs, first_distinct, noise
from benchmarks.measure import race_row, time_calls, time_process
from kmexp.core.engine.threads import cores, using
from kmexp.core.geometry.space import Space
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.data.catalogue.sets import load

LABELLED_SETS = (
    "s1",
    "s2",
    "s3",
    "s4",
    "a1",
    "a2",
    "a3",
    "unbalance",
    "d31",
    "r15",
    "birch1",
    "birch2",
)
KMEANS_CASES = [
    (blobs, 5_000, 2, 15),
    (blobs, 5_000, 3, 15),
    (blobs, 100_000, 2, 100),
    (noise, 100_000, 3, 20),
    (blobs, 1_000_000, 2, 20),
    (blobs, 1_000_000, 3, 20),
    (blobs, 5_000, 16, 10),
    (noise, 20_000, 16, 20),
    (blobs, 100_000, 16, 100),
    (blobs, 50_000, 64, 50),
    (noise, 20_000, 64, 20),
    (blobs, 20_000, 256, 50),
    (noise, 10_000, 256, 20),
]


def _kmeans_peers(points, start, ours):
    """Each peer's fit, as a call that returns the SSE."""
    k, single = len(start), points.astype(np.float32)
    options = {"init": start, "n_init": 1, "tol": 0, "max_iter": 1000}
    models = {
        "scikit-learn": KMeans(k, **options),
        "scikit-learn (elkan)": KMeans(k, algorithm="elkan", **options),
    }
    if find_spec("sklearnex"):
        from sklearnex.cluster import KMeans as IntelKMeans

        logging.getLogger("sklearnex").setLevel(logging.ERROR)
        models["intelex"] = IntelKMeans(k, **options)

    def fit_faiss():
        """It has no test for unchanged labels, so it is given our number of passes."""
        model = faiss.Kmeans(
            points.shape[1], k, niter=ours.iterations, max_points_per_centroid=len(points)
        )
        return model.train(single, init_centroids=start.astype(np.float32))

    labels = models["scikit-learn"].fit(points).labels_
    assert np.array_equal(labels, ours.labels), "scikit-learn's labels differ"
    fits = {name: partial(_inertia, model, points) for name, model in models.items()}
    return fits | {"faiss": fit_faiss}


def _inertia(model, points):
    return model.fit(points).inertia_


def _fit_as_a_study_does(points, start, fits):
    """One sort for all fits, and one fit to a core."""
    space = Space(points, "euclidean")

    def fit(_):
        with using(1):
            return fit_kmeans(space, len(start), start).sse

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(fit, range(fits)))


def kmeans():
    for make, rows, features, k in KMEANS_CASES:
        points = make(rows, features, k)
        start = first_distinct(points, k)
        fit = partial(kmexp.kmeans, points, k, init=start)
        result, fits = fit(), cores() * (25 if rows < 10_000 else 5)
        calls = {"ours": fit, **_kmeans_peers(points, start, result)}
        if features <= 3:
            calls["study"] = partial(_fit_as_a_study_does, points, start, fits)
        timings = time_calls(calls)
        ours, study = timings.pop("ours"), timings.pop("study", None)
        # Single precision, or another rule for empty clusters, can lead to another optimum.
        peers = {}
        for name, peer in timings.items():
            agrees = math.isclose(peer.result, result.sse, rel_tol=1e-3)
            peers[name if agrees else f"{name} (another SSE)"] = peer
        work = f"`kmeans`, {make.__name__} {rows:,} × {features}, k = {k}"
        yield race_row(work, ours, peers, 5 if features <= 3 else 2)
        if study:
            each = study._replace(seconds=study.seconds / fits)
            yield race_row("… per fit within a study", each, peers, 10)


def _passes(points, k, metric):
    start = first_distinct(points, k)
    return partial(fit_kmeans, Space(points, metric), k, start, "mean", max_iter=30)


def _time_per_pass(calls):
    for call in calls.values():  # all are ours, and any may have to compile
        call()
    return [t._replace(seconds=t.seconds / t.result.iterations) for t in time_calls(calls).values()]


def metrics():
    names = "manhattan", "chebyshev", "canberra"
    for rows, features, k in (5_000, 2, 15), (1_000_000, 2, 20), (20_000, 64, 20):
        points = blobs(rows, features, k, overlap=2)
        calls = {name: _passes(points, k, name) for name in ("euclidean", *names)}
        euclidean, *others = _time_per_pass(calls)
        for name, timing in zip(names, others, strict=True):
            work = f"{name} pass, {rows:,} × {features}"
            yield race_row(work, timing, {"our Euclidean": euclidean}, 2, at_most=True)


def _our_fits(points, k, seeds):
    return [kmexp.kmeans(points, k, seed=seed) for seed in range(seeds)]


def _bkmeans_fits(points, k, seeds):
    return [BKMeans(n_clusters=k, random_state=seed).fit(points) for seed in range(seeds)]


def refined():
    for name in LABELLED_SETS:
        data = load(name)
        truth = Truth(Space(data.points, "euclidean"), data.classes)
        task = data.points, truth.k, 10
        calls = {fits: partial(fits, *task) for fits in (_our_fits, _bkmeans_fits)}
        ours, peer = time_calls(calls).values()
        excess = sum(f.sse for f in ours.result) / sum(f.inertia_ for f in peer.result) - 1
        assert excess <= 1e-4, "bkmeans found a lower SSE"
        found = sum(not truth.scores(f.labels, f.centers)["centroid_index"] for f in ours.result)
        work = f"`refined`, {name}: {found} of 10 fits right, SSE {excess:+z.3%}"
        yield race_row(work, ours, {"bkmeans": peer}, 3)


def _chunked_dunn(points, labels):
    def extremes(distances, start):
        same = labels[start : start + len(distances), None] == labels
        across = distances.min(axis=1, where=~same, initial=np.inf)
        return across, distances.max(axis=1, where=same, initial=0)

    chunks = list(pairwise_distances_chunked(points, reduce_func=extremes, working_memory=32))
    return min(low.min() for low, _ in chunks) / max(high.max() for _, high in chunks)


def _clustered(rows, features, k=15):
    points = blobs(rows, features, k)
    return points, kmexp.kmeans(points, k).labels


def indices():
    genieclust = {"genieclust": partial(generalised_dunn_index, lowercase_d=1, uppercase_d=1)}
    for index, rows, features, peers, target in [
        ("dunn", 5_000, 2, genieclust, 100),
        ("dunn", 100_000, 2, genieclust, 1000),
        ("dunn", 20_000, 64, genieclust | {"chunked scikit-learn": _chunked_dunn}, 2),
        ("silhouette", 5_000, 2, {"scikit-learn": silhouette_score}, 25),
        ("silhouette", 20_000, 2, {"scikit-learn": silhouette_score}, 25),
        ("silhouette", 20_000, 64, {"scikit-learn": silhouette_score}, 2),
    ]:
        clustering = _clustered(rows, features)
        calls = {"ours": partial(kmexp.score, index=index), **peers}
        theirs = time_calls({name: partial(call, *clustering) for name, call in calls.items()})
        ours = theirs.pop("ours")
        for name, peer in theirs.items():
            assert math.isclose(peer.result, ours.result, rel_tol=1e-6), f"{name} disagrees"
        yield race_row(f"{index}, {rows:,} × {features}", ours, theirs, target)


_FIT_AND_SCORE = """
import kmexp
from benchmarks.inputs import blobs
points = blobs(1_000_000, 2, 20)
kmexp.dunn(points, kmexp.kmeans(points, 20, init="random").labels)
"""


def scaling():
    peak = time_process(sys.executable, "-c", _FIT_AND_SCORE).peak_bytes
    sizes = 100_000, 1_000_000
    passes = {rows: _passes(blobs(rows, 2, 20), 20, "euclidean") for rows in sizes}
    scores = {rows: partial(kmexp.dunn, *_clustered(rows, 2, 20)) for rows in sizes}
    timings = {"k-means pass": _time_per_pass(passes), "dunn": time_calls(scores).values()}
    for work, (small, large) in timings.items():
        work += ", 1,000,000 × 2 (memory of the whole process)"
        large = large._replace(peak_bytes=peak)
        yield race_row(work, large, {"itself on 100,000": small}, 15, at_most=True)
