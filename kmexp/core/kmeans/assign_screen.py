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
from kmexp.core.engine.shared_passes import claim, complete, open_or_end, share_passes
from kmexp.core.engine.threads import TERMS_PER_CALL, threads
from kmexp.core.engine.vectors import (
    WIDTH,
    Lanes,
    broadcast,
    first_lanes,
    greatest,
    lane_of,
    least,
    load,
    look_up,
    lowest_lane,
    minimum,
    square_root,
    store,
    where,
)
from kmexp.core.geometry.distances import EUCLIDEAN, SLACK, step_to
from kmexp.core.geometry.screen import (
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
from kmexp.core.kmeans.stopping import begin_next_pass

_VALUES_PER_THREAD = 20_000
_BLOCKS_PER_TASK = 16
_SCREENED_TERMS_PER_CALL = 8 * TERMS_PER_CALL


class _Bounds(NamedTuple):
    reaches: Floats  # [point], when its block was last screened
    drifts: Floats  # [point], how far its center has travelled since then
    gaps: Floats  # [block, center]
    aims: Floats  # the centers that the bounds refer to
    rounded_aims: Rounded
    steps: Floats  # [center], in the last move


class ScreenAssigner:
    """Assigns the points of a space by the screen. It serves Euclidean and angular distances."""

    def __init__(self, space: Space, k: int) -> None:
        self._formula, self._points = space.metric.formula, space.rounded
        blocks, padded_k = block_count(space.size), block_count(k + 1) * WIDTH
        parts = threads(most=space.size * space.features // _VALUES_PER_THREAD)
        self.membership = new_membership(space.arranged, space.rounders, k, parts)
        self._bounds = _Bounds(
            aligned_zeros(blocks * WIDTH),
            aligned_zeros(blocks * WIDTH),
            aligned_zeros(blocks, padded_k),
            aligned_zeros(k, space.features),
            new_rounded(self._points.origin, k, 1),
            np.zeros(padded_k),
        )
        self._workspaces = [new_workspace(k, space.features) for _ in range(parts)]

    def assign(self, aims: Floats, history: Ints, run_on: bool) -> None:
        """Make a pass. With `run_on`, go on to further passes, moving `aims` to the means."""
        _note_steps(aims, self._bounds)
        tasks, work = -(-len(self._bounds.gaps) // _BLOCKS_PER_TASK), self._workspaces
        quota = 1 + _SCREENED_TERMS_PER_CALL // (aims.size * WIDTH * _BLOCKS_PER_TASK)
        passes = 1 + run_on * (quota // tasks)
        shared = self._formula, self._points, self.membership, self._bounds, aims, history, passes
        for first in range(0, tasks, quota):
            count = min(quota, tasks - first)

            def run(counters: Ints, part: int, first: int = first, count: int = count) -> None:
                _run_passes(*shared, first, count, counters, part, work[part])

            share_passes(run, count, len(work))

    def forget(self) -> None:
        """Drop the bounds, since labels were changed from outside."""
        self._bounds.gaps.fill(0.0)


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
    passes: int,
    first_task: int,
    tasks: int,
    counters: Ints,
    part: int,
    work: Workspace,
) -> None:
    while True:
        task = claim(counters, tasks, part)
        if task < 0:
            return
        start = (first_task + task) * _BLOCKS_PER_TASK
        for block in range(start, min(start + _BLOCKS_PER_TASK, bounds.gaps.shape[0])):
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
    reaches, drifts, gaps, aims, rounded_aims, steps = bounds
    first, k = block * WIDTH, aims.shape[0]
    real = first_lanes(membership.labels.shape[0] - first)
    owns = load(membership.labels, (first,), real)
    drift = load(drifts, (first,)) + look_up(steps, owns)
    if _shrink_gaps(gaps, block, steps, k) > greatest(drift):
        store(drifts, (first,), drift)
        return

    # The points' own centers come first. They show how much the reaches have really grown, which is
    # far less than the drift, and that may put further centers in doubt.
    for lane in range(WIDTH):
        gaps[block, int(lane_of(owns, lane))] = 0.0
    highs, growth, count = broadcast(np.inf), 0.0, 0
    for _ in range(2):
        start, count = count, _list_doubts(gaps, block, growth, k, work.listed, count)
        highs = minimum(highs, screen(points, block, rounded_aims, work, start, count))
        growth = greatest(where(real, square_root(highs) - load(reaches, (first,)), 0.0))
    labels, highs = settle(formula, membership.points, first, aims, work, count, highs)

    store(reaches, (first,), square_root(highs))
    store(drifts, (first,), broadcast(0.0))
    _renew_gaps(gaps, block, work, count, real, labels, highs)
    moving = real & ~(labels == owns)
    while moving:
        lane = lowest_lane(moving)
        move(membership, part, first + lane, int(lane_of(labels, lane)))
        moving &= moving - 1


@inlined
def _shrink_gaps(gaps: Floats, block: int, steps: Floats, k: int) -> float:
    """Take each center's step from its gap, and return the narrowest gap."""
    narrowest, first = broadcast(np.inf), 0
    while first < k:
        shrunk = load(gaps, (block, first)) - load(steps, (first,))
        store(gaps, (block, first), shrunk)
        narrowest = minimum(narrowest, where(first_lanes(k - first), shrunk, np.inf))
        first += WIDTH
    result: float = least(narrowest)
    return result


@inlined
def _list_doubts(gaps: Floats, block: int, growth: float, k: int, listed: Ints, count: int) -> int:
    """Take `growth` from each gap, and list the centers with none left. Return the new count."""
    first = 0
    while first < k:
        shrunk = load(gaps, (block, first)) - growth
        closed = first_lanes(k - first) & (shrunk <= 0.0)
        store(gaps, (block, first), where(closed, np.inf, shrunk))  # so that none is listed twice
        while closed:
            listed[count] = first + lowest_lane(closed)
            count += 1
            closed &= closed - 1
        first += WIDTH
    return count


@inlined
def _renew_gaps(
    gaps: Floats, block: int, work: Workspace, count: int, real: int, labels: Lanes, highs: Lanes
) -> None:
    """Set the gaps of the screened centers, with one square root for each."""
    widest = greatest(where(real, highs, 0.0))
    longest = math.sqrt(widest) * SLACK
    for place in range(count):
        center = work.listed[place]
        others = real & ~(labels == center)
        excess = least(where(others, load(work.lows, (place, 0)) - highs, np.inf))
        # An excess of squares makes the least difference to the longest reach.
        gaps[block, center] = math.sqrt(max(widest + excess, 0.0)) * (1 / SLACK) - longest
