"""The starts by name: where a fit's centers begin."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.brute_force import distance_table
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.refine import refine
from kmexp.core.kmeans.seeding import greedy_kmeans_plus_plus
from kmexp.errors import KmexpError


class Request(NamedTuple):
    """All that a start may depend on."""

    space: Space
    k: int
    center: str
    key: tuple[int, ...]  # seeds the random numbers: the seed, the run, and any restart
    true_centers: Floats | None


def random_stream(key: tuple[int, ...]) -> np.random.RandomState:
    """Return the random numbers for a key. NumPy keeps this stream the same in all versions.

    It does not depend on the data, the metric or k, so that runs are paired.
    """
    return np.random.RandomState(key)


@lru_cache(maxsize=8192)
def _head_of_shuffle(size: int, key: tuple[int, ...]) -> Ints:
    """Return the first rows of a shuffle. A study repeats shuffles, which take as long as a fit."""
    return random_stream(key).permutation(size)[:128].copy()


def _random(request: Request) -> Floats:
    """Take the first k distinct points of a shuffle."""
    space, k, _, key, _ = request
    rows = space.first_distinct(_head_of_shuffle(space.size, key), k)
    if len(rows) < k:
        rows = space.first_distinct(random_stream(key).permutation(space.size), k)
    return space.take(rows)


def _uniform(request: Request) -> Floats:
    """Draw each feature uniformly from its range."""
    space, k, _, key, _ = request
    return random_stream(key).uniform(space.extent.low, space.extent.high, (k, space.features))


def _kmeans_plus_plus(request: Request) -> Floats:
    return greedy_kmeans_plus_plus(request.space, request.k, random_stream(request.key))


def _maxmin(request: Request) -> Floats:
    """Take a random point, and then each time the point that is farthest from those taken."""
    space, k, _, key, _ = request
    rows = [random_stream(key).randint(space.size)]
    nearest = np.full(space.size, np.inf)
    while len(rows) < k:
        latest = space.take(rows[-1:])
        distances = distance_table(space.metric.formula, latest, space.blocks, space.size)[0]
        np.minimum(nearest, distances, out=nearest)
        rows.append(int(space.rows[nearest == nearest.max()].min()))
    return space.take(rows)


def _refined(request: Request) -> Floats:
    space, k, center, key, _ = request
    return refine(space, k, center, random_stream(key))


def _truth(request: Request) -> Floats:
    """Take the means of the true classes."""
    centers = request.true_centers
    if centers is None:
        raise KmexpError("The start 'truth' needs true classes. Pass their centers as init.")
    if len(centers) != request.k:
        raise KmexpError(f"The start 'truth' works only at the true k, which is {len(centers)}.")
    return centers


STARTS: dict[str, Callable[[Request], Floats]] = {
    "refined": _refined,
    "random": _random,
    "uniform": _uniform,
    "kmeans++": _kmeans_plus_plus,
    "maxmin": _maxmin,
    "truth": _truth,
}
