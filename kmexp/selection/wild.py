"""Finding the rows with wild values, which must neither take a cluster nor set the scale."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import METRICS
from kmexp.selection.draws import some_of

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
    middle, width = _middles(values)
    # Among many columns, one value must lie farther out to move its row as much.
    reach = width * (0.5 + _FENCE * max(1.0, np.sqrt(values.shape[1]) / 4))
    outside = (values < middle - reach) | (values > middle + reach)
    suspects = np.flatnonzero(outside.any(axis=1))
    if not len(suspects):
        return suspects
    far_out = (values[suspects] - middle) / width
    others = some_of(far_out, _MOST_COMPARED)
    company = (METRICS["chebyshev"].pairwise(far_out, others) <= _FENCE).sum(axis=1)
    alone = np.flatnonzero(company < max(FEWEST_IN_A_GROUP, len(others) / 10))
    worst_first = alone[np.argsort(-np.abs(far_out[alone]).max(axis=1), kind="stable")]
    return np.sort(suspects[worst_first[: int(_MOST_WILD * len(values))]])


def wildest_value(values: Floats, rows: Ints) -> tuple[int, int]:
    """The row and the column of the value in these rows that lies farthest from its middle."""
    middle, width = _middles(values)
    far_out = np.nan_to_num(np.abs(values[rows] - middle) / width)
    place, column = divmod(int(far_out.argmax()), values.shape[1])
    return int(rows[place]), column


def _middles(values: Floats) -> tuple[Floats, Floats]:
    """The center and the width of the middle 80% of each column. A constant one is endlessly wide.

    Values that equal the median are not counted, or a column of mostly zeros would have no width.
    """
    values, columns = some_of(values, _ROWS_FOR_QUANTILES), np.arange(values.shape[1])
    medians = np.sort(values, axis=0)[(~np.isnan(values)).sum(axis=0) // 2, columns]
    others = np.sort(np.where(values == medians, np.nan, values), axis=0)  # NaN sorts last
    last = np.maximum((~np.isnan(others)).sum(axis=0) - 1, 0)
    low = others[np.ceil(_MIDDLE[0] * last).astype(np.intp), columns]
    high = others[np.floor(_MIDDLE[1] * last).astype(np.intp), columns]
    low, high = np.fmin(low, medians), np.fmax(high, medians)
    return (low + high) / 2, np.where(high > low, high - low, np.inf)
