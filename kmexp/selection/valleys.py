"""Is a cluster set apart from its neighbours by a valley, or does its border cut through rows?

The border between two clusters is slid along the line between their centers, and so sweeps out a
corridor. The rows in it are counted at each center and halfway. Counting the clusters' own rows
would not do: the cells of k-means narrow toward their borders, which shows a valley in any cloud.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.data.scaling import Mask

_WINDOW = 0.1  # the deviation of the counting window, as a share of the way between the centers
_LEAN = 0.1  # how far from halfway a valley may lie
_DOUBT = 0.5  # standard errors that are taken off each depth
_NEIGHBOUR_SHARE = 0.15  # of a cluster's rows, for which the neighbour is the next nearest
MOST_MEASURED = 30  # clusters, which then stand for all
_ROUNDING = 1e-4  # of a squared gap between centers


def valley_count(points: Floats, labels: Ints, centers: Floats) -> float:
    """The sum, over the clusters, of the depth of each one's shallowest valley.

    A depth is 1 where no row lies between two clusters, 0 where the rows lie as densely there as
    at the centers, and negative where the border runs through a peak.
    """
    k, squares = len(centers), _squared_distances(points, centers)
    measured = np.arange(k)[:: -(-k // MOST_MEASURED)]
    wanted = np.zeros((k, k), bool)
    wanted[measured] = _neighbours(squares, labels)[measured]
    first, second = np.nonzero(np.triu(wanted | wanted.T))

    pair, places = _in_corridors(squares, labels, centers, first, second)

    def rows_near(place: float | Floats) -> Floats:
        weights = np.exp(-0.5 * np.square((places - place) / _WINDOW))
        return np.bincount(pair, weights, len(first)).astype(np.float64)

    start, end = rows_near(0), rows_near(1)
    # Beside a larger cluster, the valley lies nearer to the smaller one.
    halfway = rows_near(0.5 + _LEAN * ((start - end) / (start + end + 1))[pair])
    peak = np.minimum(start, end)
    total = peak + halfway + 1
    depths = (peak - halfway - _DOUBT * np.sqrt(total)) / total
    shallowest = np.ones(k)
    np.minimum.at(shallowest, np.concatenate([first, second]), np.tile(depths, 2))
    return float(k * shallowest[measured].mean())


def _in_corridors(
    squares: Floats, labels: Ints, centers: Floats, first: Ints, second: Ints
) -> tuple[Ints, Floats]:
    """For each row in a corridor, which pair's it is, and how far along it the row lies.

    A place is 0 at the first center of the pair and 1 at the second.
    """
    between = _squared_distances(centers, centers)
    gaps = np.maximum(between[first, second], 1e-30)
    # A row that slides the whole way gets this much farther from each center than from the first.
    drifts = between[second] - between[first] - gaps[:, None]
    own = squares[labels, np.arange(len(labels))]
    to_border = (squares[second] - squares[first]) / (2 * gaps[:, None])

    # A row is inside if no third center is nearer once it has slid to the border. Testing its own
    # center first rules out most rows cheaply.
    least = squares[first] - _ROUNDING * gaps[:, None]
    in_reach = np.abs(to_border) < 0.5 + 3 * _WINDOW
    pair, row = np.nonzero(in_reach & (own + to_border * drifts[:, labels] >= least))
    slid = drifts.T.take(pair, axis=1) * to_border[pair, row] + squares.take(row, axis=1)
    inside = slid.min(axis=0) >= least[pair, row]
    pair, row = pair[inside], row[inside]
    places = 0.5 - to_border[pair, row]

    # Each row has pulled its own center toward itself. In many features that digs a false valley.
    side = (labels[row] == first[pair]).astype(np.float32) - (labels[row] == second[pair])
    across = squares[first[pair], row] / gaps[pair] - places * places
    return pair, places + side * across / np.maximum(np.bincount(labels) - 1, 1)[labels[row]]


def _squared_distances(points: Floats, centers: Floats) -> Floats:
    """From each center to each point, of shape (centers, points). Single precision is enough."""
    squares = -2 * centers @ points.T
    squares += np.square(points).sum(axis=1)
    squares += np.square(centers).sum(axis=1, keepdims=True)
    return squares.astype(np.float32)


def _neighbours(squares: Floats, labels: Ints) -> Mask:
    """Whether each two clusters share much of a border. Every cluster has a neighbour."""
    k, others = len(squares), squares.T.copy()
    others[np.arange(len(labels)), labels] = np.inf
    shared = np.bincount(labels * k + others.argmin(axis=1), minlength=k * k).reshape(k, k)
    enough = np.minimum(_NEIGHBOUR_SHARE * shared.sum(axis=1), shared.max(axis=1))
    return np.asarray((shared >= enough[:, None]) | (shared >= enough[:, None]).T)
