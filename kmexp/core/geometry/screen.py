"""Finds the nearest center in the Euclidean metric from rounded rows, and yet exactly.

Each row is measured from a common origin, as a length and a direction, and the direction is rounded
to 16-bit integers. The dot product of two such directions bounds their rows' squared distance from
both sides. That leaves most points with one center that can be the nearest. The rest are settled in
float64, and near ties by brute force.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints, Points, aligned_zeros
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.short_integers import ROWS_AT_ONCE, dot_products, store_rounded
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    WIDTH_BITS,
    Lanes,
    broadcast,
    first_lanes,
    load,
    loose_add,
    maximum,
    minimum,
    prefetch,
    store,
    total,
    where,
)
from kmexp.core.geometry.brute_force import break_ties
from kmexp.core.geometry.distances import EUCLIDEAN, SLACK, finish, from_rows, prefetch_rows
from kmexp.core.geometry.tree import block_count

SPEED_UP = 8  # roughly, over measuring the same distances in float64

_RADIUS = 32_767.0  # the length of a direction before it is rounded
_TINY_SQUARE = 1e-300  # squares below this may have lost digits
_ORIGIN_SAMPLE = 63
_ROWS_AHEAD = 4  # of prefetching


class Rounded(NamedTuple):
    """Rows as the screen sees them. Points have 16 lanes to a block, and centers have one."""

    origin: Floats  # [feature]
    lengths: Floats  # [row]
    directions: NDArray[np.int32]  # [block, pair of features, lane]


class Workspace(NamedTuple):
    """One thread's notes on the block that it is screening."""

    listed: Ints  # the centers that were screened
    lows: Floats  # [place in `listed`, lane], no more than the squared distance
    block: Floats  # [0, feature, lane], for brute force


def new_workspace(k: int, features: int) -> Workspace:
    """Return a workspace for k centers."""
    places = k + ROWS_AT_ONCE
    lows, block = aligned_zeros(places, WIDTH), aligned_zeros(1, features, WIDTH)
    return Workspace(np.zeros(places, np.intp), lows, block)


def origin_among(points: Points) -> Floats:
    """Return a place amid the points. It is a median, so that outliers cannot blur the rest."""
    sample = np.sort(points[:: len(points) // _ORIGIN_SAMPLE + 1], axis=0)
    return np.array(sample[len(sample) // 2], np.float64)


def new_rounded(origin: Floats, blocks: int, lanes: int) -> Rounded:
    """Return room for this many blocks of rounded rows."""
    pairs = block_count(len(origin)) * WIDTH // 2
    directions = aligned_zeros(blocks * pairs * lanes // 2).view(np.int32)
    return Rounded(origin, np.zeros(blocks * lanes), directions.reshape(blocks, pairs, lanes))


def round_points(points: Points) -> Rounded:
    """Round all the points, of shape (rows, features), for screening."""
    rounded = new_rounded(origin_among(points), block_count(len(points)), WIDTH)
    tasks = ranges(len(rounded.directions), 4 * WIDTH * points.shape[1])
    spread(lambda task: _round_blocks(points, rounded, *task), tasks)
    return rounded


@kernel
def _round_blocks(points: Points, rounded: Rounded, start: int, end: int) -> None:
    for row in range(start * WIDTH, min(end * WIDTH, points.shape[0])):
        round_row(points, row, rounded, row >> WIDTH_BITS, row % WIDTH)


@inlined
def round_row(points: Points, row: int, rounded: Rounded, block: int, lane: int) -> None:
    """Round one row into a lane of a block."""
    origin, lengths, directions = rounded
    features, squares = points.shape[1], broadcast(_TINY_SQUARE)
    first = 0
    while first < features:
        mask = first_lanes(features - first)
        offsets = load(points, (row, first), mask) - load(origin, (first,), mask)
        prefetch(points, (row + _ROWS_AHEAD, first))
        squares = loose_add(squares, offsets * offsets)
        first += WIDTH
    length = lengths[block * directions.shape[2] + lane] = math.sqrt(total(squares))
    first = 0
    while first < features:
        mask = first_lanes(features - first)
        offsets = load(points, (row, first), mask) - load(origin, (first,), mask)
        store_rounded(directions, (block, first >> 1, lane), offsets * (_RADIUS / length))
        first += WIDTH


@inlined
def screen(
    points: Rounded, block: int, centers: Rounded, work: Workspace, start: int, end: int
) -> Lanes:
    """Bound the squared distances from a block to the centers `work.listed[start:end]`.

    The lower bounds go into `work.lows`. Return the least upper bound for each point.
    """
    listed, lows, _ = work
    features = points.origin.shape[0]
    place, pairs = start, (features + 1) >> 1
    while place < end:
        dot_products(points.directions, block, centers.directions, listed, place, pairs, lows)
        place += ROWS_AT_ONCE

    # Rounding moves each feature of a direction by 1/2 at most, and so a dot product by this much.
    blur = _RADIUS * math.sqrt(features) + features / 4
    lengths, highs = load(points.lengths, (block * WIDTH,)), broadcast(np.inf)
    squares, scales = lengths * lengths, lengths * (2 / _RADIUS**2)
    for place in range(start, end):
        length = centers.lengths[listed[place]]
        scale, both = scales * length, squares + length * length
        middles = loose_add(both, scale * -1.0 * load(lows, (place, 0)))
        errors = loose_add(scale * blur, loose_add(both * (SLACK - 1), 4 * WIDTH * _TINY_SQUARE))
        store(lows, (place, 0), middles - errors)
        highs = minimum(highs, middles + errors)
    return highs


@inlined
def settle(
    formula: int,
    points: Points,
    first: int,
    centers: Floats,
    work: Workspace,
    count: int,
    highs: Lanes,
) -> tuple[Lanes, Lanes]:
    """Choose among the `count` screened centers for the 16 points from row `first` on.

    Return the labels, and the upper bounds `highs`. Where distances had to be measured, those and
    `work.lows` become tight.
    """
    listed, lows, block = work
    labels, claimed, contested = broadcast(0.0), 0, 0
    for place in range(count):
        mask = load(lows, (place, 0)) <= highs
        labels = where(mask, listed[place], labels)
        contested |= claimed & mask
        claimed |= mask
    contested &= first_lanes(points.shape[0] - first)
    if not contested:
        return labels, highs

    prefetch_rows(points, first, contested)
    best = second = broadcast(np.inf)
    for place in range(count):
        mask = contested & (load(lows, (place, 0)) <= highs)
        if mask:
            found = from_rows(EUCLIDEAN, points, first, mask, centers, broadcast(listed[place]))
            store(lows, (place, 0), found * (1 / SLACK) - _TINY_SQUARE, mask)
            labels = where(found < best, listed[place], labels)
            best, second = minimum(best, found), minimum(second, maximum(best, found))
    best = best * SLACK + _TINY_SQUARE
    labels = break_ties(
        formula, points, first, contested & (second <= best), centers, block, labels
    )
    return labels, minimum(highs, best)


def nearest_by_screen(formula: int, points: Points, centers: Floats) -> tuple[Ints, Floats]:
    """Return the number of each point's nearest center, and the distance to it."""
    found = np.empty((2, len(points)))
    aims = new_rounded(origin_among(centers), len(centers), 1)
    _round_centers(centers, aims)

    def run(task: tuple[int, int]) -> None:
        rounded, work = new_rounded(aims.origin, 1, WIDTH), new_workspace(*centers.shape)
        work.listed[: len(centers)] = np.arange(len(centers))
        _fill_nearest(formula, points, rounded, centers, aims, work, found, *task)

    terms = points.shape[1] * WIDTH * (1 + len(centers) // (2 * SPEED_UP))
    spread(run, ranges(block_count(len(points)), terms))
    return found[0].astype(np.intp), found[1]


@kernel
def _round_centers(centers: Floats, rounded: Rounded) -> None:
    for center in range(centers.shape[0]):
        round_row(centers, center, rounded, center, 0)


@kernel
def _fill_nearest(
    formula: int,
    points: Points,
    rounded: Rounded,
    centers: Floats,
    aims: Rounded,
    work: Workspace,
    found: Floats,
    start: int,
    end: int,
) -> None:
    k = centers.shape[0]
    for block in range(start, end):
        first = block * WIDTH
        for row in range(first, min(first + WIDTH, points.shape[0])):
            round_row(points, row, rounded, 0, row - first)
        highs = screen(rounded, 0, aims, work, 0, k)
        labels = settle(formula, points, first, centers, work, k, highs)[0]
        real = first_lanes(points.shape[0] - first)
        squares = from_rows(EUCLIDEAN, points, first, real, centers, labels)
        store(found, (0, first), labels, real)
        store(found, (1, first), finish(formula, squares), real)
