"""Distances that are computed for every point, with nothing pruned."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    Lanes,
    broadcast,
    first_lanes,
    load,
    maximum,
    minimum,
    store,
    where,
)
from kmexp.core.geometry.distances import finish, from_rows, to_block


class Nearest(NamedTuple):
    labels: Ints  # the lowest number on a tie
    distances: Floats
    runners_up: Floats  # the distance to the second nearest center


def distance_table(formula: int, points: Floats, blocks: Floats, count: int) -> Floats:
    """The distance from each of `points` to each of the first `count` points in `blocks`."""
    table = np.empty((len(points), len(blocks) * WIDTH))
    tasks = ranges(len(blocks), points.size * WIDTH)
    spread(lambda task: _fill_table(formula, points, blocks, table, *task), tasks)
    return table[:, :count]


def nearest_centers(formula: int, blocks: Floats, count: int, centers: Floats) -> Nearest:
    """The nearest center of each of the first `count` points in `blocks`."""
    found = np.empty((3, len(blocks) * WIDTH))
    tasks = ranges(len(blocks), centers.size * WIDTH)
    spread(lambda task: _fill_nearest(formula, blocks, centers, found, *task), tasks)
    labels, distances, runners_up = found[:, :count]
    return Nearest(labels.astype(np.intp), distances, runners_up)


def to_own_center(formula: int, points: Floats, labels: Ints | Floats, centers: Floats) -> Floats:
    """Two rows: each point's reduced distance, and its distance, to the center of its label."""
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
    """The fields of `Nearest`, for one block."""
    labels, best, second = broadcast(0.0), broadcast(np.inf), broadcast(np.inf)
    for center in range(centers.shape[0]):
        distances = finish(formula, to_block(formula, centers, center, blocks, block))
        labels = where(distances < best, center, labels)
        best, second = minimum(best, distances), minimum(second, maximum(best, distances))
    return labels, best, second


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
    points: Floats,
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
