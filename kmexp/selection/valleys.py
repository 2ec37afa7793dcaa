"""Is a cluster set apart from its neighbours by a valley, or does its border cut through rows?

Between two neighbouring centers runs a tube as wide as their clusters. The rows in it are counted
at each center and halfway. Rows of other clusters count too, since the cells of k-means narrow
toward their borders, and would otherwise show a valley in any cloud.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.data.scaling import Mask

_WINDOW = 0.1  # the deviation of the counting window, as a share of the way between the centers
_DOUBT = 0.5  # standard errors that are taken off each depth
_NEIGHBOUR_SHARE = 0.15  # of a cluster's rows, for which the neighbour is the next nearest
_MOST_MEASURED = 30  # clusters, which then stand for all


def valley_count(points: Floats, labels: Ints, centers: Floats) -> float:
    """The sum, over the clusters, of the depth of each one's shallowest valley.

    A depth is 1 where no row lies between two clusters, 0 where the rows lie as densely there as
    at the centers, and negative where the border runs through a peak.
    """
    k, sizes = len(centers), np.bincount(labels)
    squares, spare = _squared_distances(points, labels, centers)
    measured = np.arange(k)[:: -(-k // _MOST_MEASURED)]
    neighbours = _neighbours(squares, labels, sizes)
    wanted = np.zeros_like(neighbours)
    wanted[measured] = neighbours[measured]
    first, second = np.nonzero(np.triu(wanted | wanted.T))

    # These arrays have a row for each pair of neighbours, and a column for each point.
    gaps = np.square(centers[first] - centers[second]).sum(axis=1, keepdims=True)
    gaps = np.maximum(gaps, 1e-30).astype(np.float32)
    along = (squares[first] - squares[second]) / (2 * gaps) + 0.5
    across = squares[first] - along * along * gaps
    in_first, in_second = labels == first[:, None], labels == second[:, None]
    members, counts = in_first | in_second, (sizes[first] + sizes[second])[:, None]
    mean = (across * members).sum(axis=1, keepdims=True) / counts
    variance = (np.square(across - mean) * members).sum(axis=1, keepdims=True) / counts

    pair, row = np.nonzero((across <= mean + np.sqrt(variance) + 1e-4 * gaps) | members)

    # Each row has pulled its own center toward itself. In many features that digs a false valley.
    side = in_first[pair, row].astype(np.float32) - in_second[pair, row]
    pull = (spare[row] + across[pair, row]) / np.maximum(sizes - 1, 1)[labels[row]]
    places = along[pair, row] + side * pull / gaps[pair, 0]

    start, halfway, end = (
        np.bincount(pair, np.exp(-0.5 * np.square((places - place) / _WINDOW)), len(first))
        for place in (0, 0.5, 1)
    )
    peak = np.minimum(start, end)
    total = peak + halfway + 1
    depths = (peak - halfway - _DOUBT * np.sqrt(total)) / total
    shallowest = np.ones(k)
    np.minimum.at(shallowest, np.concatenate([first, second]), np.tile(depths, 2))
    return float(k * shallowest[measured].mean())


def _squared_distances(points: Floats, labels: Ints, centers: Floats) -> tuple[Floats, Floats]:
    """Squared distances, split by the flat that the centers span.

    The first array, of shape (k, rows), is measured within the flat. The second is each row's
    squared distance from it: noise that would let far clusters into a tube.
    """
    spare = np.zeros(len(points))
    if points.shape[1] >= len(centers):
        axes, _ = np.linalg.qr((centers[1:] - centers[0]).T)
        offsets = points - centers[labels]
        spare = np.square(offsets).sum(axis=1) - np.square(offsets @ axes).sum(axis=1)
        points, centers = points @ axes, centers @ axes
    squares = -2 * centers @ points.T
    squares += np.square(points).sum(axis=1)
    squares += np.square(centers).sum(axis=1, keepdims=True)
    return squares.astype(np.float32), spare


def _neighbours(squares: Floats, labels: Ints, sizes: Ints) -> Mask:
    """Whether each two clusters share much of a border. Every cluster has a neighbour."""
    k, others = len(sizes), squares.T.copy()
    others[np.arange(len(labels)), labels] = np.inf
    shared = np.bincount(labels * k + others.argmin(axis=1), minlength=k * k).reshape(k, k)
    enough = np.minimum(_NEIGHBOUR_SHARE * sizes, shared.max(axis=1))
    return np.asarray((shared >= enough[:, None]) | (shared >= enough[:, None]).T)
