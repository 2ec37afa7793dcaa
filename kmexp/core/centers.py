"""Where a cluster's center goes. Each rule follows a ledger and writes the centers when asked."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kmexp.core.arrays import Floats, Ints
from kmexp.core.compiled import inlined, kernel
from kmexp.core.ledger import Ledger, tally, write_means
from kmexp.core.space import Space

CenterRule = Callable[[Space, Ledger, int], Callable[[Floats], None]]

_BUCKET, _BELOW = range(2)


def _means(space: Space, ledger: Ledger, k: int) -> Callable[[Floats], None]:
    return partial(write_means, ledger)


def _medians(space: Space, ledger: Ledger, k: int) -> Callable[[Floats], None]:
    """Medians that cost little when few points have moved.

    Each feature's ranks are cut into buckets. A cluster counts its members in each, and keeps a
    cursor on the bucket that held its median.
    """
    bucket_bits = max(5, k.bit_length() - 1)  # so that the counts take linear memory
    counts = np.zeros((space.features, k + 1, (space.size >> bucket_bits) + 1), np.int32)
    cursors = np.zeros((space.features, k + 1, 2), np.intp)
    counted = ledger.labels.copy()

    def write(centers: Floats) -> None:
        moved = np.flatnonzero(counted != ledger.labels)
        changed = np.zeros(k + 1, np.intp)
        state = ledger, *space.rankings, bucket_bits, counts, cursors, counted
        _write_medians(*state, moved, changed, centers)

    return write


CENTERS: dict[str, CenterRule] = {"mean": _means, "median": _medians}


@kernel
def _write_medians(
    ledger: Ledger,
    by_rank: Ints,
    ranks: Ints,
    bucket_bits: int,
    counts: Ints,
    cursors: Ints,
    counted: Floats,
    moved: Ints,
    changed: Ints,
    centers: Floats,
) -> None:
    for position in moved:
        old, new = int(counted[position]), int(ledger.labels[position])
        counted[position] = new
        changed[old] = changed[new] = 1
        for feature in range(centers.shape[1]):
            bucket = ranks[position, feature] >> bucket_bits
            counts[feature, old, bucket] -= 1
            counts[feature, new, bucket] += 1
            cursors[feature, old, _BELOW] -= bucket < cursors[feature, old, _BUCKET]
            cursors[feature, new, _BELOW] += bucket < cursors[feature, new, _BUCKET]

    for cluster in range(centers.shape[0]):
        size = tally(ledger.tallies, cluster)[0]
        for feature in range(centers.shape[1] if changed[cluster] else 0):
            median = 0.0
            for middle in range((size - 1) // 2, size // 2 + 1):
                bucket, below = _seek(counts, cursors, feature, cluster, middle)
                rank = (bucket << bucket_bits) - 1
                while below <= middle:
                    rank += 1
                    below += counted[by_rank[feature, rank]] == cluster
                median += ledger.points[by_rank[feature, rank], feature]
            centers[cluster, feature] = median / (2 - size % 2)


@inlined
def _seek(counts: Ints, cursors: Ints, feature: int, cluster: int, member: int) -> tuple[int, int]:
    """The bucket of a cluster's nth member, and the number of members before that bucket."""
    bucket, below = cursors[feature, cluster, _BUCKET], cursors[feature, cluster, _BELOW]
    while below > member:
        bucket -= 1
        below -= counts[feature, cluster, bucket]
    while below + counts[feature, cluster, bucket] <= member:
        below += counts[feature, cluster, bucket]
        bucket += 1
    cursors[feature, cluster, _BUCKET], cursors[feature, cluster, _BELOW] = bucket, below
    return bucket, below
