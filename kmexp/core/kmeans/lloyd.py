"""Lloyd's algorithm: assign the points, move the centers, repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.assign_bounds import BoundsAssigner
from kmexp.core.kmeans.assign_boxes import BoxAssigner
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.membership import Membership, move_all
from kmexp.core.kmeans.stopping import EMPTY_CLUSTER, RUNNING, STOP_NAMES, close_pass


class Outcome(NamedTuple):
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
) -> Outcome:
    k, centers = len(start), start.copy()
    assigner = BoxAssigner(space, k) if space.boxed else BoundsAssigner(space, k)
    membership = assigner.membership
    move_centers = CENTERS[center](space, membership, k)
    history = np.zeros(max_iter, np.intp)
    # Where passes need nothing from Python in between, the assigner may run on by itself.
    run_on = center == "mean" and space.metric.profile is None and after_pass is None

    verdict = RUNNING
    while verdict == RUNNING:
        assigner.assign(space.metric.aim(centers), history, run_on)
        verdict = close_pass(membership.tallies, k, history)
        if verdict == EMPTY_CLUSTER:
            _fill_empty_clusters(space, membership, centers)
            assigner.forget()
            verdict = close_pass(membership.tallies, k, history)
        move_centers(centers)
        if after_pass is not None:
            after_pass(membership.labels, centers)
    return Outcome(membership.labels, centers, int(history[0]) + 1, STOP_NAMES[verdict])


def _fill_empty_clusters(space: Space, membership: Membership, centers: Floats) -> None:
    """Each takes the point farthest from its center that is not alone, the first row on a tie."""
    labels, distances, _ = space.nearest(centers)
    sizes = np.bincount(labels, minlength=len(centers))
    # No more than k points are taken or passed over.
    far = np.flatnonzero(distances >= np.partition(distances, -len(centers))[-len(centers)])
    candidates = iter(far[np.lexsort((space.rows[far], -distances[far]))])

    empty = np.flatnonzero(sizes == 0)
    taken = np.empty_like(empty)
    for number in range(len(empty)):
        taken[number] = next(position for position in candidates if sizes[labels[position]] > 1)
        sizes[labels[taken[number]]] -= 1
    move_all(membership, taken, empty)
