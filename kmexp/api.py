"""The library's functions. They run the same code as the commands."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from kmexp.core.indices import Partition, Undefined
from kmexp.core.kmeans import KMeansResult, fit_kmeans
from kmexp.core.space import Space
from kmexp.core.validate import as_labels, by_name

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["KMeansResult", "dunn", "kmeans", "run_study", "score"]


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


def run_study(
    config: str | Path,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> "pd.DataFrame":
    """Run a config, given by path or by name, and return its table of runs.

    Result files are kept only if `out` names a folder for them.
    """
    from kmexp.study import runner
    from kmexp.study.results import Results

    with TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        runner.run_study(config, out=folder, jobs=jobs, scheduler=scheduler, force=force)
        return Results.open(folder).runs
