"""Undoing rounding for the search, since the gaps between ratings or counts are no valleys."""

import numpy as np

from kmexp.core.engine.arrays import Floats

_MOST_STEPS = 2  # that a value spreads to each side, so that a wide gap stays a gap


def unrounded(values: Floats, rng: np.random.RandomState) -> Floats:
    """Move each value to a random place that is nearer to it than to its column's other values."""
    result = values.copy()
    for column, draws in zip(result.T, rng.uniform(size=values.shape).T, strict=True):
        levels, level_of = np.unique(column, return_inverse=True)
        if 1 < len(levels) < len(column):
            gaps = np.diff(levels)
            median_step = np.sort(gaps)[(len(gaps) - 1) // 2]
            reach = np.pad(np.minimum(gaps / 2, _MOST_STEPS * median_step), 1, "edge")
            below, above = reach[level_of], reach[level_of + 1]
            column += draws * (below + above) - below
    return result
