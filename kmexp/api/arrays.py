"""Clustering and scoring points that are already numbers."""

import math
import warnings
from dataclasses import replace
from typing import Any

from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import as_labels, by_name
from kmexp.core.indices import Partition, Undefined
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans


def kmeans(
    points: Any,
    k: int,
    *,
    metric: str = "euclidean",
    init: Any = "refined",
    center: str = "auto",
    seed: int = 0,
    run: int = 1,
    max_iter: int = 1000,
    trace: bool = False,
) -> KMeansResult:
    """Cluster the rows of an array, a DataFrame or a list into k clusters.

    `init` is the name of a start, or k centers. The result is that of run number `run` in a study
    with this `seed`. With `trace`, it holds the SSE and the cost after each iteration.
    """
    features = tuple(points.columns) if hasattr(points, "columns") else None
    init = by_name(init, "starting centers", features)
    result = fit_kmeans(Space(points, metric), k, init, center, seed, run, max_iter, trace=trace)
    return result if features is None else replace(result, features=features)


def score(points: Any, labels: Any, index: str = "dunn", *, metric: str = "euclidean") -> float:
    """An index of a clustering, computed exactly. Labels are any values that compare for equality.

    An undefined index is NaN, and a RuntimeWarning gives the reason.
    """
    partition = Partition(Space(points, metric), as_labels(labels))
    try:
        return partition.score(index)
    except Undefined as reason:
        warnings.warn(f"{index} is undefined: {reason}", RuntimeWarning, stacklevel=2)
        return math.nan


def dunn(points: Any, labels: Any, *, metric: str = "euclidean") -> float:
    """The closest pair across clusters over the farthest pair within one. See `score`."""
    return score(points, labels, "dunn", metric=metric)
