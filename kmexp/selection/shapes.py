"""Are there groups that k-means cuts across, such as rings, moons or bands?

Rows that are among each other's nearest neighbours are linked. What hangs together is a part,
whatever its shape.
"""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.metrics import METRICS
from kmexp.selection.search import Trial

_MOST_ROWS = 1500
_NEIGHBOURS = 10
# Lonely rows are noise, or form bridges. In turn, those are left out whose neighbours lie over
# this many times the usual distance away.
_LONELY = 3.0, 1.7, 1.3
_SMALLEST_PART = 0.05
_FEWEST_IN_A_PART = 15
_NOTICEABLE = 0.05  # a share of the rows
_SHARP_ELBOW = 2.0


def cuts_across_parts(trial: Trial) -> bool:
    """Whether the rows form parts that no centers can describe, and the trial slices them.

    A part may also be several groups that touch. Then the clusters mix no parts, and the SSE has a
    sharp elbow.
    """
    rows = np.flatnonzero(trial.labels >= 0)[:_MOST_ROWS]  # they are in random order
    points, labels = trial.view.points[rows], trial.labels[rows]
    if len(points) < 2 * _FEWEST_IN_A_PART or points.shape[1] == 1:
        return False
    distances = METRICS["euclidean"].pairwise(points, points)
    reach = np.partition(distances, _NEIGHBOURS, axis=1)[:, _NEIGHBOURS]
    links = np.array(np.nonzero(distances <= np.minimum(reach, reach[:, None])))
    for times in _LONELY:
        kept = reach <= times * np.median(reach)
        parts = _components(len(points), *links[:, kept[links].all(axis=0)])
        large = np.bincount(parts)[parts] >= max(_SMALLEST_PART * len(parts), _FEWEST_IN_A_PART)
        names, parts = np.unique(parts[large], return_inverse=True)
        if len(names) > 1 and _not_round(points[large], parts):
            sliced, mixed = _strays(parts, labels[large]), _strays(labels[large], parts)
            if sliced > _NOTICEABLE and (mixed > _NOTICEABLE or trial.elbow < _SHARP_ELBOW):
                return True
    return False


def _components(count: int, first: Ints, second: Ints) -> Ints:
    """The lowest row that each row is linked to, directly or not. Links are given both ways.

    SciPy could do this, but a small fit would wait longer for its import than for the answer.
    """
    roots = np.arange(count)
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, roots[first], roots[second])
        roots = roots[roots[roots]]
    return roots


def _not_round(points: Floats, parts: Ints) -> bool:
    """Whether many rows lie nearer to the middle of another part than to that of their own."""
    found = METRICS["euclidean"].nearest(points, cluster_means(points, parts)).labels
    return bool((found != parts).mean() > _NOTICEABLE)


def _strays(groups: Ints, labels: Ints) -> float:
    """The share of rows that do not have the commonest label of their group."""
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    return float(1 - counts.max(axis=1).sum() / len(groups))
