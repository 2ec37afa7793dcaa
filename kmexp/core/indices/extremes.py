"""The two pairs that decide the Dunn index, found without looking at most pairs.

Each block searches the tree for partners, and skips any box that cannot beat the best pair so far.
"""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import (
    WIDTH,
    WIDTH_BITS,
    Lanes,
    broadcast,
    first_lanes,
    lane_of,
    least,
    load,
    lowest_lane,
    store,
)
from kmexp.core.geometry.distances import combine, farthest_term, finish, nearest_term, to_block
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import HIGH, LOW, Tree
from kmexp.core.indices.grouping import Grouping

# Both searches minimise: the farthest pair has the least negated distance.
CLOSEST_ACROSS, FARTHEST_WITHIN = 1.0, -1.0

_TERMS_PER_PRUNED_BLOCK = 2000


class Pair(NamedTuple):
    """Two rows and the distance between them."""

    distance: float
    rows: tuple[int, int]


def can_prune(space: Space) -> bool:
    """Say whether the search is quick. In many features, boxes overlap and it is quadratic."""
    return space.features <= 4


def extreme_pair(space: Space, grouping: Grouping, tree: Tree, sign: float) -> Pair:
    """Find the pair that `sign` asks for: CLOSEST_ACROSS clusters, or FARTHEST_WITHIN one."""
    shared = space.metric.formula, sign, space.points, grouping.rows, grouping.starts, tree
    found = []
    best = np.inf

    def search(task: tuple[int, int]) -> None:
        nonlocal best
        scratch = np.empty(len(tree.counts), np.intp), np.empty((len(tree.counts), WIDTH))
        signed, distance, *rows = _search(*shared, *task, best, *scratch)
        if rows[0] >= 0:
            best = min(best, signed)
            found.append((signed, Pair(distance, (min(rows), max(rows)))))

    terms_per_block = _TERMS_PER_PRUNED_BLOCK if can_prune(space) else space.points.size
    spread(search, ranges(len(tree.blocks), terms_per_block))
    return min(found)[1]


@kernel
def _search(
    formula: int,
    sign: float,
    points: Floats,
    rows: Ints,
    starts: Ints,
    tree: Tree,
    start: int,
    end: int,
    best: float,
    pending: Ints,
    bounds: Floats,
) -> tuple[float, float, int, int]:
    """Look for a pair that beats `best` and has a point in the blocks from `start` to `end`.

    Return its reduced distance times `sign`, its distance, and its rows, which are −1 if none does.
    """
    blocks, _, _, counts = tree
    cluster = 0
    first_row = second_row = -1
    for block in range(start, end):
        while starts[cluster + 1] <= block:
            cluster += 1
        # Partners lie further on, so each pair is met once.
        first, last = (starts[cluster + 1], counts[0]) if sign > 0 else (block, starts[cluster + 1])
        if first == last:
            break
        top = 1  # the lowest level at which one node covers them all
        while first >> WIDTH_BITS * top != (last - 1) >> WIDTH_BITS * top:
            top += 1
        level, node = top, first >> WIDTH_BITS * top
        while True:
            limits = _limits(formula, sign, tree, block, level, node)
            if level > 0:
                store(bounds, (level, 0), limits)
                shift = WIDTH_BITS * (level - 1)
                children = first_lanes(((last - 1) >> shift) + 1 - node * WIDTH)
                pending[level] = children & ~first_lanes((first >> shift) - node * WIDTH)
            else:
                hopeful = limits < best
                while hopeful:
                    row = rows[node * WIDTH + lowest_lane(hopeful)]
                    signed = to_block(formula, points, row, blocks, block) * sign
                    if signed < best:
                        best, first_row = least(signed), row
                        second_row = rows[block * WIDTH + lowest_lane(signed == best)]
                    hopeful &= hopeful - 1
                level, node = 1, node >> WIDTH_BITS

            while level <= top:
                pending[level] &= load(bounds, (level, 0)) < best
                if pending[level]:
                    break
                level, node = level + 1, node >> WIDTH_BITS
            if level > top:
                break
            child = lowest_lane(pending[level])
            pending[level] &= pending[level] - 1
            level, node = level - 1, node * WIDTH + child
    return best, lane_of(finish(formula, broadcast(abs(best))), 0), first_row, second_row


@inlined
def _limits(formula: int, sign: float, tree: Tree, block: int, level: int, node: int) -> Lanes:
    """Bound the signed distances from the box of `block` to each child, or point, of a node."""
    reduced = broadcast(0.0)
    for feature in range(tree.blocks.shape[1]):
        low = broadcast(tree.boxes[block >> WIDTH_BITS, LOW, feature, block % WIDTH])
        high = broadcast(tree.boxes[block >> WIDTH_BITS, HIGH, feature, block % WIDTH])
        if level > 0:
            lows = load(tree.boxes, (tree.offsets[level] + node, LOW, feature, 0))
            highs = load(tree.boxes, (tree.offsets[level] + node, HIGH, feature, 0))
        else:
            lows = highs = load(tree.blocks, (node, feature, 0))
        if sign > 0:
            terms = nearest_term(formula, low, high, lows, highs)
        else:
            terms = farthest_term(formula, low, high, lows, highs)
        reduced = combine(formula, reduced, terms)
    return reduced * sign
