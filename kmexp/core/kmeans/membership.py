"""Which cluster holds each point, with running totals that change only when a point moves."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, Points
from kmexp.core.engine.compiling import brief_kernel, inlined, kernel
from kmexp.core.engine.vectors import (
    WIDTH,
    WIDTH_BITS,
    Lanes,
    count_lanes,
    first_lanes,
    lane_of,
    load,
    lowest_lane,
    store,
)
from kmexp.core.geometry.means import move_lanes, move_row, new_sums, write_mean

SIZE, SIGNATURE = 0, 1


class Membership(NamedTuple):
    """The labels of the points, with each cluster's size, signature and sums.

    Each thread adds to its own *part* of the totals. Cluster k holds the points not yet assigned.
    """

    points: Points
    rounders: Floats  # adding and subtracting one of these rounds a value to its next limb
    labels: Floats  # floats, so that 16 compare at once
    tallies: Ints  # [part, cluster, SIZE or SIGNATURE]; a signature is a hash of the members
    sums: Floats  # [part, cluster, limb, feature]


def new_membership(points: Points, rounders: Floats, k: int, parts: int = 1) -> Membership:
    """Return a membership of k clusters, for `parts` threads, in which no point is assigned."""
    return Membership(
        points,
        rounders,
        np.full(len(points), float(k)),
        np.zeros((parts, k + 8, 2), np.intp),  # the spare rows keep parts off each other's lines
        new_sums(parts, k + 1, rounders, points.shape[1]),
    )


@inlined
def scramble(number: int) -> int:
    """Hash a number to 64 bits."""
    number = (number + 1) * 0x2545F4914F6CDD1D
    number = (number ^ number >> 29) * 0x5851F42D4C957F2D
    return number ^ number >> 32


@inlined
def _retally(tallies: Ints, part: int, block: int, mask: int, old: int, new: int) -> None:
    """Count the points of a block that are in `mask` out of cluster `old` and into `new`."""
    count, mark = count_lanes(mask), mask * (scramble(block) | 1)
    tallies[part, old, SIZE] -= count
    tallies[part, old, SIGNATURE] -= mark
    tallies[part, new, SIZE] += count
    tallies[part, new, SIGNATURE] += mark


@inlined
def relabel_block(
    membership: Membership, part: int, blocks: Floats, block: int, labels: Lanes
) -> None:
    """Give a block's points these labels. Those that make the same move are moved together."""
    points, rounders, all_labels, tallies, sums = membership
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
        move_lanes(blocks, block, together, rounders, sums, part, old, new)


@inlined
def move(membership: Membership, part: int, position: int, new: int) -> None:
    """Give one point a new label."""
    points, rounders, labels, tallies, sums = membership
    old = int(labels[position])
    labels[position] = new
    _retally(tallies, part, position >> WIDTH_BITS, 1 << position % WIDTH, old, new)
    move_row(points, position, rounders, sums, part, old, new)


@kernel
def move_all(membership: Membership, positions: Ints, labels: Ints) -> None:
    """Give the points at these positions these labels."""
    for index in range(positions.shape[0]):
        move(membership, 0, positions[index], labels[index])


@inlined
def tally(tallies: Ints, cluster: int) -> tuple[int, int]:
    """Return the size and the signature of a cluster."""
    size = signature = 0
    for part in range(tallies.shape[0]):
        size += tallies[part, cluster, SIZE]
        signature += tallies[part, cluster, SIGNATURE]
    return size, signature


@brief_kernel
def write_means(membership: Membership, means: Floats) -> None:
    """Write each cluster's mean into `means`, of shape (k, features)."""
    for cluster in range(means.shape[0]):
        write_mean(membership.sums, cluster, tally(membership.tallies, cluster)[0], means)
