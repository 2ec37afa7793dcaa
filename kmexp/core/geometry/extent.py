"""How far points reach, found in one pass."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Points
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    broadcast,
    first_lanes,
    least,
    load,
    magnitude,
    maximum,
    minimum,
    prefetch,
    store,
    where,
)

_ROWS_AT_ONCE = 8  # few enough to stay in the cache while each group of features is read


class Extent(NamedTuple):
    """The range of each feature, and the range of the magnitudes of all values."""

    low: Floats  # of each feature
    high: Floats
    largest: float  # magnitude; infinite if any value is not finite
    smallest: float  # magnitude, zeros aside


def extent_of(points: Points) -> Extent:
    """Return the extent of points of shape (rows, features), of which there is at least one."""

    def scan(task: tuple[int, int]) -> tuple[Floats, Floats, float]:
        low = points[0].astype(np.float64)
        high = low.copy()
        return low, high, _scan(points[slice(*task)], low, high)

    (low, high, smallest), *others = spread(scan, ranges(len(points), 4 * points.shape[1]))
    for lows, highs, small in others:
        low, high, smallest = np.minimum(low, lows), np.maximum(high, highs), min(smallest, small)
    return Extent(low, high, float(max(high.max(), -low.min())), smallest)


@kernel
def _scan(points: Points, low: Floats, high: Floats) -> float:
    """Widen `low` and `high` to hold the points, and return the least magnitude above zero."""
    rows, features = points.shape
    smallest = broadcast(np.inf)
    for start in range(0, rows, _ROWS_AT_ONCE):
        for first in range(0, features, WIDTH):
            mask = first_lanes(features - first)
            lows, highs = load(low, (first,), mask), load(high, (first,), mask)
            for row in range(start, min(start + _ROWS_AT_ONCE, rows)):
                prefetch(points, (row + _ROWS_AT_ONCE, first))
                values = load(points, (row, first), mask)
                lows = minimum(values, lows)
                highs = maximum(highs, minimum(values, np.inf))  # turns NaN into infinity
                smallest = minimum(where(values == 0.0, np.inf, magnitude(values)), smallest)
            store(low, (first,), lows, mask)
            store(high, (first,), highs, mask)
    result: float = least(smallest)
    return result
