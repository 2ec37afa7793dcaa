"""How the similarity metrics normalise rows. Every step rounds the same way on every processor."""

import math

import numpy as np

from kmexp.core.engine.arrays import Floats, Points, for_kernels
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    broadcast,
    first_lanes,
    greatest,
    load,
    magnitude,
    maximum,
    store,
    total,
)


def unchanged(rows: Points) -> Points:
    """Return the rows as they are."""
    return rows


def centered(rows: Points) -> Floats:
    """Subtract each row's mean from it."""
    # Subtracting the first value first makes a constant row exactly zero.
    shifted = np.subtract(rows, rows[:, :1], dtype=np.float64, order="C")
    shifted -= shifted.mean(axis=1, keepdims=True)
    return shifted


def ranked(rows: Points) -> Floats:
    """Replace each value by its rank within its row. Tied values share their mean rank."""
    from scipy.stats import rankdata  # slow to import, and only Spearman needs it

    return np.ascontiguousarray(rankdata(rows, axis=1), np.float64)


def unit_length(rows: Points) -> Floats:
    """Scale each row to a length of 1. A row of zeros becomes NaN."""
    given, scaled = for_kernels(rows), np.empty(rows.shape)
    spread(lambda task: _scale_rows(given, scaled, *task), ranges(len(rows), 8 * rows.shape[1]))
    return scaled


@kernel
def _scale_rows(rows: Points, scaled: Floats, start: int, end: int) -> None:
    features = rows.shape[1]
    for row in range(start, end):
        sizes = squares = broadcast(0.0)
        for first in range(0, features, WIDTH):
            values = load(rows, (row, first), first_lanes(features - first))
            sizes = maximum(sizes, magnitude(values))
        # Dividing by the largest value first makes exact multiples of a row equal to the bit.
        largest = greatest(sizes)
        for first in range(0, features, WIDTH):
            mask = first_lanes(features - first)
            values = load(rows, (row, first), mask) / largest
            store(scaled, (row, first), values, mask)
            squares += values * values
        length = math.sqrt(total(squares))
        for first in range(0, features, WIDTH):
            mask = first_lanes(features - first)
            store(scaled, (row, first), load(scaled, (row, first), mask) / length, mask)
