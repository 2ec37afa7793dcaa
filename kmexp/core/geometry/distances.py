"""Each metric's formula, stated once, and the distances and bounds that follow from it.

A metric combines one term per coordinate into a *reduced* distance, which ranks pairs as the
distance does, and then finishes it. A term never falls as its two values move apart, so the nearest
and farthest corners of two boxes bound every distance between them.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Points
from kmexp.core.engine.compiling import inlined
from kmexp.core.engine.vectors import (
    ALL_LANES,
    WIDTH,
    Lanes,
    broadcast,
    first_lanes,
    greatest,
    lane_of,
    load,
    lowest_lane,
    magnitude,
    maximum,
    minimum,
    prefetch,
    square_root,
    store,
    total,
    where,
)

# ANGULAR is 1 − similarity, which for rows of unit length is half their squared distance.
EUCLIDEAN, ANGULAR, MANHATTAN, CHEBYSHEV, CANBERRA = range(5)

# Bounds are widened by this factor, far more than rounding can move a distance, so that pruning
# never decides a near tie.
SLACK = 1 + 2.0**-32
_UNDERFLOW = 1e-155  # a shorter step can vanish when it is squared


@inlined
def term(formula: int, a: Lanes, b: Lanes) -> Lanes:
    """Return what one feature, with the values `a` and `b`, contributes to a reduced distance."""
    gap = a - b
    if formula <= ANGULAR:
        return gap * gap
    if formula == CANBERRA:
        size = magnitude(a) + magnitude(b)
        return magnitude(gap) / where(size > 0.0, size, 1.0)
    return magnitude(gap)


@inlined
def combine(formula: int, reduced: Lanes, terms: Lanes) -> Lanes:
    """Take one more feature's terms into reduced distances."""
    return maximum(reduced, terms) if formula == CHEBYSHEV else reduced + terms


@inlined
def finish(formula: int, reduced: Lanes) -> Lanes:
    """Turn reduced distances into distances."""
    if formula == EUCLIDEAN:
        return square_root(reduced)
    return reduced * 0.5 if formula == ANGULAR else reduced


@inlined
def to_block(formula: int, points: Floats, row: int, blocks: Floats, block: int) -> Lanes:
    """Return the reduced distances from one point to the 16 of a block.

    The terms are combined in the order of the features. This is the brute force that decides ties.
    """
    reduced = broadcast(0.0)
    for feature in range(points.shape[1]):
        terms = term(formula, broadcast(points[row, feature]), load(blocks, (block, feature, 0)))
        reduced = combine(formula, reduced, terms)
    return reduced


@inlined
def prefetch_rows(points: Points, first: int, mask: int) -> None:
    """Start to fetch the rows `first` + lane for the lanes in `mask`, so that the waits overlap."""
    while mask:
        feature = 0
        while feature < points.shape[1]:
            prefetch(points, (first + lowest_lane(mask), feature))
            feature += WIDTH
        mask &= mask - 1


@inlined
def from_rows(
    formula: int, points: Points, first: int, mask: int, centers: Floats, labels: Lanes
) -> Lanes:
    """Return the reduced distances from the rows `first` + lane to the centers in `labels`.

    Lanes outside `mask` are infinite. The rest may differ from `to_block` in their last digits.
    """
    found = broadcast(np.inf)
    while mask:
        # Four at a time hide each other's latency. With fewer left, the first is done again.
        a = lowest_lane(mask)
        mask &= mask - 1
        b = lowest_lane(mask) if mask else a
        mask &= mask - 1
        c = lowest_lane(mask) if mask else a
        mask &= mask - 1
        d = lowest_lane(mask) if mask else a
        mask &= mask - 1
        at_a, at_b, at_c, at_d = _four_pairs(formula, points, first, centers, labels, (a, b, c, d))
        found = where(1 << a, _across(formula, at_a), where(1 << b, _across(formula, at_b), found))
        found = where(1 << c, _across(formula, at_c), where(1 << d, _across(formula, at_d), found))
    return found


@inlined
def _four_pairs(
    formula: int, points: Points, first: int, centers: Floats, labels: Lanes, lanes: tuple[int, ...]
) -> tuple[Lanes, ...]:
    """Measure the rows of four lanes against their centers, 16 features at a time.

    Each pair gives a vector of partial results, which `_across` turns into its reduced distance.
    """

    def add(reduced: Lanes, lane: int, feature: int, mask: int) -> Lanes:
        here = load(points, (first + lane, feature), mask)
        terms = term(formula, here, load(centers, (int(lane_of(labels, lane)), feature), mask))
        return combine(formula, reduced, terms)

    a = b = c = d = broadcast(0.0)
    feature = 0
    while feature + WIDTH <= points.shape[1]:
        a, b = add(a, lanes[0], feature, ALL_LANES), add(b, lanes[1], feature, ALL_LANES)
        c, d = add(c, lanes[2], feature, ALL_LANES), add(d, lanes[3], feature, ALL_LANES)
        feature += WIDTH
    rest = first_lanes(points.shape[1] - feature)
    if rest:
        a, b = add(a, lanes[0], feature, rest), add(b, lanes[1], feature, rest)
        c, d = add(c, lanes[2], feature, rest), add(d, lanes[3], feature, rest)
    return a, b, c, d


@inlined
def _across(formula: int, reduced: Lanes) -> float:
    """Combine the 16 lanes of a vector into one reduced distance."""
    result: float = greatest(reduced) if formula == CHEBYSHEV else total(reduced)
    return result


@inlined
def step_to(formula: int, centers: Floats, old: Floats, center: int) -> float:
    """Bring a center up to date in `old`, and return no less than the distance that it moved."""
    reduced = broadcast(0.0)
    for first in range(0, centers.shape[1], WIDTH):
        mask = first_lanes(centers.shape[1] - first)
        new = load(centers, (center, first), mask)
        reduced = combine(formula, reduced, term(formula, new, load(old, (center, first), mask)))
        store(old, (center, first), new, mask)
    step: float = lane_of(finish(formula, broadcast(_across(formula, reduced))), 0)
    return step * SLACK + _UNDERFLOW


@inlined
def nearest_term(formula: int, low: Lanes, high: Lanes, lows: Lanes, highs: Lanes) -> Lanes:
    """Return the least term between a value in [low, high] and one in [lows, highs]."""
    theirs = minimum(maximum(low, lows), highs)
    return term(formula, minimum(maximum(theirs, low), high), theirs)


@inlined
def farthest_term(formula: int, low: Lanes, high: Lanes, lows: Lanes, highs: Lanes) -> Lanes:
    """Return the greatest term between a value in [low, high] and one in [lows, highs]."""
    return maximum(term(formula, low, highs), term(formula, high, lows))
