"""Would another draw of the same data give the same clusters?"""

from functools import partial

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.engine.threads import spread, using
from kmexp.core.geometry.space import Space
from kmexp.core.indices.agreement import ari
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.study.config import Config

_RESAMPLES = 5
_MOST_ROWS = 5000


def stabilities(points: Floats, kept: list[Floats], config: Config) -> list[float | None]:
    """For each set of centers, its mean ARI with fits to bootstrap samples, on a common sample.

    It is None where no bootstrap sample has k distinct points.
    """
    rng = np.random.RandomState([config.seed, 0, 2])
    metric, size = config.metrics[0], min(len(points), _MOST_ROWS)
    common = Space(points[rng.permutation(len(points))[:size]], metric)
    resamples = [
        Space(points[rng.randint(len(points), size=size)], metric) for _ in range(_RESAMPLES)
    ]
    return spread(partial(_stability, common, resamples, config), kept)


def _stability(common: Space, resamples: list[Space], config: Config, kept: Floats) -> float | None:
    k, agreements = len(kept), []
    with using(1):
        labels = common.nearest(kept).labels
        for run, space in enumerate(resamples, 1):
            if space.distinct(k) == k:
                fit = fit_kmeans(space, k, config.init[0], config.center[0], config.seed, run)
                agreements.append(ari(labels, common.nearest(fit.centers).labels))
    return float(np.mean(agreements)) if agreements else None
