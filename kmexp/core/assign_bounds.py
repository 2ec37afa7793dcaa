"""Assignment in many dimensions: the triangle inequality spares most distances.

Each point keeps an upper bound on the distance to its center, and a lower bound for each group of
the other centers (Elkan, 2003; Ding et al., 2015). Center c is in group c mod the number of groups,
which is about the number of features, so the bounds take no more room than the points.
"""

from typing import NamedTuple

import numpy as np

from kmexp.core.arrays import Floats, Ints, aligned_zeros
from kmexp.core.compiled import inlined, kernel
from kmexp.core.distance import ANGULAR, EUCLIDEAN, SLACK, between, finish, to_block
from kmexp.core.lanes import (
    ALL_LANES,
    WIDTH,
    WIDTH_BITS,
    broadcast,
    count_lanes,
    first_lanes,
    lane_of,
    least,
    load,
    lowest_lane,
    maximum,
    minimum,
    store,
    where,
)
from kmexp.core.ledger import Ledger, empty_ledger, move
from kmexp.core.scans import to_own_center
from kmexp.core.space import Space
from kmexp.core.threads import spread, threads
from kmexp.core.tree import as_blocks, block_count

_VALUES_PER_THREAD = 40_000
_TERMS_PER_CALL = 500_000_000  # a kernel returns this often, so that Ctrl-C is heard
_UNDERFLOW = 1e-155  # a shorter step can vanish when it is squared


class _Bounds(NamedTuple):
    upper: Floats  # [point]
    lower: Floats  # [point, group], plus the group's travel at the time, so that it never changes
    steps: Floats  # [center], in the last move
    travel: Floats  # [group], the sum of its longest steps so far


class BoundsAssigner:
    def __init__(self, space: Space, k: int) -> None:
        # Half a squared distance breaks the triangle inequality, but ranks as the distance does.
        self._formula = EUCLIDEAN if space.metric.formula == ANGULAR else space.metric.formula
        parts = max(1, min(threads(), space.points.size // _VALUES_PER_THREAD))
        self.ledger = empty_ledger(space.arranged, space.rounders, k, parts)
        groups = WIDTH * min(block_count(k), max(2, block_count(space.features)))
        self._bounds = _Bounds(
            np.full(space.size, np.inf),
            aligned_zeros(space.size, groups),
            np.zeros((k // groups + 1) * groups),
            aligned_zeros(groups),
        )
        self._scratch = [
            (aligned_zeros(block_count(k) * WIDTH), np.empty(groups, np.intp)) for _ in range(parts)
        ]
        self._aims: Floats | None = None

    def assign(self, aims: Floats, history: Ints, run_on: bool) -> None:
        """Make one pass."""
        _, _, steps, travel = self._bounds
        if self._aims is not None:
            moved = to_own_center(self._formula, aims, np.arange(len(aims)), self._aims)[1]
            steps[: len(aims)] = moved * SLACK + _UNDERFLOW
            travel += steps.reshape(-1, len(travel)).max(axis=0)
        self._aims = aims.copy()

        shared = self._formula, self.ledger, self._bounds, aims, as_blocks(aims)
        size, parts = len(self.ledger.points), len(self._scratch)
        batch = parts * max(1, _TERMS_PER_CALL // aims.size)
        for first in range(0, size, batch):
            count = min(batch, size - first)
            cuts = [first + count * part // parts for part in range(parts + 1)]
            tasks = [(part, *cuts[part : part + 2], *self._scratch[part]) for part in range(parts)]
            spread(lambda task: _assign_rows(*shared, *task), tasks)

    def forget(self) -> None:
        """Labels were changed from outside."""
        self._bounds.upper.fill(np.inf)
        self._bounds.lower.fill(0.0)


@kernel
def _assign_rows(
    formula: int,
    ledger: Ledger,
    bounds: _Bounds,
    aims: Floats,
    aim_blocks: Floats,
    part: int,
    start: int,
    end: int,
    found: Floats,
    doubts: Ints,
) -> None:
    upper, lower, steps, travel = bounds
    points, k, groups = ledger.points, aims.shape[0], lower.shape[1]
    for row in range(start, end):
        own = int(ledger.labels[row])
        reach = upper[row] = upper[row] + steps[own]
        if not _doubt(bounds, row, reach, doubts):
            continue
        own_distance = np.inf
        if own < k:
            own_distance = between(formula, points, row, aims, own)
            reach = upper[row] = lane_of(finish(formula, broadcast(own_distance)), 0) * SLACK
            if not _doubt(bounds, row, reach, doubts):
                continue

        # Measure the centers in doubt. On a near tie, measure all of them as brute force would.
        exact = False
        while True:
            best = second = broadcast(np.inf)
            for block in range(aim_blocks.shape[0]):
                first = block * WIDTH
                mask = doubts[first % groups] & first_lanes(k - first)
                if exact or count_lanes(mask) > 5:
                    distances = to_block(formula, points, row, aim_blocks, block)
                    distances = where(first_lanes(k - first), distances, np.inf)
                else:
                    is_own = 1 << own % WIDTH if own >> WIDTH_BITS == block else 0
                    distances = where(is_own, own_distance, np.inf)
                    mask &= ~is_own
                    while mask:
                        distance = between(formula, points, row, aims, first + lowest_lane(mask))
                        distances = where(mask & -mask, distance, distances)
                        mask &= mask - 1
                store(found, (first,), distances)
                if exact:
                    distances = finish(formula, distances)
                best, second = minimum(best, distances), minimum(second, maximum(best, distances))
            nearest = least(best)
            close = nearest * SLACK
            if exact or count_lanes(best <= close) + count_lanes(second <= close) == 1:
                break
            exact = True

        first = winners = 0
        while True:
            distances = load(found, (first,))
            winners = (finish(formula, distances) if exact else distances) == nearest
            if winners:
                break
            first += WIDTH
        winner = first + lowest_lane(winners)
        if winner != own:
            move(ledger, part, row, winner)
            upper[row] = lane_of(finish(formula, broadcast(found[winner])), 0) * SLACK
        store(found, (first,), where(winners & -winners, np.inf, distances))

        for group in range(0, groups, WIDTH):
            others = broadcast(np.inf)
            for first in range(group, k, groups):
                others = minimum(others, load(found, (first,)))
            if (others == np.inf) == ALL_LANES and not doubts[group]:
                continue
            fresh = (finish(formula, others) + load(travel, (group,))) * (1 / SLACK**2)
            kept = where(doubts[group], np.inf, load(lower, (row, group)))
            store(lower, (row, group), minimum(fresh, kept))


@inlined
def _doubt(bounds: _Bounds, row: int, reach: float, doubts: Ints) -> int:
    """Mark the groups that may have a center within `reach` of a point, and say if any has."""
    any_group = group = 0
    while group < bounds.lower.shape[1]:
        mask = load(bounds.lower, (row, group)) <= load(bounds.travel, (group,)) + reach
        doubts[group] = mask
        any_group |= mask
        group += WIDTH
    return any_group
