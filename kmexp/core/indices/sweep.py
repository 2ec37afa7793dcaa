"""One sweep over all pairs of points, which serves every index that needs them all.

Each pair is measured once. Clusters take turns to face themselves and the later ones, a strip of
rows at a time, and only a few numbers per point outlive a turn: memory is linear.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, aligned_zeros
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.threads import TERMS_PER_CALL, spread, threads
from kmexp.core.engine.vectors import (
    WIDTH,
    broadcast,
    first_lanes,
    greatest,
    least,
    load,
    maximum,
    minimum,
    store,
    total,
    where,
)
from kmexp.core.geometry.distances import finish, to_block
from kmexp.core.geometry.space import Space
from kmexp.core.indices.grouping import Grouping

_SUM, _LEAST, _GREATEST = range(3)
_STRIP_ROWS = 128  # their running sums fit the first-level cache
_VALUES_IN_FLIGHT = 1_000_000


class Sweep(NamedTuple):
    """What the indices need to know about all pairs of points."""

    within: Floats  # for each row, the sum of distances to its own cluster
    neighbour: Floats  # for each row, the least mean distance to another cluster
    # The least, over pairs of clusters, of:
    mean_pair: float
    farthest_pair: float
    hausdorff: float


class _Strip(NamedTuple):
    """The distances from some rows of one cluster to every slot from theirs on, summed up."""

    cluster: int
    first: int  # slot
    by_row: Floats  # [_SUM within the cluster or _LEAST mean to a later one, row]
    by_column: Floats  # [_SUM or _LEAST, slot from `first` on]
    by_cluster: Floats  # [_SUM, the greatest row's _LEAST or _GREATEST, later cluster]


def sweep_pairs(space: Space, grouping: Grouping) -> Sweep:
    """Measure every pair of points once, and sum up the distances by cluster."""
    sizes, slots = grouping.sizes, grouping.starts * WIDTH
    within, neighbour = np.zeros(slots[-1]), np.full(slots[-1], np.inf)
    separations = np.full(3, np.inf)

    for cluster, strips in groupby(_strips(space, grouping), key=lambda strip: strip.cluster):
        later = slots[cluster + 1]
        sums, nearest = np.zeros(slots[-1] - later), np.full(slots[-1] - later, np.inf)
        pairs = np.zeros((3, len(sizes) - cluster - 1))
        for _, first, by_row, by_column, by_cluster in strips:
            end, split = first + by_row.shape[1], later - first
            within[first:end] += by_row[_SUM]
            within[end:later] += by_column[_SUM, end - first : split]
            np.minimum(neighbour[first:end], by_row[_LEAST], out=neighbour[first:end])
            sums += by_column[_SUM, split:]
            np.minimum(nearest, by_column[_LEAST, split:], out=nearest)
            pairs[_SUM] += by_cluster[_SUM]
            np.maximum(pairs[_LEAST:], by_cluster[_LEAST:], out=pairs[_LEAST:])

        if pairs.size:
            np.minimum(neighbour[later:], sums / sizes[cluster], out=neighbour[later:])
            pairs[_SUM] /= sizes[cluster] * sizes[cluster + 1 :]
            backward = np.maximum.reduceat(nearest, slots[cluster + 1 : -1] - later)
            np.maximum(pairs[_LEAST], backward, out=pairs[_LEAST])
            np.minimum(separations, pairs.min(axis=1), out=separations)

    mean_pair, hausdorff, farthest_pair = separations.tolist()
    slot_of_row = np.empty(space.size, np.intp)
    slot_of_row[grouping.rows[grouping.real()]] = np.flatnonzero(grouping.real())
    return Sweep(within[slot_of_row], neighbour[slot_of_row], mean_pair, farthest_pair, hausdorff)


def _strips(space: Space, grouping: Grouping) -> Iterator[_Strip]:
    """Yield the strips in order. They are measured in batches, so that few are held at once."""
    blocks, rows, starts, sizes = grouping
    height = WIDTH * min(_STRIP_ROWS // WIDTH, TERMS_PER_CALL // (WIDTH * blocks.size) + 1)
    tasks = [
        (cluster, first, min(height, start + size - first))
        for cluster, (start, size) in enumerate(zip(starts[:-1] * WIDTH, sizes, strict=True))
        for first in range(start, start + size, height)
    ]

    def measure(task: tuple[int, int, int]) -> _Strip:
        cluster, first, count = task
        by_row, by_column = np.full((2, count), np.inf), np.empty((2, len(rows) - first))
        strip = _Strip(cluster, first, by_row, by_column, np.empty((3, len(sizes) - cluster - 1)))
        points = space.points.take(rows[first : first + count], axis=0)
        _face(space.metric.formula, points, grouping, strip, aligned_zeros(count, 2, WIDTH))
        return strip

    batch = max(4 * threads(), _VALUES_IN_FLIGHT // (2 * len(rows)))
    for start in range(0, len(tasks), batch):
        yield from spread(measure, tasks[start : start + batch])


@kernel
def _face(formula: int, points: Floats, grouping: Grouping, strip: _Strip, running: Floats) -> None:
    """Fill in a strip, whose rows are `points`."""
    blocks, _, starts, sizes = grouping
    own, first, by_row, by_column, by_cluster = strip
    for cluster in range(own, sizes.shape[0]):
        for row in range(points.shape[0]):
            store(running, (row, _SUM, 0), broadcast(0.0))
            store(running, (row, _LEAST, 0), broadcast(np.inf))
        highs = broadcast(0.0)
        for block in range(max(first // WIDTH, starts[cluster]), starts[cluster + 1]):
            real = first_lanes(sizes[cluster] - (block - starts[cluster]) * WIDTH)
            sums, lows = broadcast(0.0), broadcast(np.inf)
            for row in range(points.shape[0]):
                distances = finish(formula, to_block(formula, points, row, blocks, block))
                sums, lows = sums + distances, minimum(lows, distances)
                highs = maximum(highs, distances)
                place = row, _SUM, 0
                store(running, place, load(running, place) + where(real, distances, 0.0))
                place = row, _LEAST, 0
                store(running, place, minimum(load(running, place), distances))
            store(by_column, (_SUM, block * WIDTH - first), sums)
            store(by_column, (_LEAST, block * WIDTH - first), lows)

        pair_sum = worst_served = 0.0
        for row in range(points.shape[0]):
            row_sum = total(load(running, (row, _SUM, 0)))
            if cluster == own:
                by_row[_SUM, row] = row_sum
            else:
                by_row[_LEAST, row] = min(by_row[_LEAST, row], row_sum / sizes[cluster])
                pair_sum += row_sum
                worst_served = max(worst_served, least(load(running, (row, _LEAST, 0))))
        if cluster > own:
            by_cluster[_SUM, cluster - own - 1] = pair_sum
            by_cluster[_LEAST, cluster - own - 1] = worst_served
            by_cluster[_GREATEST, cluster - own - 1] = greatest(highs)
