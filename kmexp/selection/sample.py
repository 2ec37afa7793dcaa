"""The rows on which the scale and k are chosen: a seeded draw, and small groups that it misses."""

import math

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.data.scaling import Mask, scaling_for
from kmexp.selection.draws import some_of
from kmexp.selection.wild import FEWEST_IN_A_GROUP

_MOST_ROWS, _FEWEST_ROWS = 10_000, 2_500  # in two features, and in many
_CELLS = 24  # that outline the drawn rows
_FAR = 1.5  # times the 99th percentile of the distances to those cells
_MOST_FAR_ROWS, _MOST_FAR_GROUPS = 2000, 10
_SHARE_FOR_A_GROUP = 0.02


def sample_rows(values: Floats, rows: Ints, tame: Mask, seed: int) -> Ints:
    """Some of these `rows` of finite `values`, or all if they are few, in random order."""
    rng = np.random.RandomState([seed, 0, 0])
    size = int(np.clip(_MOST_ROWS * math.sqrt(2 / values.shape[1]), _FEWEST_ROWS, _MOST_ROWS))
    drawn = rng.permutation(rows)[:size]
    if len(rows) <= size:
        return drawn
    ordinary, rows = drawn[tame[drawn]], rows[tame[rows]]
    scaling = scaling_for(values[ordinary], "standard")
    points = scaling.apply(values if len(rows) == len(values) else values[rows])
    groups = _far_groups(points, rows.searchsorted(ordinary))
    added = [rows[some_of(group, int(_SHARE_FOR_A_GROUP * size))] for group in groups]
    return rng.permutation(np.unique(np.concatenate([drawn, *added])))


def _far_groups(points: Floats, drawn: Ints) -> list[Ints]:
    """The groups that lie far from the drawn rows, with few rows in between."""
    cells, sizes = _cells(points[drawn], _CELLS)
    cells = cells[sizes >= 2 * FEWEST_IN_A_GROUP]
    nearest = METRICS["euclidean"].nearest
    distances = nearest(points, cells).distances
    far = np.flatnonzero(distances > _FAR * np.sort(distances[drawn])[int(0.99 * len(drawn))])
    if len(far) < FEWEST_IN_A_GROUP:
        return []
    far = some_of(far, _MOST_FAR_ROWS)
    middles, _ = _cells(points[far], min(_MOST_FAR_GROUPS, len(far) // FEWEST_IN_A_GROUP))
    halfway = (middles + cells[nearest(middles, cells).labels]) / 2
    labels = nearest(points, np.vstack([middles, halfway, cells])).labels
    counts = np.bincount(labels, minlength=2 * len(middles))
    there, between = counts[: 2 * len(middles)].reshape(2, -1)
    return [np.flatnonzero(labels == group) for group in np.flatnonzero(2 * between < there)]


def _cells(points: Floats, k: int) -> tuple[Floats, Ints]:
    space = Space(points, "euclidean")
    fit = fit_kmeans(space, space.distinct(k), "kmeans++", max_iter=5)
    return fit.centers, np.bincount(fit.labels)
