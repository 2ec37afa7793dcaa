"""Relocating centers while the loss falls, after breathing k-means (Fritzke, 2020).

A breath splits the clusters with the most loss, then drops as many centers where they are missed
least. The loss is what Lloyd's algorithm lowers: the SSE in the Euclidean metric, else the cost.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.brute_force import to_own_center
from kmexp.core.geometry.distances import EUCLIDEAN
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.lloyd import lloyd
from kmexp.core.kmeans.seeding import greedy_kmeans_plus_plus

_DEPTHS = (5, 4, 3, 2, 1, 1)  # centers per breath; one that gains too little moves on to the next
_LEAST_GAIN = 1e-4
_PASSES_IN, _PASSES_OUT = 8, 30  # enough to judge a layout; only the final fit need converge
_NUDGE = 0.01
_SEEDED_CENTERS = 28  # over all the starts that are tried
_BY_LOSS = attrgetter("loss")
_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CENTER = 20_000, 500


class _Layout(NamedTuple):
    """Centers, with the labels and the losses of the points, by position."""

    centers: Floats
    labels: Ints
    losses: Floats  # of each point
    loss: float


def refine(space: Space, k: int, center: str, rng: np.random.RandomState) -> Floats:
    """Return k centers from k-means++, improved by relocating them."""
    start = greedy_kmeans_plus_plus(space, k, rng)
    if k == 1:
        return start
    count = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CENTER * k)
    if space.size < 4 * count:
        return _search(space, start, center, rng)
    # Most of the work is done on a sample. The start joins it, to stand for small, far clusters.
    sample = np.vstack([start, space.take(rng.randint(space.size, size=count))])
    draft = _search(Space(sample, space.metric.name), start, center, rng)
    return _breathe(space, _settle(space, draft, center), center, _DEPTHS[-1:], rng)


def _search(space: Space, start: Floats, center: str, rng: np.random.RandomState) -> Floats:
    """Improve the best of several starts. With few centers, fresh starts help most."""
    k = len(start)
    others = (greedy_kmeans_plus_plus(space, k, rng) for _ in range(_SEEDED_CENTERS // k - 1))
    best = min((_settle(space, centers, center) for centers in (start, *others)), key=_BY_LOSS)
    return _breathe(space, best, center, [depth for depth in _DEPTHS if depth <= k], rng)


def _breathe(
    space: Space, best: _Layout, center: str, depths: Sequence[int], rng: np.random.RandomState
) -> Floats:
    """Add and drop centers, `depth` at a time for each of `depths`, and return the best centers."""
    k, latest = len(best.centers), best
    for depth in depths:
        gained = True
        while gained and latest.loss > 0 and space.size > k:
            crowded = _split_worst(space, latest, min(depth, space.size - k), rng)
            crowded = lloyd(space, crowded, center, _PASSES_IN).centers
            latest = _settle(space, _drop_least_useful(space, crowded, k), center)
            gained = latest.loss < best.loss * (1 - _LEAST_GAIN)
            best = min(best, latest, key=_BY_LOSS)
    return best.centers


def _settle(space: Space, start: Floats, center: str) -> _Layout:
    """Make a short fit from these centers, and measure its losses."""
    outcome = lloyd(space, start, center, _PASSES_OUT)
    labels, centers = outcome.labels.astype(np.intp), outcome.centers
    aims = space.metric.aim(centers)
    losses = _loss(space, to_own_center(space.metric.formula, space.arranged, labels, aims)[1])
    return _Layout(centers, labels, losses, float(losses.sum()))


def _loss(space: Space, distances: Floats) -> Floats:
    return distances * distances if space.metric.formula == EUCLIDEAN else distances


def _split_worst(space: Space, layout: _Layout, count: int, rng: np.random.RandomState) -> Floats:
    """Return the centers and a twin for each of the worst, nudged toward a badly served point."""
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
    """Keep the k centers whose points would lose most by going to their second nearest."""
    labels, distances, runners_up = space.nearest(centers)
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
