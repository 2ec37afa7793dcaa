"""Do the data hold clusters at all? K-means cuts noise into k pieces just as readily.

This is the gap statistic of Tibshirani, Walther and Hastie (2001), read as a test. The references
are uniform in a box with the data's covariance. For a given covariance k-means fits a box more
tightly than a Gaussian, so data that beat the boxes beat one Gaussian too.
"""

from functools import partial

import numpy as np
from scipy.special import stdtrit

from kmexp.core.engine.arrays import Floats
from kmexp.core.engine.threads import spread, using
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.study.choice import Structure

_FEWEST_ROWS = 20
_MOST_ROWS = 2000
_MOST_AXES = 8  # clusters show along the widest axes, and noise along the rest would drown them
_REFERENCES = 20
_ROWS_PER_CLUSTER = 10
_STARTS = 2
# The test tries its own values of k: fifty clusters look like noise to a range that ends at ten.
_LADDER = (2, 3, 4, 6, 9, 14, 20, 30, 45, 70, 100)
_LEVEL = 0.01  # how often a box of noise may pass for clusters, over all values of k
_LEAST_GAP = 0.05  # the outline of a cloud alone moves its SSE by a few percent


def find_structure(points: Floats, recommended: int, seed: int) -> Structure | None:
    """Compare a seeded sample with references. None if the rows are too few to tell."""
    rng = np.random.RandomState([seed, 0, 1])
    sample = points[rng.permutation(len(points))[:_MOST_ROWS]]
    if len(sample) < _FEWEST_ROWS or (sample == sample[0]).all():
        return None
    ks = {2, *(k for k in _LADDER if k * _ROWS_PER_CLUSTER <= len(sample))}
    if 2 < recommended <= len(sample) // 3:
        ks.add(recommended)
    sample = _on_principal_axes(_unrounded(sample, rng))
    clouds = [sample, *(_box_like(sample, rng) for _ in range(_REFERENCES))]
    spaces = [Space(cloud, "euclidean") for cloud in clouds]
    critical = stdtrit(_REFERENCES - 1, 1 - _LEVEL / len(ks))
    tried = []
    for k in sorted(ks):
        own, *references = spread(partial(_log_sse, k, seed), spaces)
        gap = np.mean(references) - own
        deviations = float(gap / (np.std(references, ddof=1) * np.sqrt(1 + 1 / _REFERENCES)))
        tighter_by = float(-np.expm1(-gap))
        if deviations > float(critical) and tighter_by > _LEAST_GAP:
            return Structure(True, k, tighter_by, deviations)
        tried.append(Structure(False, k, tighter_by, deviations))
    return max(tried, key=lambda structure: structure.deviations)


def _unrounded(points: Floats, rng: np.random.RandomState) -> Floats:
    """Rounded values form a lattice, which is no finding: spread each over its feature's step.

    A feature needs some neighbouring values to show a step. Two values are simply two groups.
    """
    gaps = [np.diff(np.unique(values)) for values in points.T]
    steps = [own.min() if len(own) > 1 else 0.0 for own in gaps]
    return np.asarray(points - points[0] + rng.uniform(size=points.shape) * steps)


def _on_principal_axes(points: Floats) -> Floats:
    centered = points - points.mean(axis=0)
    _, widths, axes = np.linalg.svd(centered, full_matrices=False)
    return np.asarray(centered @ axes[: min(_MOST_AXES, len(points) - 1)].T / widths[0])


def _box_like(sample: Floats, rng: np.random.RandomState) -> Floats:
    """Uniform noise with exactly the sample's covariance, which leaves less to chance."""
    noise = rng.uniform(size=sample.shape)
    uncorrelated, _ = np.linalg.qr(noise - noise.mean(axis=0))
    return np.asarray(uncorrelated * np.linalg.norm(sample, axis=0))


def _log_sse(k: int, seed: int, space: Space) -> float:
    k = space.distinct(k)  # projected points may coincide
    with using(1):
        fits = [fit_kmeans(space, k, "kmeans++", seed=seed, run=run + 1) for run in range(_STARTS)]
    return float(np.log(max(min(fit.sse for fit in fits), np.finfo(float).tiny)))
