"""Lloyd's algorithm: assign the points, move the centers, repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.engine.vectors import WIDTH
from kmexp.core.geometry.brute_force import nearest_by_brute_force, to_own_center
from kmexp.core.geometry.distances import SLACK
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.assign_bounds import BoundsAssigner
from kmexp.core.kmeans.assign_boxes import BoxAssigner
from kmexp.core.kmeans.assign_screen import ScreenAssigner
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.membership import Membership, move_all
from kmexp.core.kmeans.stopping import (
    CONVERGED,
    CYCLE,
    EMPTY_CLUSTER,
    RUNNING,
    STOP_NAMES,
    close_pass,
)

_FEWEST_SCREENED_FEATURES = 8  # with fewer, boxes are quicker
_SMALL_FEATURES, _SMALL_VALUES = 64, 30_000


class Outcome(NamedTuple):
    """Where a run of Lloyd's algorithm ended, and why."""

    labels: Floats  # by position, as the membership has them
    centers: Floats  # of those labels
    iterations: int
    stop: str


def lloyd(
    space: Space,
    start: Floats,
    center: str,
    max_iter: int,
    after_pass: Callable[[Floats, Floats], None] | None = None,
    tolerance: float = 0.0,
) -> Outcome:
    """Run Lloyd's algorithm from the centers `start`, of shape (k, features).

    `center` is "mean" or "median". `after_pass(labels, centers)` is called after each pass. With a
    `tolerance`, the run also stops once the centers' squared steps sum to no more than that.
    """
    k, centers = len(start), start.copy()
    assigner = _assigner(space, k)
    membership = assigner.membership
    move_centers = CENTERS[center](space, membership, k)
    history = np.zeros(max_iter, np.intp)
    # Where passes need nothing from Python in between, the assigner may run on by itself.
    run_on = center == "mean" and space.metric.profile is None and not (after_pass or tolerance)

    verdict = RUNNING
    while verdict == RUNNING:
        assigner.assign(space.metric.aim(centers), history, run_on)
        verdict = close_pass(membership.tallies, k, history)
        if verdict == EMPTY_CLUSTER:
            _fill_empty_clusters(space, membership, centers)
            assigner.forget()
            verdict = close_pass(membership.tallies, k, history)
            # Labels that repeat only by this filling are not those of the nearest centers.
            verdict = CYCLE if verdict == CONVERGED else verdict
        before = centers.copy() if tolerance else centers
        move_centers(centers)
        if after_pass is not None:
            after_pass(membership.labels, centers)
        if tolerance and verdict == RUNNING and np.square(centers - before).sum() <= tolerance:
            return Outcome(membership.labels, centers, int(history[0]), "tolerance")
    return Outcome(membership.labels, centers, int(history[0]) + 1, STOP_NAMES[verdict])


def _assigner(space: Space, k: int) -> BoxAssigner | ScreenAssigner | BoundsAssigner:
    """Choose the quickest way to assign these points. All give the same labels."""
    # On a small table any way is quick, and boxes take the least time to compile.
    if space.features <= _SMALL_FEATURES and space.size * space.features <= _SMALL_VALUES:
        return BoxAssigner(space, k)
    # The screen keeps k gaps for each block, which must not take much more room than its points.
    fits_in_memory = k <= WIDTH * max(32, space.features)
    if space.metric.is_euclidean and space.features >= _FEWEST_SCREENED_FEATURES and fits_in_memory:
        return ScreenAssigner(space, k)
    return BoxAssigner(space, k) if space.boxed else BoundsAssigner(space, k)


def _fill_empty_clusters(space: Space, membership: Membership, centers: Floats) -> None:
    """Give each empty cluster the point that is farthest from its center and is not alone.

    The first row wins a tie.
    """
    formula, aims = space.metric.formula, space.metric.aim(centers)
    labels = membership.labels.astype(np.intp)
    sizes = np.bincount(labels, minlength=len(centers))
    # No more than k points are taken or passed over.
    rough = to_own_center(formula, space.arranged, membership.labels, aims)[1]
    far = np.flatnonzero(rough * SLACK >= np.partition(rough, -len(centers))[-len(centers)])
    distances = nearest_by_brute_force(formula, space.arranged[far], aims)[1]
    candidates = iter(far[np.lexsort((space.rows[far], -distances))])

    empty = np.flatnonzero(sizes == 0)
    taken = np.empty_like(empty)
    for number in range(len(empty)):
        taken[number] = next(position for position in candidates if sizes[labels[position]] > 1)
        sizes[labels[taken[number]]] -= 1
    move_all(membership, taken, empty)
