"""Finding the features that are really some tool's cluster numbers, whatever they are called."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import METRICS
from kmexp.data.scaling import scaling_for

_LEAST_ROWS, _MOST_ROWS = 30, 1000
_LEAST_ROWS_PER_LABEL = 5
_MOST_SHARE_OF_CHANCE_ERRORS = 0.2


def label_columns(values: Floats) -> list[int]:
    """Return the columns that number groups of rows which lie together in the other columns.

    A rating or a count may also run 0, 1, 2, but a row rarely shares it with its nearest neighbour
    as surely as it shares a cluster. `values` is finite, with shape (rows, features).
    """
    if len(values) < _LEAST_ROWS:
        return []
    rows = np.linspace(0, len(values) - 1, min(len(values), _MOST_ROWS), dtype=np.intp)
    sample = values[rows]
    whole = np.flatnonzero((sample == sample.round()).all(axis=0))
    numbered = [int(at) for at in whole if _could_number_clusters(sample[:, at])]
    if len(numbered) in (0, values.shape[1]):
        return []
    others = np.delete(sample, numbered, axis=1)
    # The other tool may or may not have scaled the columns.
    views = [
        _neighbours(scaling_for(others, scale).apply(others)) for scale in ("none", "standard")
    ]
    return [
        at
        for at in numbered
        if any(_is_shared(sample[:, at], sample[neighbours, at]) for neighbours in views)
    ]


def _neighbours(points: Floats) -> Ints:
    """Return each row's nearest other row. Its copies are passed over, since they prove nothing."""
    distances = METRICS["euclidean"].pairwise(points, points)
    distances[distances == 0] = np.inf
    return np.asarray(distances.argmin(axis=1))


def _could_number_clusters(column: Floats) -> bool:
    """Whole numbers must run on from −1, 0 or 1. A column of only two is more often a flag."""
    levels = np.unique(column)
    few = 3 <= len(levels) <= len(column) / _LEAST_ROWS_PER_LABEL
    return bool(few and abs(levels[0]) <= 1 and levels[-1] <= len(levels))


def _is_shared(own: Floats, neighbours: Floats) -> bool:
    """Compare how often neighbours differ with how often any two rows do, leaving noise aside."""
    clustered = (own >= 0) & (neighbours >= 0)
    if clustered.sum() < _LEAST_ROWS:
        return False
    own, neighbours = own[clustered], neighbours[clustered]
    shares = np.unique(own, return_counts=True)[1] / len(own)
    by_chance = 1 - np.square(shares).sum()
    return bool((own != neighbours).mean() < _MOST_SHARE_OF_CHANCE_ERRORS * by_chance)
