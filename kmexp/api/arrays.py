"""Clustering and scoring points that are already numbers."""

import math
import warnings
from dataclasses import replace

from numpy.typing import ArrayLike

from kmexp.core.engine.threads import using
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import by_name, require_one_each
from kmexp.core.indices import Partition, Score
from kmexp.core.indices.labels import as_labels, rows_without
from kmexp.core.indices.registry import Index, IndexFunction, as_index
from kmexp.core.kmeans.fit import Init, KMeansResult, fit_kmeans
from kmexp.errors import KmexpError
from kmexp.limits import reporting_memory


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    metric: str = "euclidean",
    init: Init = "refined",
    center: str = "auto",
    seed: int = 0,
    run: int = 1,
    restarts: int = 1,
    max_iter: int = 1000,
    trace: bool = False,
    threads: int | None = None,
) -> KMeansResult:
    """Cluster the rows of a table of numbers into k clusters.

    Parameters
    ----------
    points : array, DataFrame or list of shape (rows, features)
        Finite numbers. A flat sequence is one feature.
    k : int
        The number of clusters, which cannot exceed the number of distinct points.
    metric : str
        "euclidean", "manhattan", "chebyshev", "canberra", "cosine", "pearson" or "spearman".
    init : str, array of shape (k, features) or callable
        "refined", "kmeans++", "random", "uniform" or "maxmin"; or the starting centers; or a
        function `f(points, k, rng)` that returns them, where `rng` is a `numpy.random.RandomState`.
    center : str
        "mean", "median", or "auto", which is the median for Manhattan and the mean otherwise.
    seed, run : int
        The result is that of run number `run` in a study with this `seed`.
    restarts : int
        How many fits to make from different random starts. The one with the least loss is kept.
    max_iter : int
        The most passes that a fit may make.
    trace : bool
        Whether the result holds the SSE and the cost after each pass.
    threads : int, optional
        The most threads to use. It never changes the result.

    Returns
    -------
    KMeansResult
        The labels, of shape (rows,), the centers, of shape (k, features), and how well they fit.
    """
    features = tuple(points.columns) if hasattr(points, "columns") else None
    init = by_name(init, "starting centers", features)
    with using(threads), reporting_memory():
        space = Space(points, metric)
        result = fit_kmeans(space, k, init, center, seed, run, max_iter, None, trace, restarts)
    return result if features is None else replace(result, features=features)


def score(
    points: ArrayLike,
    labels: ArrayLike,
    index: str | IndexFunction = "dunn",
    *,
    metric: str = "euclidean",
    noise: object = None,
    threads: int | None = None,
) -> float:
    """Compute an index of a clustering exactly.

    Parameters
    ----------
    points : array, DataFrame or list of shape (rows, features)
        Finite numbers. A flat sequence is one feature.
    labels : array, Series or list of shape (rows,)
        Any values that can be compared for equality, in the order of the rows. If both arguments
        have a pandas index, the two must be equal.
    index : str or callable
        "dunn", "silhouette", "davies_bouldin", "calinski_harabasz" or "gdi11" to "gdi63"; or a
        function `f(points, labels)` that returns a number.
    metric : str
        The distance between points, as in `kmeans`.
    noise : label, optional
        Rows with this label, such as DBSCAN's -1, are left out. By default no label is noise.
    threads : int, optional
        The most threads to use. It never changes the result.

    Returns
    -------
    float
        The value. If the index is undefined it is NaN, and a RuntimeWarning gives the reason.
    """
    return _score(points, labels, as_index(index), metric, noise, threads)


def dunn(
    points: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    noise: object = None,
    threads: int | None = None,
) -> float:
    """Divide the least distance between two clusters by the greatest distance within one.

    `points` has shape (rows, features) and `labels` has shape (rows,). See `score` for the rest.
    """
    return _score(points, labels, as_index("dunn"), metric, noise, threads)


def _score(
    points: ArrayLike,
    labels: ArrayLike,
    index: Index,
    metric: str,
    noise: object,
    threads: int | None,
) -> float:
    with using(threads), reporting_memory():
        space, numbers = Space(points, metric), as_labels(labels)
        require_one_each(len(numbers), space.size)
        _require_same_rows(points, labels)
        if noise is None:
            found = Partition(space, numbers).scores([index])[index.name]
        elif len(kept := rows_without(noise, labels, numbers)):
            partition = Partition(space.subset(kept), as_labels(numbers[kept]))
            found = partition.scores([index])[index.name]
        else:
            found = Score(math.nan, "every point is noise", False)
    if found.reason is not None:
        warnings.warn(f"{index.name} is undefined: {found.reason}", RuntimeWarning, stacklevel=3)
    return found.value


def _require_same_rows(points: object, labels: object) -> None:
    """Refuse pandas indexes that differ, since the rows might match by index or by position."""
    indexes = [values.axes[0] for values in (points, labels) if hasattr(values, "axes")]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise KmexpError(
            "The labels' index differs from the points'. Pass labels.loc[points.index] to match "
            "the rows by index, or labels.to_numpy() to match them by position."
        )
