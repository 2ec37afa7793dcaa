"""Good Euclidean fits at every k, for little more than the price of one.

The ladder begins with far too many clusters. Each lower rung starts from the one above, with its
closest clusters merged. That avoids most of the traps that fresh starts fall into.
"""

from bisect import bisect_right

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans

EVERY_K_UP_TO = 10
_STEP = 0.8  # from one rung to the next, above that
_PASSES = 20


class Ladder:
    """The fit at one k never depends on which others are asked for."""

    def __init__(self, points: Floats, top: int, seed: int) -> None:
        self.space = Space(points, "euclidean")
        self.top = self.space.distinct(top)
        self.is_exhausted = self.top < top  # each distinct point has its own cluster
        self.rungs = [self.top]
        while (k := self.rungs[0]) > 1:
            self.rungs.insert(0, max(int(_STEP * k), min(k - 1, EVERY_K_UP_TO + 1)))
        start = fit_kmeans(self.space, self.top, "kmeans++", seed=seed, max_iter=_PASSES)
        self._fits = {self.top: start}

    def __getitem__(self, k: int) -> KMeansResult:
        """The fit with k clusters, for a k from 1 to `top`."""
        if k not in self._fits:
            above = self[self.rungs[bisect_right(self.rungs, k)]]
            start = _merged(above.centers, np.bincount(above.labels), k)
            self._fits[k] = fit_kmeans(self.space, k, start, max_iter=_PASSES)
        return self._fits[k]


def _merged(centers: Floats, sizes: Ints, k: int) -> Floats:
    """Merge the two clusters whose union adds least to the SSE until k are left (Ward, 1963)."""
    centers, weights = centers.copy(), sizes.astype(np.float64)
    lengths = np.square(centers).sum(axis=1)
    costs = lengths + lengths[:, None] - 2 * centers @ centers.T
    costs /= 1 / weights + 1 / weights[:, None]
    np.fill_diagonal(costs, np.inf)
    kept = np.ones(len(centers), bool)
    for _ in range(len(centers) - k):
        stays, goes = divmod(int(costs.argmin()), len(centers))
        weights[stays] += weights[goes]
        centers[stays] += (centers[goes] - centers[stays]) * (weights[goes] / weights[stays])
        kept[goes] = False
        own = np.square(centers - centers[stays]).sum(axis=1) / (1 / weights + 1 / weights[stays])
        costs[stays] = costs[:, stays] = np.where(kept, own, np.inf)
        costs[goes] = costs[:, goes] = costs[stays, stays] = np.inf
    return np.asarray(centers[kept])
