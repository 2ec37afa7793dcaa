"""How well a clustering agrees with true classes, or with another clustering."""

import math

import numpy as np

from kmexp.core.arrays import Floats, Ints
from kmexp.core.compiled import kernel
from kmexp.core.distance import EUCLIDEAN
from kmexp.core.ledger import cluster_means
from kmexp.core.metrics import METRICS
from kmexp.core.scans import nearest_centers
from kmexp.core.space import Space
from kmexp.core.tree import as_blocks
from kmexp.core.validate import as_labels


class Truth:
    """The true classes of a space's points. Their centers are the class means."""

    def __init__(self, space: Space, classes: Ints) -> None:
        self._classes = as_labels(classes)
        self.k = int(self._classes.max()) + 1
        self.centers = cluster_means(space.points, space.rounders, self._classes, self.k)
        self._blocks = as_blocks(self.centers)

    def scores(self, labels: Ints, centers: Floats) -> dict[str, float]:
        rand, information = _agreement(self._classes, self.k, labels, len(centers))
        return {"centroid_index": self._centroid_index(centers), "ari": rand, "nmi": information}

    def _centroid_index(self, centers: Floats) -> int:
        """Fränti et al. (2014): the most centers, on either side, that are nobody's nearest."""
        found = nearest_centers(EUCLIDEAN, self._blocks, self.k, centers).labels
        true = nearest_centers(EUCLIDEAN, as_blocks(centers), len(centers), self.centers).labels
        return max(len(centers) - len(set(found.tolist())), self.k - len(set(true.tolist())))

    def center_distance(self, centers: Floats) -> float:
        """The least total distance between these and the true centers, matched one to one."""
        from scipy.optimize import linear_sum_assignment  # slow to import; only reports need it

        distances = METRICS["euclidean"].pairwise(centers, self.centers)
        return float(distances[linear_sum_assignment(distances)].sum())


def ari(a: Ints, b: Ints) -> float:
    """The adjusted Rand index of two labellings."""
    a, b = as_labels(a), as_labels(b)
    return _agreement(a, int(a.max()) + 1, b, int(b.max()) + 1)[0]


def _agreement(a: Ints, k_a: int, b: Ints, k_b: int) -> tuple[float, float]:
    """ARI, and mutual information over the mean of the two entropies."""
    size = len(a)
    cells = a * k_b + b
    joint = np.bincount(cells) if k_a * k_b <= 8 * size else np.unique_counts(cells).counts
    (pairs_a, entropy_a), (pairs_b, entropy_b), (pairs, entropy) = (
        _pairs_and_entropy(counts, size) for counts in (np.bincount(a), np.bincount(b), joint)
    )
    if pairs == pairs_a == pairs_b:  # the same partition, for which either ratio may be 0/0
        return 1.0, 1.0
    every_pair, chance = math.comb(size, 2), pairs_a * pairs_b
    rand = 2 * (pairs * every_pair - chance) / ((pairs_a + pairs_b) * every_pair - 2 * chance)
    return rand, max(0.0, 2 - 2 * entropy / (entropy_a + entropy_b))


@kernel
def _pairs_and_entropy(counts: Ints, size: int) -> tuple[int, float]:
    pairs, entropy = 0, 0.0
    for count in counts:
        if count:
            pairs += count * (count - 1) // 2
            entropy -= count / size * math.log(count / size)
    return pairs, entropy
