"""Every start, metric and kind of index on inputs that defeat pruning, small and large."""

from functools import partial

import kmexp
from benchmarks.inputs import blobs, duplicates, noise, one_giant
from benchmarks.measure import duration, time_calls
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.kmeans.starts import STARTS

SIZES = 5_000, 50_000
FEATURES = 3  # the fewest at which correlations say anything
INPUTS = {
    "noise": (noise, 15),
    "overlap": (partial(blobs, overlap=4), 15),
    "duplicates": (duplicates, 15),
    "one giant": (one_giant, 15),
    "k = 500": (blobs, 500),
}
# One index for each kind of work: the other generalised Dunn indices recombine these.
INDEX_KINDS = "dunn", "gdi43", "gdi53", "gdi62", "silhouette", "davies_bouldin", "calinski_harabasz"


def _fit(points, k, **options):
    # Three features have only six rankings.
    clusters = min(k, 4) if options.get("metric") == "spearman" else k
    return partial(kmexp.kmeans, points, clusters, **options)


def _score(points, k, index):
    return partial(kmexp.score, points, kmexp.kmeans(points, k, init="kmeans++").labels, index)


def awkward_inputs():
    works = {
        **{f"start {init}": partial(_fit, init=init) for init in STARTS if init != "truth"},
        **{f"metric {name}": partial(_fit, metric=name, init="kmeans++") for name in METRICS},
        **{f"index {index}": partial(_score, index=index) for index in INDEX_KINDS},
    }
    for work, prepare in works.items():
        row = {f"{SIZES[0]:,} / {SIZES[1]:,} points": work}
        for name, (make, k) in INPUTS.items():
            calls = {rows: prepare(make(rows, FEATURES, k), k) for rows in SIZES}
            timings = time_calls(calls, rest=0).values()
            row[name] = " / ".join(duration(timing.seconds) for timing in timings)
        yield row
