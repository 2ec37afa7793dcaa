"""Assignment in many dimensions, in any metric: the triangle inequality spares most distances.

Each point keeps an upper bound on the distance to its center, and a lower bound for each group of
the other centers (Elkan, 2003; Ding et al., 2015). Center c is in group c mod the number of groups,
which is about the number of features, so the bounds take no more room than the points.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, aligned_zeros
from kmexp.core.engine.compiling import brief_kernel, inlined, kernel
from kmexp.core.engine.shared_passes import claim, complete, open_or_end
from kmexp.core.engine.vectors import (
    WIDTH,
    broadcast,
    count_lanes,
    first_lanes,
    lane_of,
    load,
    look_up,
    lowest_lane,
    maximum,
    minimum,
    store,
    where,
)
from kmexp.core.geometry.brute_force import nearest_in_block
from kmexp.core.geometry.distances import (
    ANGULAR,
    EUCLIDEAN,
    SLACK,
    finish,
    from_rows,
    step_to,
    to_block,
)
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import block_count, copy_block
from kmexp.core.kmeans.membership import Membership, move, new_membership
from kmexp.core.kmeans.passes import BLOCKS_PER_TASK, make_passes, threads_for
from kmexp.core.kmeans.stopping import begin_next_pass

_FEW_LANES = 8  # for more points than this, measuring their whole block is quicker


class _Bounds(NamedTuple):
    upper: Floats  # [point]
    lower: Floats  # [block, group, lane], plus the group's travel then, so that it never changes
    aims: Floats  # the centers that the bounds refer to
    steps: Floats  # [center], in the last move
    travel: Floats  # [group], the sum of its longest steps so far


class BoundsAssigner:
    """Assigns the points of a space with bounds. It serves every metric."""

    def __init__(self, space: Space, k: int) -> None:
        self._formula = space.metric.formula
        self._rows, blocks = np.arange(space.size), block_count(space.size)
        parts = threads_for(space)
        self.membership = new_membership(space.arranged, space.rounders, k, parts)
        groups = min(k, max(32, space.features))
        self._bounds = _Bounds(
            aligned_zeros(blocks * WIDTH),
            aligned_zeros(blocks, groups, WIDTH),
            aligned_zeros(k, space.features),
            np.zeros(k + 1),
            np.zeros(groups),
        )
        self._scratch = (
            np.empty((parts, groups + 8, 2), np.intp),
            aligned_zeros(parts, space.features, WIDTH),
        )

    def assign(self, aims: Floats, history: Ints, run_on: bool) -> None:
        """Make a pass. With `run_on`, go on to further passes, moving `aims` to the means."""
        _note_steps(self._formula, aims, self._bounds, history[0] > 0)
        shared = self._formula, self._rows, self.membership, self._bounds, aims, history
        run = partial(_run_passes, *shared, *self._scratch)
        make_passes(run, len(self._bounds.lower), aims.size, len(self.membership.sums), run_on)

    def forget(self) -> None:
        """Drop the bounds, since labels were changed from outside."""
        self._bounds.lower.fill(0.0)


@inlined
def _bounded(formula: int) -> int:
    """Half a squared distance breaks the triangle inequality, but ranks as the distance does."""
    return EUCLIDEAN if formula == ANGULAR else formula


@brief_kernel
def _note_steps(formula: int, aims: Floats, bounds: _Bounds, moved: bool) -> None:
    """Make the bounds refer to these centers."""
    _, _, old, steps, travel = bounds
    formula = _bounded(formula)
    for group in range(travel.shape[0]):
        longest = 0.0
        for center in range(group, aims.shape[0], travel.shape[0]):
            steps[center] = step_to(formula, aims, old, center)
            longest = max(longest, steps[center])
        travel[group] += longest if moved else 0.0


@kernel
def _run_passes(
    formula: int,
    rows: Ints,
    membership: Membership,
    bounds: _Bounds,
    aims: Floats,
    history: Ints,
    doubts: Ints,
    copies: Floats,
    passes: int,
    first_task: int,
    tasks: int,
    counters: Ints,
    part: int,
) -> None:
    """Assign the blocks of each task that this thread can claim, for up to `passes` passes."""
    while True:
        task = claim(counters, tasks, part)
        if task < 0:
            return
        start = (first_task + task) * BLOCKS_PER_TASK
        for block in range(start, min(start + BLOCKS_PER_TASK, bounds.lower.shape[0])):
            _assign_block(formula, rows, membership, bounds, doubts, copies, part, block)
        made = complete(counters, tasks)
        if made:
            more = made < passes and begin_next_pass(membership, aims, history)
            if more:
                _note_steps(formula, aims, bounds, more)
            open_or_end(counters, tasks, more)


@inlined
def _assign_block(
    exact_formula: int,
    rows: Ints,
    membership: Membership,
    bounds: _Bounds,
    doubts: Ints,
    copies: Floats,
    part: int,
    block: int,
) -> None:
    """Measure the distances that a block's bounds leave in doubt, and move its points."""
    upper, lower, aims, steps, travel = bounds
    formula = _bounded(exact_formula)
    points, k, groups = membership.points, aims.shape[0], travel.shape[0]
    few = _FEW_LANES + points.shape[1] // 8
    first = block * WIDTH
    real = first_lanes(points.shape[0] - first)
    owns = load(membership.labels, (first,), real)
    reach = load(upper, (first,)) + look_up(steps, owns)

    # List the groups that may have a center within reach of a point.
    listed = in_doubt = 0
    for group in range(groups):
        mask = real & (load(lower, (block, group, 0)) <= reach + travel[group])
        doubts[part, listed, 0], doubts[part, listed, 1] = group, mask
        listed += mask != 0
        in_doubt |= mask
    store(upper, (first,), reach)
    if not in_doubt:
        return

    best = from_rows(formula, points, first, in_doubt & (owns < k), aims, owns)
    own_distances = finish(formula, best)
    reach, labels, second = own_distances * SLACK, owns, broadcast(np.inf)
    copied = False
    for index in range(listed):
        group = doubts[part, index, 0]
        known = load(lower, (block, group, 0))
        mask = doubts[part, index, 1] & (known <= reach + travel[group])
        if not mask:
            continue
        nearest, center = broadcast(np.inf), group
        while center < k:
            others = mask & ~(owns == center)
            if count_lanes(others) > few:
                if not copied:
                    copy_block(points, rows, block, copies, part)
                    copied = True
                found = where(others, to_block(formula, aims, center, copies, part), np.inf)
            else:
                found = from_rows(formula, points, first, others, aims, broadcast(center))
            nearest, labels = minimum(nearest, found), where(found < best, center, labels)
            best, second = minimum(best, found), minimum(second, maximum(best, found))
            center += groups
        fresh = (finish(formula, nearest) + travel[group]) * (1 / SLACK**2)
        store(lower, (block, group, 0), where(mask, fresh, known))

    # Near ties are left to brute force, whose sums and roots may round another way.
    tied = in_doubt & (second <= best * SLACK)
    if tied:
        copy_block(points, rows, block, copies, part)
        labels = where(tied, nearest_in_block(exact_formula, aims, copies, part)[0], labels)
    store(upper, (first,), finish(formula, best) * SLACK**2, in_doubt)

    moving = in_doubt & ~(labels == owns)
    while moving:
        lane = lowest_lane(moving)
        group = int(lane_of(owns, lane)) % groups  # the old center is now one of the others
        left = (lane_of(own_distances, lane) + travel[group]) * (1 / SLACK**2)
        lower[block, group, lane] = min(lower[block, group, lane], left)
        move(membership, part, first + lane, int(lane_of(labels, lane)))
        moving &= moving - 1
