"""A shortcut to the closest pair across clusters, for many clusterings of the same points.

However the points are divided, the closest pair across clusters is an edge of their minimum
spanning tree. It is therefore the shortest edge whose ends have different labels.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import brief_kernel, kernel
from kmexp.core.engine.lazy import lazy
from kmexp.core.engine.threads import TERMS_PER_CALL
from kmexp.core.engine.vectors import (
    ALL_LANES,
    WIDTH,
    WIDTH_BITS,
    broadcast,
    first_lanes,
    lane_of,
    least,
    load,
    lowest_lane,
    minimum,
    store,
    where,
)
from kmexp.core.geometry.distances import finish, to_block
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks
from kmexp.core.indices.extremes import Pair

_FEWEST_CLUSTERINGS = 500  # fewer do not repay the wait for two more kernels


def repays_a_tree(space: Space, clusterings: int) -> bool:
    """Say whether the tree, which takes about one search for each block, is worth growing."""
    is_brief = space.size**2 * space.features <= TERMS_PER_CALL
    return is_brief and clusterings >= max(_FEWEST_CLUSTERINGS, space.size // WIDTH)


class SpanningTree:
    """The minimum spanning tree of a space's points. It is grown when first needed."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def closest_across(self, labels: Ints) -> Pair:
        """Return the closest pair of points with different `labels`, of which there must be two."""
        lengths, ends = self._edges
        edge = _first_across(ends, labels)
        return Pair(lengths.item(edge), (ends.item(edge, 0), ends.item(edge, 1)))

    @lazy
    def _edges(self) -> tuple[Floats, Ints]:
        """The length and the two rows of each edge, shortest first."""
        space, blocks = self._space, as_blocks(self._space.points)
        lengths, partners = np.full((2, len(blocks) * WIDTH), np.inf)
        outside = np.full(len(blocks), ALL_LANES, np.intp)
        _grow(space.metric.formula, space.points, blocks, outside, lengths, partners)
        rows = 1 + np.argsort(lengths[1 : space.size])
        return lengths[rows], np.sort(np.column_stack([rows, partners[rows].astype(np.intp)]))


@kernel
def _grow(
    formula: int, points: Floats, blocks: Floats, outside: Ints, lengths: Floats, partners: Floats
) -> None:
    """Join every row but the first to a partner, by Prim's method.

    `outside` holds a mask for each block, of the rows that are not yet in the tree.
    """
    size, last, joined = points.shape[0], blocks.shape[0] - 1, 0
    outside[last] = first_lanes(size - last * WIDTH)
    for _ in range(size - 1):
        outside[joined >> WIDTH_BITS] ^= 1 << joined % WIDTH
        shortest, its_block = broadcast(np.inf), broadcast(0.0)
        for block in range(last + 1):
            place, mask = (block * WIDTH,), outside[block]
            known = load(lengths, place)
            reduced = to_block(formula, points, joined, blocks, block)
            closer = mask & (reduced < known)
            if closer:
                store(lengths, place, reduced, closer)
                store(partners, place, broadcast(joined), closer)
            offers = where(mask, minimum(known, reduced), np.inf)
            its_block = where(offers < shortest, block, its_block)
            shortest = minimum(shortest, offers)
        lane = lowest_lane(shortest == least(shortest))
        joined = int(lane_of(its_block, lane)) * WIDTH + lane
    for first in range(0, size, WIDTH):
        store(lengths, (first,), finish(formula, load(lengths, (first,))))


@brief_kernel
def _first_across(ends: Ints, labels: Ints) -> int:
    edge = 0
    while labels[ends[edge, 0]] == labels[ends[edge, 1]]:
        edge += 1
    return edge
