"""Relocating centers while the loss falls, after breathing k-means (Fritzke, 2020).

A breath splits the clusters with the most loss, then drops as many centers where they are missed
least. The loss is what Lloyd's algorithm lowers: the SSE in the Euclidean metric, else the cost.
"""

from typing import NamedTuple

import numpy as np

from kmexp.core.arrays import Floats, Ints
from kmexp.core.distance import EUCLIDEAN
from kmexp.core.lloyd import lloyd
from kmexp.core.scans import nearest_centers, to_own_center
from kmexp.core.space import Space

_DEPTHS = (5, 4, 3, 2, 1, 1)  # centers per breath; one that gains too little moves on to the next
_LEAST_GAIN = 1e-4
_PASSES_IN, _PASSES_OUT = 8, 30  # enough to judge a layout; only the final fit need converge
_NUDGE = 0.01


class _Layout(NamedTuple):
    centers: Floats
    labels: Ints
    losses: Floats  # of each point
    loss: float


def refine(space: Space, start: Floats, center: str, rng: np.random.RandomState) -> Floats:
    k = len(start)
    best = latest = _settle(space, start, center)
    for depth in _DEPTHS if k > 1 else ():
        gained = True
        while gained and latest.loss > 0 and space.size > k:
            crowded = _split_worst(space, latest, min(depth, space.size - k), rng)
            crowded = lloyd(space, crowded, center, _PASSES_IN).centers
            latest = _settle(space, _drop_least_useful(space, crowded, k), center)
            gained = latest.loss < best.loss * (1 - _LEAST_GAIN)
            best = min(best, latest, key=lambda layout: layout.loss)
    return best.centers


def _settle(space: Space, start: Floats, center: str) -> _Layout:
    outcome = lloyd(space, start, center, _PASSES_OUT)
    labels, centers = outcome.labels.astype(np.intp), outcome.centers
    aims = space.metric.aim(centers)
    losses = _loss(space, to_own_center(space.metric.formula, space.arranged, labels, aims)[1])
    return _Layout(centers, labels, losses, float(losses.sum()))


def _loss(space: Space, distances: Floats) -> Floats:
    return distances * distances if space.metric.formula == EUCLIDEAN else distances


def _split_worst(space: Space, layout: _Layout, count: int, rng: np.random.RandomState) -> Floats:
    """The centers, and beside each of the worst a twin, nudged toward a badly served member."""
    cluster_losses = np.bincount(layout.labels, layout.losses)
    twins = []
    for cluster in np.argsort(-cluster_losses, kind="stable")[:count]:
        if cluster_losses[cluster] > 0:
            members = np.flatnonzero(layout.labels == cluster)
            running = layout.losses[members].cumsum()
            member = members[running.searchsorted(rng.random_sample() * running[-1])]
            here = layout.centers[cluster]
            twins.append(here + _NUDGE * (space.arranged[member] - here))
    return np.vstack([layout.centers, *twins])


def _drop_least_useful(space: Space, centers: Floats, k: int) -> Floats:
    """The k centers whose points would lose most by going to their second nearest."""
    aims = space.metric.aim(centers)
    labels, distances, runners_up = nearest_centers(
        space.metric.formula, space.blocks, space.size, aims
    )
    regrets = _loss(space, runners_up) - _loss(space, distances)
    usefulness = np.bincount(labels, regrets, len(centers))

    kept = np.ones(len(centers), bool)
    for _ in range(len(centers) - k):
        dropped = np.where(kept, usefulness, np.inf).argmin()
        kept[dropped] = False
        # Two close centers each look useless because of the other, so the neighbour stays.
        gaps = space.metric.pairwise(centers[dropped, None], centers)[0]
        usefulness[np.where(kept, gaps, np.inf).argmin()] = np.finfo(float).max
    return np.asarray(centers[kept])
