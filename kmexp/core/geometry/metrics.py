"""The metrics by name. Their formulas are in `distances`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.geometry import distances
from kmexp.core.geometry.brute_force import distance_table
from kmexp.core.geometry.tree import as_blocks
from kmexp.errors import KmexpError, unknown_name


class NoDirection(KmexpError):
    """A row for which a similarity is undefined."""

    def __init__(self, metric: str, row: int) -> None:
        super().__init__(metric, row)
        self.metric, self.row = metric, row

    def __str__(self) -> str:
        return self.at(f"row {self.row} (counted from 0)")

    def at(self, place: str) -> str:
        return (
            f"The {self.metric} distance is undefined for {place}: its values are all "
            f"{'0' if self.metric == 'cosine' else 'the same'}. Drop it or use another metric."
        )


@dataclass(frozen=True)
class Metric:
    name: str
    formula: int
    default_center: str = "mean"
    # For 1 − similarity: what to compare, as rows of which only the direction counts.
    profile: Callable[[Floats], Floats] | None = None
    # Applied to points first. Centers, which are means of such rows, do not get it again.
    prepare: Callable[[Floats], Floats] = np.asarray

    def embed(self, points: Floats) -> Floats:
        """The points as they are clustered: rows of unit length if the metric has a profile."""
        if self.profile is None:
            return points
        rows = _unit_length(self.profile(self.prepare(points)))
        if (blank := np.isnan(rows[:, 0])).any():
            raise NoDirection(self.name, int(blank.argmax()))
        return rows

    def aim(self, centers: Floats) -> Floats:
        """What embedded points are compared with to find their distances to these centers."""
        if self.profile is None:
            return centers
        rows = _unit_length(self.profile(centers))
        # Points that cancel out have no mean direction, and cost the same in any.
        rows[np.isnan(rows[:, 0])] = self.embed(np.eye(1, centers.shape[1]))
        return rows

    def pairwise(self, a: Floats, b: Floats) -> Floats:
        """The distance between each row of `a` and each of `b`: embedded points, or centers."""
        a, b = (self.aim(np.array(rows, np.float64, order="C")) for rows in (a, b))
        if len(a) > len(b):
            return distance_table(self.formula, b, as_blocks(a), len(a)).T
        return distance_table(self.formula, a, as_blocks(b), len(b))


def _unit_length(rows: Floats) -> Floats:
    """Rows of length 1, and NaN for a row of zeros."""
    with np.errstate(invalid="ignore"):
        rows = rows / np.abs(rows).max(axis=1, keepdims=True)  # multiples become equal to the bit
    return np.ascontiguousarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None])


def _centered(rows: Floats) -> Floats:
    rows = rows - rows[:, :1]  # so that a constant row gives exact zeros
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def _ranks(rows: Floats) -> Floats:
    from scipy.stats import rankdata  # slow to import, and only Spearman needs it

    return np.asarray(rankdata(rows, axis=1))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("euclidean", distances.EUCLIDEAN),
        Metric("manhattan", distances.MANHATTAN, default_center="median"),
        Metric("chebyshev", distances.CHEBYSHEV),
        Metric("canberra", distances.CANBERRA),
        Metric("cosine", distances.ANGULAR, profile=np.asarray),
        Metric("pearson", distances.ANGULAR, profile=_centered),
        Metric("spearman", distances.ANGULAR, profile=_centered, prepare=_ranks),
    )
}


def metric_named(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        raise unknown_name("metric", name, METRICS)
    return METRICS[name]
