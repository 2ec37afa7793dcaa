"""The nearest center of each row."""

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.geometry.brute_force import Nearest, nearest_centers
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.tree import as_blocks


def nearest(points: Floats, centers: Floats, metric: str = "euclidean") -> Nearest:
    measure = METRICS[metric]
    rows = measure.embed(np.ascontiguousarray(points, np.float64))
    return nearest_centers(measure.formula, as_blocks(rows), len(rows), measure.aim(centers))
