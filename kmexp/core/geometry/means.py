"""Cluster means from exact sums.

Running sums of floats drift. Here each value is cut into a few pieces, called limbs, that are short
enough to be added without rounding. A mean therefore depends neither on the order of the rows, nor
on how often they moved between clusters, nor on the number of threads.

Sums have shape (parts, clusters, limbs, features). Each thread adds to a part of its own.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats, Ints, Points, aligned_zeros
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.vectors import (
    ALL_LANES,
    WIDTH,
    broadcast,
    first_lanes,
    fused_multiply_add,
    load,
    store,
    total,
)
from kmexp.core.geometry.extent import Extent
from kmexp.core.geometry.validate import as_points, require_one_each


def cluster_means(points: ArrayLike, labels: ArrayLike, k: int = 0) -> Floats:
    """Return the mean of each cluster, with shape (clusters, features).

    `points` has shape (rows, features), and `labels` holds an integer for each row. Rows with a
    negative label are left out. There are at least `k` clusters, and an empty one's mean is NaN.
    """
    rows, extent = as_points(points)
    numbers = np.array(labels, np.intp)
    require_one_each(len(numbers), len(rows))
    sizes = np.bincount(numbers[numbers >= 0], minlength=k)
    return exact_means(rows, rounders_for(extent, len(rows)), numbers, sizes)


def exact_means(points: Floats, rounders: Floats, labels: Ints, sizes: Ints) -> Floats:
    """Compute `cluster_means` for checked points, whose rounders and cluster sizes are known."""
    means = np.empty((len(sizes), points.shape[1]))
    sums = new_sums(1, len(sizes) + 1, rounders, points.shape[1])
    _fill_means(points, rounders, labels, sizes, sums, means)
    return means


def rounders_for(extent: Extent, count: int) -> Floats:
    """Return one number for each limb. Adding and then subtracting it rounds a value to that limb.

    The limbs cover every bit of the values, and each is so short that `count` of them sum exactly.
    """
    bits = min(50, 52 - count.bit_length())
    top = math.frexp(extent.largest)[1]
    bottom = math.frexp(min(extent.smallest, extent.largest))[1] - 53
    units = range(top - bits, bottom - bits, -bits)
    return np.array([math.ldexp(1.5, max(unit, -1074) + 52) for unit in units])


def new_sums(parts: int, clusters: int, rounders: Floats, features: int) -> Floats:
    """Return sums of zero, with the features padded to whole vectors."""
    return aligned_zeros(parts, clusters, len(rounders), -(-features // WIDTH) * WIDTH)


@kernel
def _fill_means(
    points: Floats, rounders: Floats, labels: Ints, sizes: Ints, sums: Floats, means: Floats
) -> None:
    k = means.shape[0]
    for row in range(points.shape[0]):
        if labels[row] >= 0:
            move_row(points, row, rounders, sums, 0, k, labels[row])
    for cluster in range(k):
        write_mean(sums, cluster, sizes[cluster], means)


@inlined
def move_row(
    points: Points, row: int, rounders: Floats, sums: Floats, part: int, old: int, new: int
) -> None:
    """Subtract a point from the sums of cluster `old`, and add it to those of `new`."""
    first = 0
    while first < points.shape[1]:
        rest = load(points, (row, first), first_lanes(points.shape[1] - first))
        limb = 0
        while (rest == 0.0) != ALL_LANES:
            piece = (rest + rounders[limb]) - rounders[limb]
            leaves, joins = (part, old, limb, first), (part, new, limb, first)
            store(sums, leaves, load(sums, leaves) - piece)
            store(sums, joins, load(sums, joins) + piece)
            rest -= piece
            limb += 1
        first += WIDTH


@inlined
def move_lanes(
    blocks: Floats,
    block: int,
    mask: int,
    rounders: Floats,
    sums: Floats,
    part: int,
    old: int,
    new: int,
) -> None:
    """Do as `move_row` does for all the points of a block that are in `mask`."""
    for feature in range(blocks.shape[1]):
        rest = load(blocks, (block, feature, 0), mask)
        limb = 0
        while (rest == 0.0) != ALL_LANES:
            pieces = (rest + rounders[limb]) - rounders[limb]
            moved = total(pieces)
            sums[part, old, limb, feature] -= moved
            sums[part, new, limb, feature] += moved
            rest -= pieces
            limb += 1


@inlined
def write_mean(sums: Floats, cluster: int, size: int, means: Floats) -> None:
    """Write the mean of a cluster of `size` points into its row of `means`."""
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
