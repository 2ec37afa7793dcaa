"""Filling blanks for the fit, each from the most similar row that has a value there."""

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.selection.draws import some_of

_DONORS = 300
_CELLS_AT_ONCE = 1_000_000


def filled(values: Floats) -> Floats:
    """A copy of `values` with no NaN.

    A column's mean would not do: the filled rows would line up, and pass for a group.
    """
    blanks, result = np.isnan(values), values.copy()
    known = (~blanks).astype(np.float32)
    scores = np.nan_to_num(values - np.nanmean(values, axis=0))
    scores /= np.maximum(np.abs(scores).mean(axis=0), np.finfo(scores.dtype).tiny)
    scores = scores.astype(np.float32)
    for column in np.flatnonzero(blanks.any(axis=0)):
        donors, needy = np.flatnonzero(known[:, column]), np.flatnonzero(blanks[:, column])
        donors = some_of(donors, _DONORS)
        # One product then sums (a − b)² over the columns that two rows both have.
        theirs = np.hstack([known[donors], scores[donors], np.square(scores[donors])]).T
        for rows in np.array_split(needy, len(needy) * len(donors) // _CELLS_AT_ONCE + 1):
            ours = np.hstack([np.square(scores[rows]), -2 * scores[rows], known[rows]])
            shared = known[rows] @ known[donors].T
            unlikeness = np.where(shared > 0, ours @ theirs / np.maximum(shared, 1), np.inf)
            result[rows, column] = values[donors[unlikeness.argmin(axis=1)], column]
    return result
