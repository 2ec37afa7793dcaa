"""Reducing many rows and features to the few that a figure can show."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints

_FEWEST_OF_A_CLUSTER = 20
_VALUES_FOR_A_PLANE = 1_000_000
_FEWEST_ROWS_FOR_A_PLANE = 200
_SPARE_AXES = 8  # following more axes than the two that are wanted finds those two sooner
_ROUNDS = 6
_MOST_COMPARED = 50  # clusters


class Plane(NamedTuple):
    """The plane of the first two principal components."""

    origin: Floats
    basis: Floats  # [feature, component]
    variances: Floats  # the share of the variance that each component holds

    def project(self, points: Floats) -> Floats:
        """The coordinates of points in this plane, of shape (rows, 2)."""
        return np.asarray(np.einsum("rf,fc->rc", points - self.origin, self.basis))


def rows_to_draw(labels: Ints, count: int) -> Ints:
    """All rows, or a seeded sample of about `count` in which the smallest cluster keeps some."""
    if len(labels) <= count:
        return np.arange(len(labels))
    sizes = np.maximum(np.bincount(labels), 1)
    chance = np.maximum(count / len(labels), min(_FEWEST_OF_A_CLUSTER, count / len(sizes)) / sizes)
    return np.flatnonzero(np.random.RandomState(0).random_sample(len(labels)) < chance[labels])


def principal_plane(points: Floats) -> Plane | None:
    """The plane that shows most of the points, found on a sample. None if they need no plane."""
    if points.shape[1] <= 2:
        return None
    count = max(_VALUES_FOR_A_PLANE // points.shape[1], _FEWEST_ROWS_FOR_A_PLANE)
    sample = points[rows_to_draw(np.zeros(len(points), np.intp), count)].astype(np.float64)
    if (sample == sample[0]).all():
        return None
    origin = sample.mean(axis=0)
    sample -= origin
    sample /= np.abs(sample).max()
    # Subspace iteration is far cheaper than a full SVD, and einsum starts no BLAS threads.
    axes = np.random.RandomState(0).normal(size=(_SPARE_AXES, len(origin)))
    for _ in range(_ROUNDS):
        along = np.einsum("rf,af->ar", sample, axes)
        axes = np.linalg.qr(np.einsum("ar,rf->af", along, sample).T)[0].T.copy()
    along = np.einsum("rf,af->ar", sample, axes)
    variances, turn = np.linalg.eigh(np.einsum("ar,br->ab", along, along))
    directions = np.einsum("ac,af->cf", turn[:, [-1, -2]], axes)
    # A direction's sign is arbitrary. Fix it, so that every machine draws the same picture.
    basis = np.column_stack([d * np.sign(d[np.abs(d).argmax()]) for d in directions])
    return Plane(origin, basis, np.abs(variances[[-1, -2]]) / np.square(sample).sum())


def separating_features(scores: Floats, sizes: Ints, count: int) -> list[int]:
    """The `count` features that together show the clusters apart best, the most useful first.

    `scores` has shape (clusters, features), and holds the clusters' means in standard deviations
    from the overall mean. Each pick helps the pairs of clusters that the earlier picks left mixed.
    """
    within = np.maximum(1 - np.average(np.square(scores), axis=0, weights=sizes), 0.01)
    first, second = np.triu_indices(min(len(scores), _MOST_COMPARED), 1)
    # This is Bhattacharyya's overlap of two Gaussians, for each pair of clusters and each feature.
    overlaps = np.exp(-np.square(scores[first] - scores[second]) / (8 * within))
    picked: list[int] = []
    for _ in range(min(count, scores.shape[1])):
        mixed = np.einsum("p,pf->f", overlaps[:, picked].prod(axis=1), overlaps)
        mixed[picked] = np.inf
        picked.append(int(mixed.argmin()))
    return picked
