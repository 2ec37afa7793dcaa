"""How well a clustering agrees with true classes, or with another clustering."""

import math

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.geometry.brute_force import distance_table
from kmexp.core.geometry.distances import EUCLIDEAN
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks
from kmexp.core.indices.counting import count, new_counters, take_count
from kmexp.core.indices.labels import as_labels

_CLASSES, _CLUSTERS, _OVERLAPS = np.arange(3)  # as plain integers, each would be compiled for


class Truth:
    """The true classes of a space's points, negative where unknown, and the class means."""

    def __init__(self, space: Space, classes: Ints) -> None:
        known = np.flatnonzero(classes >= 0)
        classes = as_labels(classes[known])
        order, sizes = _members(classes)
        self._members, self.k = (known[order], sizes), len(sizes)
        self.centers = cluster_means(space.points[known], classes)
        self._blocks = as_blocks(self.centers)

    def scores(self, labels: Ints, centers: Floats) -> dict[str, float]:
        """Compare a clustering with the true classes, by the centroid index, the ARI and the NMI.

        `labels` has shape (rows,) and `centers` has shape (k, features).
        """
        rand, information = _agreement(*self._members, labels, len(centers))
        return {"centroid_index": self._centroid_index(centers), "ari": rand, "nmi": information}

    def _distances(self, centers: Floats) -> Floats:
        return distance_table(EUCLIDEAN, centers, self._blocks, self.k)

    def _centroid_index(self, centers: Floats) -> int:
        """Count the centers that are nobody's nearest, on the worse side (Fränti et al., 2014)."""
        distances = self._distances(centers)
        found, true = (set(distances.argmin(axis).tolist()) for axis in (0, 1))
        return max(len(centers) - len(found), self.k - len(true))

    def center_distance(self, centers: Floats) -> float:
        """Return the least total distance between these and the true centers, matched in pairs."""
        from scipy.optimize import linear_sum_assignment  # slow to import; only reports need it

        distances = self._distances(np.array(centers, np.float64, order="C"))
        return float(distances[linear_sum_assignment(distances)].sum())


def agreement(a: Ints, b: Ints) -> tuple[float, float]:
    """Return the ARI and the NMI of two labellings of the same rows."""
    b = as_labels(b)
    return _agreement(*_members(as_labels(a)), b, int(b.max()) + 1)


def ari(a: Ints, b: Ints) -> float:
    """Return the adjusted Rand index of two labellings of the same rows."""
    return agreement(a, b)[0]


def _members(labels: Ints) -> tuple[Ints, Ints]:
    """Return the rows sorted by label, and how many have each label."""
    return np.argsort(labels, kind="stable"), np.bincount(labels)


def _agreement(rows: Ints, sizes: Ints, labels: Ints, k: int) -> tuple[float, float]:
    """Return the ARI and the NMI between `labels` and the classes that `_members` describes."""
    pairs, entropies = np.zeros(3, np.intp), np.zeros(3)
    _cross_tabulate(rows, sizes, labels, new_counters(k), np.zeros(k, np.intp), pairs, entropies)
    (pairs_a, pairs_b, pairs_both), (a, b, joint) = pairs.tolist(), entropies.tolist()
    if pairs_both == pairs_a == pairs_b:  # the same partition, for which either ratio may be 0/0
        return 1.0, 1.0
    every, chance = math.comb(len(rows), 2), pairs_a * pairs_b
    rand = 2 * (pairs_both * every - chance) / ((pairs_a + pairs_b) * every - 2 * chance)
    return rand, max(0.0, 2 - 2 * joint / (a + b))


@kernel
def _cross_tabulate(
    rows: Ints,
    sizes: Ints,
    labels: Ints,
    counters: Ints,
    totals: Ints,
    pairs: Ints,
    entropies: Floats,
) -> None:
    """Add up the pairs and the entropy of the classes, of the clusters and of their overlaps.

    It takes one class at a time, so the whole table of overlaps is never held.
    """
    start, whole = 0, rows.shape[0]
    for number in range(sizes.shape[0]):
        _add(pairs, entropies, _CLASSES, sizes[number], whole)
        for index in range(start, start + sizes[number]):
            count(counters, labels[rows[index]], index)
        for cluster in range(totals.shape[0]):
            shared = take_count(counters, cluster)
            _add(pairs, entropies, _OVERLAPS, shared, whole)
            totals[cluster] += shared
        start += sizes[number]
    for cluster in range(totals.shape[0]):
        _add(pairs, entropies, _CLUSTERS, totals[cluster], whole)


@inlined
def _add(pairs: Ints, entropies: Floats, kind: np.intp, size: int, whole: int) -> None:
    if size:
        pairs[kind] += size * (size - 1) >> 1
        entropies[kind] -= size / whole * math.log(size / whole)
