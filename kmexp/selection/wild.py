"""Finding the rows with wild values, which must neither take a cluster nor set the scale."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import METRICS

FEWEST_IN_A_GROUP = 5

_MIDDLE = 0.1, 0.9
_FENCE = 2.0  # in widths of the middle; for a normal column, 6.4 deviations from its mean
_MOST_WILD = 0.1
_ROWS_FOR_QUANTILES = 4000
_MOST_COMPARED = 500


def wild_rows(values: Floats) -> Ints:
    """The rows that lie far outside the middle of some column, and have little company there.

    A small group that is real lies far out too, but its rows lie close to each other.
    """
    low, high = _middles(values[:: len(values) // _ROWS_FOR_QUANTILES + 1])
    width = np.where(high > low, high - low, np.inf)
    # Among many columns, one value must lie farther out to move its row as much.
    reach = _FENCE * max(1.0, np.sqrt(values.shape[1]) / 4)
    outside = (values < low - reach * width) | (values > high + reach * width)
    suspects = np.flatnonzero(outside.any(axis=1))
    if not len(suspects):
        return suspects
    far_out = np.nan_to_num((values[suspects] - (low + high) / 2) / width)
    others = far_out[:: len(far_out) // _MOST_COMPARED + 1]
    company = (METRICS["chebyshev"].pairwise(far_out, others) <= _FENCE).sum(axis=1)
    alone = np.flatnonzero(company < max(FEWEST_IN_A_GROUP, len(others) / 10))
    worst_first = alone[np.argsort(-np.abs(far_out[alone]).max(axis=1), kind="stable")]
    return np.sort(suspects[worst_first[: int(_MOST_WILD * len(values))]])


def _middles(values: Floats) -> tuple[Floats, Floats]:
    """The range of the middle 80% of each column.

    Values that equal the median are not counted, or a column of mostly zeros would have no width.
    """
    columns = np.arange(values.shape[1])
    medians = np.sort(values, axis=0)[(~np.isnan(values)).sum(axis=0) // 2, columns]
    others = np.sort(np.where(values == medians, np.nan, values), axis=0)  # NaN sorts last
    last = np.maximum((~np.isnan(others)).sum(axis=0) - 1, 0)
    low = others[np.ceil(_MIDDLE[0] * last).astype(np.intp), columns]
    high = others[np.floor(_MIDDLE[1] * last).astype(np.intp), columns]
    return np.fmin(low, medians), np.fmax(high, medians)
