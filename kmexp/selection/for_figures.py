"""Reducing many rows and features to the few that a figure can show."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints

_FEWEST_OF_A_CLUSTER = 20
_VALUES_FOR_A_PLANE = 200_000
_FEWEST_ROWS_FOR_A_PLANE = 200


class Plane(NamedTuple):
    """The plane of the first two principal components."""

    origin: Floats
    basis: Floats  # [feature, component]
    variances: Floats  # the share of the variance that each component holds


def rows_to_draw(labels: Ints, count: int) -> Ints:
    """All rows, or a seeded sample of about `count` in which the smallest cluster keeps some."""
    if len(labels) <= count:
        return np.arange(len(labels))
    sizes = np.maximum(np.bincount(labels), 1)
    chance = np.maximum(count / len(labels), min(_FEWEST_OF_A_CLUSTER, count / len(sizes)) / sizes)
    return np.flatnonzero(np.random.RandomState(0).random_sample(len(labels)) < chance[labels])


def principal_plane(points: Floats) -> Plane | None:
    """The plane that shows most of the points, found on a sample. None if they need no plane."""
    count = max(_VALUES_FOR_A_PLANE // points.shape[1], _FEWEST_ROWS_FOR_A_PLANE)
    sample = points[rows_to_draw(np.zeros(len(points), np.intp), count)].astype(np.float64)
    if points.shape[1] <= 2 or (sample == sample[0]).all():
        return None
    origin = sample.mean(axis=0)
    _, sizes, directions = np.linalg.svd(sample - origin, full_matrices=False)
    # A direction's sign is arbitrary. Fix it, so that every machine draws the same picture.
    basis = np.column_stack([d * np.sign(d[np.abs(d).argmax()]) for d in directions[:2]])
    variances = np.square(sizes / sizes[0])
    return Plane(origin, basis, variances[:2] / variances.sum())
