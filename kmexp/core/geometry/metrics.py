"""The metrics by name. Their formulas are in `distances`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats, Ints, Points, for_kernels
from kmexp.core.geometry import distances
from kmexp.core.geometry.brute_force import distance_table, nearest_by_brute_force, to_own_center
from kmexp.core.geometry.profiles import centered, ranked, unchanged, unit_length
from kmexp.core.geometry.screen import nearest_by_screen
from kmexp.core.geometry.tree import as_blocks
from kmexp.errors import KmexpError, unknown_name

Rows = TypeVar("Rows", bound=Points)

_FEWEST_SCREENED_FEATURES = 32  # with fewer, rounding a point for one look costs more than it saves
_FEWEST_SCREENED_TERMS = 2_000_000  # less work than this is not worth compiling the screen for


class Assigned(NamedTuple):
    """Each point's nearest center and its distance, both of shape (rows,)."""

    labels: Ints
    distances: Floats


class NoDirection(KmexpError):
    """A row for which a similarity is undefined."""

    def __init__(self, metric: str, row: int) -> None:
        super().__init__(metric, row)
        self.metric, self.row = metric, row

    def __str__(self) -> str:
        return self.at(f"row {self.row} (counted from 0)")

    def at(self, place: str) -> str:
        """Word the error for a row that `place` names, such as "line 4"."""
        return (
            f"The {self.metric} distance is undefined for {place}: its values are all "
            f"{'0' if self.metric == 'cosine' else 'the same'}. Drop it or use another metric."
        )


@dataclass(frozen=True)
class Metric:
    """A distance between points, with the way in which it prepares points and centers."""

    name: str
    formula: int
    default_center: str = "mean"
    # For 1 − similarity: what to compare, as rows of which only the direction counts.
    profile: Callable[[Points], Points] | None = None
    # Applied to points first. Centers, which are means of such rows, do not get it again.
    prepare: Callable[[Points], Points] = unchanged

    @property
    def is_euclidean(self) -> bool:
        """Whether it ranks pairs of embedded points as the Euclidean distance does."""
        return self.formula in (distances.EUCLIDEAN, distances.ANGULAR)

    def embed(self, points: Rows) -> Rows | Floats:
        """Return points, of shape (rows, features), as they are clustered.

        The similarity metrics make rows of unit length. The others leave the points as they are.
        """
        if self.profile is None:
            return points
        rows = unit_length(self.profile(self.prepare(points)))
        if (blank := np.isnan(rows[:, 0])).any():
            raise NoDirection(self.name, int(blank.argmax()))
        return rows

    def aim(self, centers: Floats) -> Floats:
        """Return centers, of shape (k, features), as embedded points are compared with them.

        A mean of unit rows is shorter than they are, so the similarity metrics normalise it again.
        """
        if self.profile is None:
            return centers
        rows = unit_length(self.profile(centers))
        # Points that cancel out have no mean direction, and cost the same in any.
        rows[np.isnan(rows[:, 0])] = self.embed(np.eye(1, centers.shape[1]))
        return rows

    def nearest(self, points: ArrayLike, centers: ArrayLike) -> Assigned:
        """Find each point's nearest center exactly, the lowest-numbered on a tie.

        `points` has shape (rows, features), and is embedded here. `centers` has shape
        (k, features), as a fit returns them. Both must be finite.
        """
        rows = self.embed(np.asarray(points))
        aims = self.aim(np.array(centers, np.float64, order="C"))
        if not self.is_euclidean or aims.shape[1] < _FEWEST_SCREENED_FEATURES:
            return Assigned(*nearest_by_brute_force(self.formula, rows, aims))
        rows = for_kernels(rows)
        if len(rows) * aims.size >= _FEWEST_SCREENED_TERMS:
            return Assigned(*nearest_by_screen(self.formula, rows, aims))
        # Measuring as the screen does keeps a row's last digits the same in a batch of any size.
        labels = nearest_by_brute_force(self.formula, rows, aims)[0]
        return Assigned(labels, to_own_center(self.formula, rows, labels, aims)[1])

    def pairwise(self, a: Floats, b: Floats) -> Floats:
        """Return the distance between each row of `a` and each of `b`, as a table.

        Both have shape (rows, features), and hold embedded points or centers.
        """
        a, b = (self.aim(np.array(rows, np.float64, order="C")) for rows in (a, b))
        if len(a) > len(b):
            return distance_table(self.formula, b, as_blocks(a), len(a)).T
        return distance_table(self.formula, a, as_blocks(b), len(b))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("euclidean", distances.EUCLIDEAN),
        Metric("manhattan", distances.MANHATTAN, default_center="median"),
        Metric("chebyshev", distances.CHEBYSHEV),
        Metric("canberra", distances.CANBERRA),
        Metric("cosine", distances.ANGULAR, profile=unchanged),
        Metric("pearson", distances.ANGULAR, profile=centered),
        Metric("spearman", distances.ANGULAR, profile=centered, prepare=ranked),
    )
}


def metric_named(name: str) -> Metric:
    """Return the metric with this name, or raise an error that suggests one."""
    if not isinstance(name, str) or name not in METRICS:
        raise unknown_name("metric", name, METRICS)
    return METRICS[name]
