"""How well centers serve their points: the SSE and the cost."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import WIDTH, broadcast, first_lanes, load, lowest_lane, total, where
from kmexp.core.geometry.brute_force import to_own_center
from kmexp.core.geometry.distances import EUCLIDEAN, finish, to_block
from kmexp.core.geometry.space import Space


def loss_of(metric: ArrayLike, sse: ArrayLike, cost: ArrayLike) -> Floats:
    """Return the loss, by which the best of several fits is chosen everywhere.

    It is the SSE in the Euclidean metric and the cost in the others. The arguments are the metric's
    name and the two values for one fit, or columns of them for many.
    """
    return np.where(np.asarray(metric) == "euclidean", sse, cost)


def objectives(space: Space, labels: Floats, centers: Floats) -> tuple[float, float]:
    """Return the SSE and the cost. `labels` are in the order of the positions."""
    sse, cost = totals(space, EUCLIDEAN, labels, centers)
    if space.metric.formula != EUCLIDEAN:
        cost = totals(space, space.metric.formula, labels, space.metric.aim(centers))[1]
    return sse, cost


def totals(space: Space, formula: int, labels: Floats, aims: Floats) -> tuple[float, float]:
    """Sum the points' reduced distances to their own centers, and sum their distances."""
    if space.boxed:
        tasks = ranges(len(space.blocks), 8 * WIDTH)
        sums = spread(lambda task: _sum_blocks(formula, space.blocks, labels, aims, *task), tasks)
        reduced, finished = map(math.fsum, zip(*sums, strict=True))
    else:
        found = to_own_center(formula, space.arranged, labels, aims)
        reduced, finished = found.sum(axis=1).tolist()
    return reduced, finished


@kernel
def _sum_blocks(
    formula: int, blocks: Floats, labels: Floats, aims: Floats, start: int, end: int
) -> tuple[float, float]:
    """Compute `totals` for some blocks. Most have a single center, and are measured in one go."""
    reduced_sums = sums = broadcast(0.0)
    for block in range(start, end):
        first, reduced = block * WIDTH, broadcast(0.0)
        waiting = first_lanes(labels.shape[0] - first)
        while waiting:
            center = labels[first + lowest_lane(waiting)]
            served = waiting & (load(labels, (first,), waiting) == center)
            reduced = where(served, to_block(formula, aims, int(center), blocks, block), reduced)
            waiting ^= served
        reduced_sums += reduced
        sums += finish(formula, reduced)
    return total(reduced_sums), total(sums)
