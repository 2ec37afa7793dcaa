"""Assignment in few dimensions: boxes rule centers out, so most points are never looked at.

A center is dropped for a box when it is farther from all of the box than some other center is from
any of it. A box that is left with the same centers as before is skipped whole, if there is only one
or if none of them has moved. Late in a fit, most centers stand still.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, aligned_zeros
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.engine.shared_passes import claim, complete, open_or_end, share_passes
from kmexp.core.engine.threads import TERMS_PER_CALL, threads
from kmexp.core.engine.vectors import (
    ALL_LANES,
    WIDTH,
    WIDTH_BITS,
    broadcast,
    first_lanes,
    load,
    lowest_lane,
    maximum,
    minimum,
    store,
    where,
)
from kmexp.core.geometry.brute_force import nearest_in_block
from kmexp.core.geometry.distances import (
    EUCLIDEAN,
    SLACK,
    combine,
    term,
    to_block,
)
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import HIGH, LOW, Tree
from kmexp.core.kmeans.membership import Membership, new_membership, relabel_block
from kmexp.core.kmeans.stopping import begin_next_pass

_WORK_PER_THREAD = 100_000  # points × features², which is roughly how a pass grows
# A box's list of centers is kept in one float, with a digit in base k + 1 for each. A list that is
# too long to be exact there never counts as unchanged.
_EXACT_BELOW = 2.0**53

# The rows of a level's state during the descent, and the places in its last row.
_CENTERS, _MASKS, _CURSOR = range(3)
_COUNT, _PENDING = range(2)


class BoxAssigner:
    """Assigns the points of a space with its tree of boxes. It serves every metric."""

    def __init__(self, space: Space, k: int) -> None:
        self._formula, self._tree = space.metric.formula, space.tree
        parts = threads(most=space.size * space.features**2 // _WORK_PER_THREAD)
        self.membership = new_membership(space.arranged, space.rounders, k, parts)
        # A task is a subtree. Threads need enough of them to finish together, and a root with few
        # children rules out too little to be worth a survey.
        counts, fewest = self._tree.counts, 7 * parts if parts > 1 else 0
        self._top = len(counts) - 1
        while self._top > 1 and (counts[self._top] < fewest or counts[self._top - 1] <= 4):
            self._top -= 1
        self._lists = np.zeros((len(self._tree.boxes), WIDTH))
        self._last_aims = np.zeros((k, space.features))
        self._scratch = [
            (np.empty((len(self._tree.counts), 3, k + 1), np.intp), aligned_zeros(k, WIDTH))
            for _ in range(parts)
        ]

    def assign(self, aims: Floats, history: Ints, run_on: bool) -> None:
        """Make a pass. With `run_on`, go on to further passes, moving `aims` to the means."""
        passes = 1 + run_on * TERMS_PER_CALL // (len(self.membership.points) * aims.size)
        memory = self._lists, self._last_aims
        shared = self._formula, self._tree, self.membership, *memory, aims, history, passes
        top, scratch = self._top, self._scratch
        share_passes(
            lambda counters, part: _run_passes(*shared, counters, top, part, *scratch[part]),
            self._tree.counts[top],
            len(scratch),
        )

    def forget(self) -> None:
        """Visit every box in the next pass, since labels were changed from outside."""
        self._lists.fill(0.0)


@kernel
def _run_passes(
    formula: int,
    tree: Tree,
    membership: Membership,
    lists: Floats,
    last_aims: Floats,
    aims: Floats,
    history: Ints,
    passes: int,
    counters: Ints,
    top: int,
    part: int,
    state: Ints,
    bounds: Floats,
) -> None:
    """Descend each subtree that this thread can claim, for up to `passes` passes."""
    k, tasks = aims.shape[0], tree.counts[top]
    while True:
        task = claim(counters, tasks, part)
        if task < 0:
            return
        for center in range(k):
            state[top, _CENTERS, center] = center
        state[top, _CURSOR, _COUNT] = k
        level, node = top, task
        while True:
            if level > 0:
                pending = _survey(formula, tree, lists, last_aims, aims, state, bounds, level, node)
            else:
                pending = 0
                _assign_block(formula, tree.blocks, membership, part, aims, state, node)
            while pending == 0 and level < top:
                level, node = level + 1, node >> WIDTH_BITS
                pending = state[level, _CURSOR, _PENDING]
            if pending == 0:
                break
            child = lowest_lane(pending)
            state[level, _CURSOR, _PENDING] = pending & (pending - 1)
            kept = 0
            for index in range(state[level, _CURSOR, _COUNT]):
                state[level - 1, _CENTERS, kept] = state[level, _CENTERS, index]
                kept += state[level, _MASKS, index] >> child & 1
            level, node = level - 1, node * WIDTH + child
            state[level, _CURSOR, _COUNT] = kept
        made = complete(counters, tasks)
        if made:
            for center in range(k):
                for feature in range(aims.shape[1]):
                    last_aims[center, feature] = aims[center, feature]
            more = made < passes and begin_next_pass(membership, aims, history)
            open_or_end(counters, tasks, more)


@inlined
def _survey(
    formula: int,
    tree: Tree,
    lists: Floats,
    last_aims: Floats,
    aims: Floats,
    state: Ints,
    bounds: Floats,
    level: int,
    node: int,
) -> int:
    """Note which children of a node each center may serve, and return those that need a visit."""
    box, count = tree.offsets[level] + node, state[level, _CURSOR, _COUNT]
    reach = broadcast(np.inf)
    for index in range(count):
        center, moved = state[level, _CENTERS, index], False
        nearest = farthest = broadcast(0.0)
        for feature in range(aims.shape[1]):
            moved |= aims[center, feature] != last_aims[center, feature]
            at = broadcast(aims[center, feature])
            lows = load(tree.boxes, (box, LOW, feature, 0))
            highs = load(tree.boxes, (box, HIGH, feature, 0))
            to_low, to_high = term(formula, at, lows), term(formula, at, highs)
            closest = where(at < lows, to_low, where(at > highs, to_high, 0.0))
            nearest = combine(formula, nearest, closest)
            farthest = combine(formula, farthest, maximum(to_low, to_high))
        store(bounds, (index, 0), nearest)
        state[level, _MASKS, index] = moved * ALL_LANES  # the next loop puts the true mask here
        reach = minimum(reach, farthest)

    reach *= SLACK
    listed, claimed, shared, stirred = broadcast(0.0), 0, 0, 0
    for index in range(count):
        mask = load(bounds, (index, 0)) <= reach
        stirred |= mask & state[level, _MASKS, index]
        state[level, _MASKS, index] = mask
        longer = listed * (aims.shape[0] + 1) + (state[level, _CENTERS, index] + 1)
        listed = where(mask, longer, listed)
        shared |= claimed & mask
        claimed |= mask
    unchanged = (listed == load(lists, (box, 0))) & (listed < _EXACT_BELOW)
    settled: int = unchanged & ~(shared & stirred)
    store(lists, (box, 0), listed)
    children: int = first_lanes(tree.counts[level - 1] - node * WIDTH)
    return children & ~settled


@inlined
def _assign_block(
    formula: int,
    blocks: Floats,
    membership: Membership,
    part: int,
    aims: Floats,
    state: Ints,
    block: int,
) -> None:
    """Give each point of a block the nearest of the centers that its box was left with."""
    center = state[0, _CENTERS, 0]
    labels, second = broadcast(center), broadcast(np.inf)
    best = to_block(formula, aims, center, blocks, block)
    for index in range(1, state[0, _CURSOR, _COUNT]):
        center = state[0, _CENTERS, index]
        reduced = to_block(formula, aims, center, blocks, block)
        labels = where(reduced < best, center, labels)
        best, second = minimum(best, reduced), minimum(second, maximum(best, reduced))
    # Roots are slow, but they can turn a near tie into a tie: take them only then.
    if formula == EUCLIDEAN and second <= best * SLACK:
        labels = nearest_in_block(formula, aims, blocks, block)[0]
    relabel_block(membership, part, blocks, block, labels)
