"""Decides when a fit stops."""

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import brief_kernel, inlined
from kmexp.core.kmeans.membership import Membership, scramble, tally, write_means

CONVERGED, CYCLE, MAX_ITER, RUNNING, EMPTY_CLUSTER = range(5)
STOP_NAMES = ("converged", "cycle", "max_iter")


@brief_kernel
def close_pass(tallies: Ints, k: int, history: Ints) -> int:
    """Judge the labels of a finished pass. Only the verdict RUNNING changes anything.

    `history[0]` counts the earlier passes, and a 64-bit hash of each one's labels follows.
    """
    labelling = 0
    for cluster in range(k):
        size, signature = tally(tallies, cluster)
        if size == 0:
            return EMPTY_CLUSTER
        labelling += scramble(signature + scramble(cluster))
    earlier = history[0]
    for iteration in range(earlier, 0, -1):
        if history[iteration] == labelling:
            return CONVERGED if iteration == earlier else CYCLE
    if earlier + 1 == history.shape[0]:
        return MAX_ITER
    history[0], history[earlier + 1] = earlier + 1, labelling
    return RUNNING


@inlined
def begin_next_pass(membership: Membership, centers: Floats, history: Ints) -> bool:
    """Move the centers to the means, unless the fit stops here or needs more than that."""
    if close_pass(membership.tallies, centers.shape[0], history) != RUNNING:
        return False
    write_means(membership, centers)
    return True
