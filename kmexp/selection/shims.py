"""Two calls that the core will offer."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.brute_force import Nearest, nearest_centers
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks
from kmexp.core.kmeans.membership import cluster_means as _means


def cluster_means(points: Floats, labels: Ints) -> Floats:
    space = Space(points, "euclidean")
    return _means(space.points, space.rounders, labels, int(labels.max()) + 1)


def nearest(points: Floats, centers: Floats, metric: str = "euclidean") -> Nearest:
    measure = METRICS[metric]
    rows = measure.embed(np.ascontiguousarray(points, np.float64))
    return nearest_centers(measure.formula, as_blocks(rows), len(rows), measure.aim(centers))
