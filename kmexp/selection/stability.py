"""Would another draw of the same rows give the same clusters?"""

from collections.abc import Mapping

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.indices.agreement import ari
from kmexp.selection.ladder import Ladder

_RESAMPLES = 5
_ROWS, _ROWS_PER_CLUSTER = 1000, 40


def stabilities(points: Floats, labels: Mapping[int, Ints], seed: int) -> dict[int, float]:
    """For the labels at each k, their mean ARI with the fits to bootstrap samples of `points`.

    A k is missing if no sample has that many distinct points.
    """
    rng, largest = np.random.RandomState([seed, 0, 2]), max(labels, default=1)
    size = min(len(points), max(_ROWS, _ROWS_PER_CLUSTER * largest))
    common = rng.permutation(len(points))[:size]
    found: dict[int, list[float]] = {}
    for _ in range(_RESAMPLES):
        resample = points[rng.randint(len(points), size=size)]
        ladder = Ladder(resample, max(2 * largest, 14), seed)
        for k in labels:
            if k <= ladder.top:
                again = ladder[k].predict(points[common])
                found.setdefault(k, []).append(ari(labels[k][common], again))
    return {k: float(np.mean(scores)) for k, scores in found.items()}
