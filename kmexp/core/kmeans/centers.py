"""Where a cluster's center goes. Each rule follows the labels and writes the centers when asked."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import inlined, kernel
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.membership import Membership, tally, write_means

CenterRule = Callable[[Space, Membership, int], Callable[[Floats], None]]

_BUCKET, _BELOW = range(2)


class _Buckets(NamedTuple):
    """Each feature's ranks, cut into buckets in which each cluster counts its members."""

    by_rank: Ints
    ranks: Ints
    bits: int  # a bucket holds 2 ** bits ranks
    counts: NDArray[np.int32]  # [feature, cluster, bucket]
    cursors: Ints  # [feature, cluster, the _BUCKET that held the median or the members _BELOW it]
    counted: Floats  # the labels that the counts reflect


def _means(space: Space, membership: Membership, k: int) -> Callable[[Floats], None]:
    """Return a function that writes the clusters' means."""
    return partial(write_means, membership)


def _medians(space: Space, membership: Membership, k: int) -> Callable[[Floats], None]:
    """Return a function that writes the clusters' medians. It is quick if few points have moved."""
    bits = max(5, k.bit_length() - 1)  # so that the counts take linear memory
    buckets = _Buckets(
        *space.rankings,
        bits,
        counts=np.zeros((space.features, k + 1, (space.size >> bits) + 1), np.int32),
        cursors=np.zeros((space.features, k + 1, 2), np.intp),
        counted=membership.labels.copy(),
    )

    def write(centers: Floats) -> None:
        moved = np.flatnonzero(buckets.counted != membership.labels)
        changed = np.zeros(k + 1, np.intp)
        _write_medians(membership, buckets, moved, changed, centers)

    return write


CENTERS: dict[str, CenterRule] = {"mean": _means, "median": _medians}


@kernel
def _write_medians(
    membership: Membership, buckets: _Buckets, moved: Ints, changed: Ints, centers: Floats
) -> None:
    """Count the `moved` points in their new clusters, and find those clusters' medians again."""
    by_rank, ranks, bits, counts, cursors, counted = buckets
    for position in moved:
        old, new = int(counted[position]), int(membership.labels[position])
        counted[position] = new
        changed[old] = changed[new] = 1
        for feature in range(centers.shape[1]):
            bucket = ranks[position, feature] >> bits
            counts[feature, old, bucket] -= 1
            counts[feature, new, bucket] += 1
            cursors[feature, old, _BELOW] -= bucket < cursors[feature, old, _BUCKET]
            cursors[feature, new, _BELOW] += bucket < cursors[feature, new, _BUCKET]

    for cluster in range(centers.shape[0]):
        size = tally(membership.tallies, cluster)[0]
        for feature in range(centers.shape[1] if changed[cluster] else 0):
            median = 0.0
            for middle in range((size - 1) // 2, size // 2 + 1):
                bucket, below = _seek(buckets, feature, cluster, middle)
                rank = (bucket << bits) - 1
                while below <= middle:
                    rank += 1
                    below += counted[by_rank[feature, rank]] == cluster
                median += membership.points[by_rank[feature, rank], feature]
            centers[cluster, feature] = median / (2 - size % 2)


@inlined
def _seek(buckets: _Buckets, feature: int, cluster: int, member: int) -> tuple[int, int]:
    """Return the bucket of a cluster's nth member, and how many members come before that bucket."""
    counts, cursors = buckets.counts, buckets.cursors
    bucket, below = cursors[feature, cluster, _BUCKET], cursors[feature, cluster, _BELOW]
    while below > member:
        bucket -= 1
        below -= counts[feature, cluster, bucket]
    while below + counts[feature, cluster, bucket] <= member:
        below += counts[feature, cluster, bucket]
        bucket += 1
    cursors[feature, cluster, _BUCKET], cursors[feature, cluster, _BELOW] = bucket, below
    return bucket, below
