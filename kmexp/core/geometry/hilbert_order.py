"""An order of rows in which neighbours are near each other: along a Hilbert curve.

The order decides how much can be pruned, and never a distance.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import kernel
from kmexp.core.geometry.extent import Extent, extent_of

_TABLE_BITS = 16  # the curve is tabulated on a grid of this many bits, and used twice, nested
_ROW_BITS = 31
_MOST_FEATURES = 8
_CROWD = 512  # this many rows in one cell get a curve of their own


def hilbert_order(points: Floats, extent: Extent, unit_free: bool) -> Ints:
    """Return the numbers of the rows, in the order in which the curve meets them.

    With `unit_free`, narrow features count as much as wide ones.
    """
    spans = extent.high - extent.low
    widest = spans.max()
    features = np.argsort(-spans, kind="stable")[:_MOST_FEATURES]
    features = features[spans[features] > max(0.0 if unit_free else widest / 64, 1e-290)]
    if not len(features):
        return np.arange(len(points))

    bits = _TABLE_BITS // len(features)
    scales = (4**bits - 1) / (spans[features] if unit_free else np.full(len(features), widest))
    keys = np.empty(len(points), np.intp)
    _fill_keys(points, features, extent.low, scales, _hilbert_table(len(features)), bits, keys)
    keys.sort()
    order = keys & ((1 << _ROW_BITS) - 1)

    # A far outlier or a heavy tail squeezes most rows into a few cells.
    probes = keys[::_CROWD] >> _ROW_BITS
    for cell in set(probes[1:][probes[1:] == probes[:-1]].tolist()):
        start, end = keys.searchsorted([cell << _ROW_BITS, (cell << _ROW_BITS) + len(points)])
        crowd = points.take(order[start:end], axis=0)
        order[start:end] = order[start:end][hilbert_order(crowd, extent_of(crowd), unit_free)]
    return order


@cache
def _hilbert_table(features: int) -> NDArray[np.uint16]:
    """Tabulate each cell's place on the curve, by the method of Skilling (2004)."""
    bits = _TABLE_BITS // features
    axes = np.indices((1 << bits,) * features, np.uint16).reshape(features, -1)
    for bit in range(bits - 1, 0, -1):
        below = np.uint16((1 << bit) - 1)
        for axis in axes:
            reflect = (axis >> bit & 1) * below
            exchange = (axes[0] ^ axis) & (below ^ reflect)
            axes[0] ^= reflect | exchange
            axis ^= exchange
    place, parity = np.zeros_like(axes[0]), np.zeros_like(axes[0])
    for bit in reversed(range(bits)):
        for axis in axes:
            parity ^= axis >> bit & 1  # decodes the Gray code
            place <<= 1
            place |= parity
    return np.asarray(place)


@kernel
def _fill_keys(
    points: Floats,
    features: Ints,
    low: Floats,
    scales: Floats,
    table: NDArray[np.uint16],
    bits: int,
    keys: Ints,
) -> None:
    """Give each row a sort key: its coarse cell, the fine cell within that, and its number."""
    for row in range(points.shape[0]):
        coarse = fine = 0
        for axis in range(features.shape[0]):
            step = int((points[row, features[axis]] - low[features[axis]]) * scales[axis])
            coarse = coarse << bits | step >> bits
            fine = fine << bits | step & ((1 << bits) - 1)
        place = np.intp(table[coarse]) << _TABLE_BITS | np.intp(table[fine])
        keys[row] = place << _ROW_BITS | row
