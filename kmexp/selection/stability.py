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

    The rows are in random order. A k is missing if no sample has that many distinct points.
    """
    rng, largest = np.random.RandomState([seed, 0, 2]), max(labels, default=1)
    size = min(len(points), max(_ROWS, _ROWS_PER_CLUSTER * largest))
    found: dict[int, list[float]] = {}
    for _ in range(_RESAMPLES):
        resample = points[rng.randint(len(points), size=size)]
        ladder = Ladder(resample, max(2 * largest, 14), seed)
        for k in labels:
            if k <= ladder.top:
                again = ladder[k].predict(points[:size])
                found.setdefault(k, []).append(ari(labels[k][:size], again))
    return {k: float(np.mean(scores)) for k, scores in found.items()}
