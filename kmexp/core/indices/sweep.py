"""One sweep over all pairs of points, which serves every index that needs them all.

Each pair is measured once. Clusters take turns to face themselves and the later ones, a strip of
rows at a time, and only a few numbers per point outlive a turn: memory is linear.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from kmexp.core.arrays import Floats, aligned_zeros
from kmexp.core.compiled import kernel
from kmexp.core.distance import finish, to_block
from kmexp.core.indices.grouping import Grouping
from kmexp.core.lanes import (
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
from kmexp.core.space import Space
from kmexp.core.threads import spread, threads

_SUM, _LEAST, _GREATEST = range(3)
_STRIP_ROWS = 128  # their running sums fit the first-level cache
_TERMS_PER_STRIP = 2_000_000_000  # a kernel returns this often, so that Ctrl-C is heard
_VALUES_IN_FLIGHT = 4_000_000


@dataclass
class Sweep:
    within: Floats  # for each row, the sum of distances to its own cluster
    neighbour: Floats  # for each row, the least mean distance to another cluster
    # The least, over pairs of clusters, of:
    mean_pair: float = np.inf
    farthest_pair: float = np.inf
    hausdorff: float = np.inf


def sweep_pairs(space: Space, grouping: Grouping) -> Sweep:
    sizes, slots = grouping.sizes, grouping.starts * WIDTH
    within, neighbour = np.zeros(slots[-1]), np.full(slots[-1], np.inf)
    sweep = Sweep(np.empty(space.size), np.empty(space.size))

    for cluster, strips in groupby(_strips(space, grouping), key=lambda strip: strip[0]):
        later = slots[cluster + 1]
        column_sums, column_least = np.zeros(slots[-1] - later), np.full(slots[-1] - later, np.inf)
        pair_sums = farthest = worst_served = np.zeros(len(sizes) - cluster - 1)
        for _, first, by_row, by_column in strips:
            end, split = first + by_row.shape[2], later - first
            within[first:end] += by_row[_SUM, 0]
            within[end:later] += by_column[_SUM, end - first : split]
            column_sums += by_column[_SUM, split:]
            column_least = np.minimum(column_least, by_column[_LEAST, split:])

            means = by_row[_SUM, 1:] / sizes[cluster + 1 :, None]
            neighbour[first:end] = np.minimum(neighbour[first:end], means.min(0, initial=np.inf))
            pair_sums = pair_sums + means.sum(axis=1)
            worst_served, farthest = np.maximum((worst_served, farthest), by_row[1:, 1:].max(2))

        if len(pair_sums):
            np.minimum(neighbour[later:], column_sums / sizes[cluster], out=neighbour[later:])
            worst_serving = np.maximum.reduceat(column_least, slots[cluster + 1 : -1] - later)
            sweep.hausdorff = min(sweep.hausdorff, np.maximum(worst_served, worst_serving).min())
            sweep.farthest_pair = min(sweep.farthest_pair, farthest.min())
            sweep.mean_pair = min(sweep.mean_pair, pair_sums.min() / sizes[cluster])

    real = np.append(True, grouping.rows[1:] != grouping.rows[:-1])
    sweep.within[grouping.rows[real]] = within[real]
    sweep.neighbour[grouping.rows[real]] = neighbour[real]
    return sweep


def _strips(space: Space, grouping: Grouping) -> Iterator[tuple[int, int, Floats, Floats]]:
    """Each strip's cluster, first slot and findings, in order, with few held at once."""
    blocks, rows, starts, sizes = grouping
    height = WIDTH * min(_STRIP_ROWS // WIDTH, _TERMS_PER_STRIP // (WIDTH * blocks.size) + 1)
    tasks = [
        (cluster, first, min(height, start + size - first))
        for cluster, (start, size) in enumerate(zip(starts[:-1] * WIDTH, sizes, strict=True))
        for first in range(start, start + size, height)
    ]

    def measure(task: tuple[int, int, int]) -> tuple[int, int, Floats, Floats]:
        cluster, first, count = task
        by_row = np.empty((3, len(sizes) - cluster, count))
        by_column = np.empty((2, len(rows) - first))
        strip = space.points.take(rows[first : first + count], axis=0)
        scratch = aligned_zeros(count, 3, WIDTH)
        place = cluster, first // WIDTH
        _face(space.metric.formula, strip, grouping, *place, by_row, by_column, scratch)
        return cluster, first, by_row, by_column

    batch = max(2 * threads(), _VALUES_IN_FLIGHT // (2 * len(rows) + 3 * height * len(sizes)))
    for start in range(0, len(tasks), batch):
        yield from spread(measure, tasks[start : start + batch])


@kernel
def _face(
    formula: int,
    strip: Floats,
    grouping: Grouping,
    own: int,
    first_block: int,
    by_row: Floats,
    by_column: Floats,
    running: Floats,
) -> None:
    """Measure a strip against its own blocks and all later ones.

    `by_row` is [statistic, cluster from its own on, row], and `by_column` is [statistic, slot].
    """
    blocks, _, starts, sizes = grouping
    for cluster in range(own, sizes.shape[0]):
        for row in range(strip.shape[0]):
            store(running, (row, _SUM, 0), broadcast(0.0))
            store(running, (row, _LEAST, 0), broadcast(np.inf))
            store(running, (row, _GREATEST, 0), broadcast(0.0))
        for block in range(max(first_block, starts[cluster]), starts[cluster + 1]):
            real = first_lanes(sizes[cluster] - (block - starts[cluster]) * WIDTH)
            sums, lows = broadcast(0.0), broadcast(np.inf)
            for row in range(strip.shape[0]):
                distances = finish(formula, to_block(formula, strip, row, blocks, block))
                sums, lows = sums + distances, minimum(lows, distances)
                place = row, _SUM, 0
                store(running, place, load(running, place) + where(real, distances, 0.0))
                place = row, _LEAST, 0
                store(running, place, minimum(load(running, place), distances))
                place = row, _GREATEST, 0
                store(running, place, maximum(load(running, place), distances))
            store(by_column, (_SUM, (block - first_block) * WIDTH), sums)
            store(by_column, (_LEAST, (block - first_block) * WIDTH), lows)
        for row in range(strip.shape[0]):
            by_row[_SUM, cluster - own, row] = total(load(running, (row, _SUM, 0)))
            by_row[_LEAST, cluster - own, row] = least(load(running, (row, _LEAST, 0)))
            by_row[_GREATEST, cluster - own, row] = greatest(load(running, (row, _GREATEST, 0)))
