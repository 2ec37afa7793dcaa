"""Points under a metric, with the preparation that all fits and indices on them share."""

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats, Ints, Points
from kmexp.core.engine.lazy import lazy
from kmexp.core.geometry.brute_force import Nearest, nearest_centers
from kmexp.core.geometry.distances import CANBERRA
from kmexp.core.geometry.extent import Extent, extent_of
from kmexp.core.geometry.hilbert_order import hilbert_order
from kmexp.core.geometry.means import rounders_for
from kmexp.core.geometry.metrics import metric_named
from kmexp.core.geometry.screen import Rounded, round_points
from kmexp.core.geometry.tree import Tree, as_blocks, tree_over
from kmexp.core.geometry.validate import as_compact_points, require_measurable
from kmexp.errors import KmexpError

# With more features than this, boxes rule out too little to be worth sorting the points for.
MOST_BOXED_FEATURES = 10

# Rows that share a profile differ in their last digits once normalised, but count as one point.
_PROFILE_RESOLUTION = 2.0**-32


class Space:
    """Checked points under a metric. `points` has shape (rows, features), and is never written to.

    A space is safe to share between threads. Fits work on the `arranged` points. A *position* is a
    place among those, and a *row* is a place among the caller's.
    """

    def __init__(self, points: ArrayLike, metric: str) -> None:
        self.metric = metric_named(metric)
        given, extent = as_compact_points(points)
        embedded = self.metric.embed(given)
        self._hold(embedded, extent if embedded is given else extent_of(embedded))
        require_measurable(self.extent)

    def _hold(self, points: Points, extent: Extent) -> None:
        self._held, self.extent = points, extent
        self.size, self.features = map(int, points.shape)
        self.boxed = self.features <= MOST_BOXED_FEATURES
        self._known_distinct = 1

    def subset(self, rows: Ints) -> "Space":
        """Return the space of these rows, which may repeat but must not be empty."""
        subset, points = Space.__new__(Space), self._held.take(rows, axis=0)
        subset.metric = self.metric
        subset._hold(points, extent_of(points))
        return subset

    @lazy
    def points(self) -> Floats:
        """The embedded points by row. If they came as float32, this makes a copy."""
        return np.asarray(self._held, np.float64)

    def take(self, rows: ArrayLike) -> Floats:
        """Return the embedded points in these rows."""
        return np.asarray(self._held.take(np.asarray(rows), axis=0), np.float64)

    @lazy
    def spatial_order(self) -> Ints:
        """The rows in an order that keeps neighbours together."""
        return hilbert_order(self.points, self.extent, unit_free=self.metric.formula == CANBERRA)

    @lazy
    def rows(self) -> Ints:
        """The row at each position."""
        return self.spatial_order if self.boxed else np.arange(self.size)

    @lazy
    def arranged(self) -> Points:
        """The embedded points by position."""
        return self.take(self.rows) if self.boxed else self._held

    @lazy
    def rounded(self) -> Rounded:
        """The arranged points, rounded for the screen."""
        return round_points(self.arranged)

    @lazy
    def blocks(self) -> Floats:
        """The arranged points in blocks of 16."""
        return as_blocks(self.arranged)

    @lazy
    def tree(self) -> Tree:
        """The tree of boxes over the blocks."""
        return tree_over(self.blocks)

    @lazy
    def rounders(self) -> Floats:
        """The numbers that cut these points into limbs, for exact sums."""
        return rounders_for(self.extent, self.size)

    @lazy
    def rankings(self) -> tuple[Ints, Ints]:
        """For medians, the position at [feature, rank], and the rank at [position, feature]."""
        by_rank = np.ascontiguousarray(self.arranged.T).argsort(axis=1)
        ranks = np.empty_like(by_rank)
        np.put_along_axis(ranks, by_rank, np.arange(self.size), axis=1)
        return by_rank, np.ascontiguousarray(ranks.T)

    def nearest(self, centers: Floats) -> Nearest:
        """Find the nearest two of these centers for each position, by brute force."""
        aims = self.metric.aim(centers)
        return nearest_centers(self.metric.formula, self.blocks, self.size, aims)

    def by_row(self, labels: Floats | Ints) -> Ints:
        """Put labels that are in the order of the positions into the order of the rows."""
        by_row = np.empty(self.size, np.intp)
        by_row[self.rows] = labels.astype(np.intp)
        return by_row

    def first_distinct(self, rows: Ints, count: int) -> list[int]:
        """Return the first `count` of these rows that hold different points, or all that do."""
        found: dict[bytes, int] = {}
        start = 0
        while len(found) < count and start < len(rows):
            batch = rows[start : start + max(count, min(start, 4096))]
            points = self.take(batch)
            if self.metric.profile:
                points = np.rint(points / _PROFILE_RESOLUTION)
            points += 0.0  # turns −0 into 0, so that equal points have equal bytes
            keys = points.view(f"V{points[0].nbytes}")[:, 0].tolist()
            for row, key in zip(batch.tolist(), keys, strict=True):
                found.setdefault(key, row)
            start += len(batch)
        return list(found.values())[:count]

    def distinct(self, most: int) -> int:
        """Count the different points, but no further than `most`."""
        known = self._known_distinct
        # Sorted tables begin with runs of equal rows, so try a spread of rows first.
        for step in self.size // (4 * most) + 1, 1:
            if known < most:
                known = len(self.first_distinct(np.arange(0, self.size, step), most))
        self._known_distinct = known
        return min(known, most)

    def require_distinct(self, k: int) -> None:
        """Refuse a k that exceeds the number of different points."""
        if (distinct := self.distinct(k)) == k:
            return
        verb, noun = ("is", "point") if distinct == 1 else ("are", "points")
        scope = f" in the {self.metric.name} metric" if self.metric.profile else ""
        raise KmexpError(
            f"Cannot make {k} clusters: there {verb} only {distinct} distinct {noun}{scope}. "
            f"Choose a k of at most {distinct}."
        )
