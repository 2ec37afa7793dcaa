"""Distances that are computed for every point, with nothing pruned."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, Points, for_kernels
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    Lanes,
    broadcast,
    first_lanes,
    load,
    lowest_lane,
    maximum,
    minimum,
    store,
    where,
)
from kmexp.core.geometry.distances import finish, from_rows, to_block
from kmexp.core.geometry.tree import as_blocks

_COPYING_COST = 16  # putting a point into a block takes about as long as this many distances


class Nearest(NamedTuple):
    """Each point's nearest center and its distances to the nearest two, all of shape (rows,)."""

    labels: Ints  # the lowest number on a tie
    distances: Floats
    runners_up: Floats  # the distance to the second nearest center


def distance_table(formula: int, points: Floats, blocks: Floats, count: int) -> Floats:
    """Return the distance from each of `points` to each of the first `count` in `blocks`.

    The table has shape (len(points), count).
    """
    table = np.empty((len(points), len(blocks) * WIDTH))
    tasks = ranges(len(blocks), points.size * WIDTH)
    spread(lambda task: _fill_table(formula, points, blocks, table, *task), tasks)
    return table[:, :count]


def nearest_centers(formula: int, blocks: Floats, count: int, centers: Floats) -> Nearest:
    """Find the nearest two centers for each of the first `count` points in `blocks`."""
    found = np.empty((3, len(blocks) * WIDTH))
    tasks = ranges(len(blocks), centers.size * WIDTH)
    spread(lambda task: _fill_nearest(formula, blocks, centers, found, *task), tasks)
    labels, distances, runners_up = found[:, :count]
    return Nearest(labels.astype(np.intp), distances, runners_up)


def nearest_by_brute_force(formula: int, points: Points, centers: Floats) -> tuple[Ints, Floats]:
    """Return the number of each point's nearest center, and the distance to it.

    The points are put into blocks a few at a time, so no copy of them all is made.
    """
    labels, distances = np.empty(len(points), np.intp), np.empty(len(points))

    def run(task: tuple[int, int]) -> None:
        rows = slice(*task)
        some = for_kernels(np.asarray(points[rows], np.float64))
        labels[rows], distances[rows], _ = nearest_centers(
            formula, as_blocks(some), len(some), centers
        )

    spread(run, ranges(len(points), (len(centers) + _COPYING_COST) * points.shape[1]))
    return labels, distances


def to_own_center(formula: int, points: Points, labels: Ints | Floats, centers: Floats) -> Floats:
    """Measure how far each point is from the center that its label names.

    The result has shape (2, rows). It holds the reduced distances, and then the distances.
    """
    found, labels = np.empty((2, len(points))), labels.astype(np.float64, copy=False)
    tasks = ranges(len(points), 2 * max(WIDTH, points.shape[1]))
    spread(lambda task: _fill_own(formula, points, labels, centers, found, *task), tasks)
    return found


@kernel
def _fill_table(
    formula: int, points: Floats, blocks: Floats, table: Floats, start: int, end: int
) -> None:
    for block in range(start, end):
        for row in range(points.shape[0]):
            distances = finish(formula, to_block(formula, points, row, blocks, block))
            store(table, (row, block * WIDTH), distances)


@inlined
def nearest_in_block(
    formula: int, centers: Floats, blocks: Floats, block: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the nearest center, its distance and the second least distance for a block."""
    labels, best, second = broadcast(0.0), broadcast(np.inf), broadcast(np.inf)
    for center in range(centers.shape[0]):
        distances = finish(formula, to_block(formula, centers, center, blocks, block))
        labels = where(distances < best, center, labels)
        best, second = minimum(best, distances), minimum(second, maximum(best, distances))
    return labels, best, second


@inlined
def break_ties(
    formula: int,
    points: Points,
    first: int,
    tied: int,
    centers: Floats,
    room: Floats,
    labels: Lanes,
) -> Lanes:
    """Return `labels`, with brute force's in the `tied` lanes of the points from row `first` on.

    Its sums and roots may round otherwise than a faster method's. `room` is a block to work in.
    """
    if not tied:
        return labels
    waiting = tied
    while waiting:
        lane = lowest_lane(waiting)
        for feature in range(points.shape[1]):
            room[0, feature, lane] = points[first + lane, feature]
        waiting &= waiting - 1
    return where(tied, nearest_in_block(formula, centers, room, 0)[0], labels)


@kernel
def _fill_nearest(
    formula: int, blocks: Floats, centers: Floats, found: Floats, start: int, end: int
) -> None:
    for block in range(start, end):
        labels, best, second = nearest_in_block(formula, centers, blocks, block)
        store(found, (0, block * WIDTH), labels)
        store(found, (1, block * WIDTH), best)
        store(found, (2, block * WIDTH), second)


@kernel
def _fill_own(
    formula: int,
    points: Points,
    labels: Floats,
    centers: Floats,
    found: Floats,
    start: int,
    end: int,
) -> None:
    for first in range(start, end, WIDTH):
        mask = first_lanes(end - first)
        reduced = from_rows(formula, points, first, mask, centers, load(labels, (first,), mask))
        store(found, (0, first), reduced, mask)
        store(found, (1, first), finish(formula, reduced), mask)
