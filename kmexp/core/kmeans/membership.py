"""Which cluster holds each point, with running totals that change only when a point moves.

Running sums of floats drift. Here each value is cut into *limbs* whose sums need no rounding, so a
mean does not depend on the order of the moves, on the order of the rows, or on the threads.
"""

import math
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, aligned_zeros
from kmexp.core.engine.compiling import brief_kernel, inlined, kernel
from kmexp.core.engine.vectors import (
    ALL_LANES,
    WIDTH,
    WIDTH_BITS,
    Lanes,
    broadcast,
    count_lanes,
    first_lanes,
    fused_multiply_add,
    lane_of,
    load,
    lowest_lane,
    store,
    total,
)
from kmexp.core.geometry.extent import Extent

SIZE, SIGNATURE = 0, 1


class Ledger(NamedTuple):
    """Each thread has its own *part* of the totals. Cluster k holds the points not yet assigned."""

    points: Floats
    rounders: Floats  # adding and subtracting one of these rounds a value to its next limb
    labels: Floats  # floats, so that 16 compare at once
    tallies: Ints  # [part, cluster, SIZE or SIGNATURE]; a signature is a hash of the members
    sums: Floats  # [part, cluster, limb, feature]


def rounders_for(extent: Extent, count: int) -> Floats:
    """Enough limbs for every bit of the values, each so short that `count` of them sum exactly."""
    bits = min(50, 52 - count.bit_length())
    top = math.frexp(extent.largest)[1]
    bottom = math.frexp(min(extent.smallest, extent.largest))[1] - 53
    units = range(top - bits, bottom - bits, -bits)
    return np.array([math.ldexp(1.5, max(unit, -1074) + 52) for unit in units])


def empty_ledger(points: Floats, rounders: Floats, k: int, parts: int = 1) -> Ledger:
    padded_features = -(-points.shape[1] // WIDTH) * WIDTH
    return Ledger(
        points,
        rounders,
        np.full(len(points), float(k)),
        np.zeros((parts, k + 8, 2), np.intp),  # the spare rows keep parts off each other's lines
        aligned_zeros(parts, k + 1, len(rounders), padded_features),
    )


def cluster_means(points: Floats, rounders: Floats, labels: Ints, k: int) -> Floats:
    ledger = empty_ledger(points, rounders, k)
    move_all(ledger, np.arange(len(points)), labels)
    means = np.empty((k, points.shape[1]))
    write_means(ledger, means)
    return means


@inlined
def scramble(number: int) -> int:
    number = (number + 1) * 0x2545F4914F6CDD1D
    number = (number ^ number >> 29) * 0x5851F42D4C957F2D
    return number ^ number >> 32


@inlined
def _retally(tallies: Ints, part: int, block: int, mask: int, old: int, new: int) -> None:
    count, mark = count_lanes(mask), mask * (scramble(block) | 1)
    tallies[part, old, SIZE] -= count
    tallies[part, old, SIGNATURE] -= mark
    tallies[part, new, SIZE] += count
    tallies[part, new, SIGNATURE] += mark


@inlined
def relabel_block(ledger: Ledger, part: int, blocks: Floats, block: int, labels: Lanes) -> None:
    """Give a block's points these labels. Neighbours tend to move together, and at one cost."""
    points, rounders, all_labels, tallies, sums = ledger
    real = first_lanes(points.shape[0] - block * WIDTH)
    olds = load(all_labels, (block * WIDTH,), real)
    moving = real & ~(labels == olds)
    store(all_labels, (block * WIDTH,), labels, moving)
    while moving:
        lane = lowest_lane(moving)
        old, new = int(lane_of(olds, lane)), int(lane_of(labels, lane))
        together = moving & (olds == old) & (labels == new)
        moving ^= together
        _retally(tallies, part, block, together, old, new)
        for feature in range(points.shape[1]):
            rest = load(blocks, (block, feature, 0), together)
            limb = 0
            while (rest == 0.0) != ALL_LANES:
                pieces = (rest + rounders[limb]) - rounders[limb]
                sums[part, old, limb, feature] -= total(pieces)
                sums[part, new, limb, feature] += total(pieces)
                rest -= pieces
                limb += 1


@inlined
def move(ledger: Ledger, part: int, position: int, new: int) -> None:
    """Give one point a new label."""
    points, rounders, labels, tallies, sums = ledger
    old = int(labels[position])
    labels[position] = new
    _retally(tallies, part, position >> WIDTH_BITS, 1 << position % WIDTH, old, new)
    first = 0
    while first < points.shape[1]:
        rest = load(points, (position, first), first_lanes(points.shape[1] - first))
        limb = 0
        while (rest == 0.0) != ALL_LANES:
            piece = (rest + rounders[limb]) - rounders[limb]
            leaves, joins = (part, old, limb, first), (part, new, limb, first)
            store(sums, leaves, load(sums, leaves) - piece)
            store(sums, joins, load(sums, joins) + piece)
            rest -= piece
            limb += 1
        first += WIDTH


@kernel
def move_all(ledger: Ledger, positions: Ints, labels: Ints) -> None:
    for index in range(positions.shape[0]):
        move(ledger, 0, positions[index], labels[index])


@inlined
def tally(tallies: Ints, cluster: int) -> tuple[int, int]:
    """The size and the signature of a cluster."""
    size = signature = 0
    for part in range(tallies.shape[0]):
        size += tallies[part, cluster, SIZE]
        signature += tallies[part, cluster, SIGNATURE]
    return size, signature


@brief_kernel
def write_means(ledger: Ledger, means: Floats) -> None:
    sums = ledger.sums
    for cluster in range(means.shape[0]):
        size = tally(ledger.tallies, cluster)[0]
        for first in range(0, means.shape[1], WIDTH):
            high = low = broadcast(0.0)
            for limb in range(sums.shape[2]):
                piece = broadcast(0.0)
                for part in range(sums.shape[0]):
                    piece += load(sums, (part, cluster, limb, first))
                joined = high + piece
                low += piece - (joined - high)  # what that addition rounded off
                high = joined
            # Dividing the remainder too makes the mean of equal values that very value.
            mean = high / size
            mean += (fused_multiply_add(mean, -size, high) + low) / size
            store(means, (cluster, first), mean, first_lanes(means.shape[1] - first))
