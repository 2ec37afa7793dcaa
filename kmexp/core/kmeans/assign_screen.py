"""Euclidean assignment in many dimensions: a block of points screens only the centers in doubt.

Each point keeps its *reach*, which is no less than the distance to its own center. Each block keeps
a *gap* for each center: that center lies at least so far beyond the reach of every point of the
block that belongs to another. A gap shrinks by the center's steps and by the growth of the reaches,
as in Elkan (2003), and the center is screened again once none of it is left.
"""

import math
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, aligned_zeros
from kmexp.core.engine.compiling import brief_kernel, inlined, kernel
from kmexp.core.engine.shared_passes import claim, complete, open_or_end
from kmexp.core.engine.vectors import (
    WIDTH,
    WIDTH_BITS,
    Lanes,
    broadcast,
    first_lanes,
    greatest,
    lane_of,
    least,
    load,
    lowest_lane,
    maximum,
    minimum,
    square_root,
    store,
    where,
)
from kmexp.core.geometry.distances import EUCLIDEAN, SLACK, prefetch_rows, step_to
from kmexp.core.geometry.screen import (
    SPEED_UP,
    Rounded,
    Workspace,
    new_rounded,
    new_workspace,
    round_row,
    screen,
    settle,
)
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import block_count
from kmexp.core.kmeans.membership import Membership, move, new_membership
from kmexp.core.kmeans.passes import BLOCKS_PER_TASK, make_passes, threads_for
from kmexp.core.kmeans.stopping import begin_next_pass


class _Bounds(NamedTuple):
    reaches: Floats  # [point], when its block was last screened
    drifts: Floats  # [block], no less than any of its points' centers has travelled since then
    gaps: Floats  # [block, center], padded with infinity to whole vectors
    owners: Ints  # [block, center // 16], masks of the centers that have points in the block
    aims: Floats  # the centers that the bounds refer to
    rounded_aims: Rounded
    steps: Floats  # [center], in the last move


class ScreenAssigner:
    """Assigns the points of a space by the screen. It serves Euclidean and angular distances."""

    def __init__(self, space: Space, k: int) -> None:
        self._formula, self._points = space.metric.formula, space.rounded
        blocks, padded_k = block_count(space.size), block_count(k) * WIDTH
        parts = threads_for(space)
        self.membership = new_membership(space.arranged, space.rounders, k, parts)
        self._bounds = _Bounds(
            aligned_zeros(blocks * WIDTH),
            np.zeros(blocks),
            aligned_zeros(blocks, padded_k),
            np.zeros((blocks, block_count(k)), np.intp),
            aligned_zeros(k, space.features),
            new_rounded(self._points.origin, k, 1),
            np.zeros(padded_k),
        )
        self._bounds.gaps[:, k:] = np.inf
        self._workspaces = [new_workspace(k, space.features) for _ in range(parts)]

    def assign(self, aims: Floats, history: Ints, run_on: bool) -> None:
        """Make a pass. With `run_on`, go on to further passes, moving `aims` to the means."""
        _note_steps(aims, self._bounds)
        shared = self._formula, self._points, self.membership, self._bounds, aims, history

        def run(passes: int, first: int, tasks: int, counters: Ints, part: int) -> None:
            _run_passes(*shared, self._workspaces[part], passes, first, tasks, counters, part)

        terms = 1 + aims.size // SPEED_UP
        make_passes(run, len(self._bounds.gaps), terms, len(self._workspaces), run_on)

    def forget(self) -> None:
        """Drop the bounds, since labels were changed from outside."""
        self._bounds.gaps[:, : len(self._bounds.aims)] = 0.0


@brief_kernel
def _note_steps(aims: Floats, bounds: _Bounds) -> None:
    """Make the bounds refer to these centers."""
    for center in range(aims.shape[0]):
        bounds.steps[center] = step_to(EUCLIDEAN, aims, bounds.aims, center)
        round_row(aims, center, bounds.rounded_aims, center, 0)


@kernel
def _run_passes(
    formula: int,
    points: Rounded,
    membership: Membership,
    bounds: _Bounds,
    aims: Floats,
    history: Ints,
    work: Workspace,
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
        for block in range(start, min(start + BLOCKS_PER_TASK, bounds.gaps.shape[0])):
            _assign_block(formula, points, membership, bounds, work, part, block)
        made = complete(counters, tasks)
        if made:
            more = made < passes and begin_next_pass(membership, aims, history)
            if more:
                _note_steps(aims, bounds)
            open_or_end(counters, tasks, more)


@inlined
def _assign_block(
    formula: int,
    points: Rounded,
    membership: Membership,
    bounds: _Bounds,
    work: Workspace,
    part: int,
    block: int,
) -> None:
    """Screen the centers that a block's gaps leave in doubt, and move its points."""
    first = block * WIDTH
    if not _any_gap_closes(bounds, block):
        return

    # The points' own centers come first. They show how much the reaches have really grown, which is
    # far less than the drift, and that may put further centers in doubt.
    real = first_lanes(membership.labels.shape[0] - first)
    owns = load(membership.labels, (first,), real)  # read early, to hide the wait for memory
    highs, growth, count = broadcast(np.inf), 0.0, 0
    while True:
        start, count = count, _list_doubts(bounds, block, growth, work.listed, count)
        highs = minimum(highs, screen(points, block, bounds.rounded_aims, work, start, count))
        if start or count == bounds.aims.shape[0]:
            break
        growth = greatest(where(real, square_root(highs) - load(bounds.reaches, (first,)), 0.0))
    labels, highs = settle(formula, membership.points, first, bounds.aims, work, count, highs)

    moving = real & ~(labels == owns)
    prefetch_rows(membership.points, first, moving)
    _renew_gaps(bounds, block, work, count, real, labels, highs)
    while moving:
        lane = lowest_lane(moving)
        move(membership, part, first + lane, int(lane_of(labels, lane)))
        moving &= moving - 1


@inlined
def _any_gap_closes(bounds: _Bounds, block: int) -> bool:
    """Take each center's step from its gap, and say whether the drift may use up any of them."""
    narrowest, longest, first = broadcast(np.inf), broadcast(0.0), 0
    while first < bounds.aims.shape[0]:
        steps = load(bounds.steps, (first,))
        gaps = load(bounds.gaps, (block, first)) - steps
        store(bounds.gaps, (block, first), gaps)
        narrowest = minimum(narrowest, gaps)
        longest = maximum(longest, where(bounds.owners[block, first >> WIDTH_BITS], steps, 0.0))
        first += WIDTH
    drift = bounds.drifts[block] = bounds.drifts[block] + greatest(longest)
    return bool(narrowest <= drift)


@inlined
def _list_doubts(bounds: _Bounds, block: int, growth: float, listed: Ints, count: int) -> int:
    """Take `growth` from each gap, and list the owners and the centers that have no gap left.

    Return the new length of the list. No center is listed again until its gap is renewed.
    """
    first = 0
    while first < bounds.aims.shape[0]:
        gaps = load(bounds.gaps, (block, first)) - growth
        closed = (gaps <= 0.0) | bounds.owners[block, first >> WIDTH_BITS]
        store(bounds.gaps, (block, first), where(closed, np.inf, gaps))
        bounds.owners[block, first >> WIDTH_BITS] = 0
        while closed:
            listed[count] = first + lowest_lane(closed)
            count += 1
            closed &= closed - 1
        first += WIDTH
    return count


@inlined
def _renew_gaps(
    bounds: _Bounds, block: int, work: Workspace, count: int, real: int, labels: Lanes, highs: Lanes
) -> None:
    """Note a block's new reaches and owners, and the gaps of the centers that were screened."""
    store(bounds.reaches, (block * WIDTH,), square_root(highs))
    bounds.drifts[block] = 0.0
    labels, highs = where(real, labels, -1.0), where(real, highs, -np.inf)
    widest = greatest(highs)
    longest = math.sqrt(widest) * SLACK
    for place in range(count):
        center = work.listed[place]
        members = labels == center
        bounds.owners[block, center >> WIDTH_BITS] |= (members != 0) << (center & WIDTH - 1)
        excess = least(where(members, np.inf, load(work.lows, (place, 0)) - highs))
        # An excess of squares makes the least difference to the longest reach.
        bounds.gaps[block, center] = math.sqrt(max(widest + excess, 0.0)) * (1 / SLACK) - longest
