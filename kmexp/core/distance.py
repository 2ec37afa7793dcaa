"""Each metric's formula, stated once, and the distances and bounds that follow from it.

A metric combines one term per coordinate into a *reduced* distance, which ranks pairs as the
distance does, and then finishes it. A term never falls as its two values move apart, so the nearest
and farthest corners of two boxes bound every distance between them.
"""

from kmexp.core.arrays import Floats
from kmexp.core.compiled import inlined
from kmexp.core.lanes import (
    WIDTH,
    Lanes,
    broadcast,
    first_lanes,
    greatest,
    load,
    magnitude,
    maximum,
    minimum,
    square_root,
    total,
    where,
)

# ANGULAR is 1 − similarity, which for rows of unit length is half their squared distance.
EUCLIDEAN, ANGULAR, MANHATTAN, CHEBYSHEV, CANBERRA = range(5)

# Bounds are widened by this factor, far more than rounding can move a distance, so that pruning
# never decides a near tie.
SLACK = 1 + 2.0**-32


@inlined
def term(formula: int, a: Lanes, b: Lanes) -> Lanes:
    gap = a - b
    if formula <= ANGULAR:
        return gap * gap
    if formula == CANBERRA:
        size = magnitude(a) + magnitude(b)
        return magnitude(gap) / where(size > 0.0, size, 1.0)
    return magnitude(gap)


@inlined
def combine(formula: int, reduced: Lanes, terms: Lanes) -> Lanes:
    return maximum(reduced, terms) if formula == CHEBYSHEV else reduced + terms


@inlined
def finish(formula: int, reduced: Lanes) -> Lanes:
    if formula == EUCLIDEAN:
        return square_root(reduced)
    return reduced * 0.5 if formula == ANGULAR else reduced


@inlined
def to_block(formula: int, points: Floats, row: int, blocks: Floats, block: int) -> Lanes:
    """Reduced distances from one point to the 16 of a block, summed in the order of features."""
    reduced = broadcast(0.0)
    for feature in range(points.shape[1]):
        terms = term(formula, broadcast(points[row, feature]), load(blocks, (block, feature, 0)))
        reduced = combine(formula, reduced, terms)
    return reduced


@inlined
def between(formula: int, a: Floats, row_a: int, b: Floats, row_b: int) -> float:
    """The reduced distance of one pair. It may differ from `to_block` in its last digits."""
    reduced = broadcast(0.0)
    first = 0
    while first < a.shape[1]:
        mask = first_lanes(a.shape[1] - first)
        terms = term(formula, load(a, (row_a, first), mask), load(b, (row_b, first), mask))
        reduced = combine(formula, reduced, terms)
        first += WIDTH
    distance: float = greatest(reduced) if formula == CHEBYSHEV else total(reduced)
    return distance


@inlined
def nearest_term(formula: int, low: Lanes, high: Lanes, lows: Lanes, highs: Lanes) -> Lanes:
    """The least term between a value in [low, high] and one in [lows, highs]."""
    theirs = minimum(maximum(low, lows), highs)
    return term(formula, minimum(maximum(theirs, low), high), theirs)


@inlined
def farthest_term(formula: int, low: Lanes, high: Lanes, lows: Lanes, highs: Lanes) -> Lanes:
    """The greatest term between a value in [low, high] and one in [lows, highs]."""
    return maximum(term(formula, low, highs), term(formula, high, lows))
