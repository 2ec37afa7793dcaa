"""Sets in the manner of S1–S4 that need no download."""

import numpy as np
from numpy.typing import NDArray

DEVIATIONS = {"g1": 29_000, "g2": 39_000, "g3": 53_000, "g4": 64_000}

_POINTS = 5_000
_CLUSTERS = 15
_SEED = 0  # RandomState's stream is frozen, so the sets never change.


def gaussians(deviation: float) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return whole-number points and their classes. `deviation` sets only the clusters' width."""
    random = np.random.RandomState(_SEED)
    centers: list[NDArray[np.float64]] = []
    while len(centers) < _CLUSTERS:
        candidate = random.uniform(250_000, 950_000, 2)
        if all(np.hypot(*(candidate - center)) > 160_000 for center in centers):
            centers.append(candidate)
    classes = np.arange(_POINTS, dtype=np.intp) * _CLUSTERS // _POINTS
    widths = deviation * random.uniform(0.75, 1.25, (_CLUSTERS, 2))
    offsets = widths[classes] * random.standard_normal((_POINTS, 2))
    return np.rint(np.array(centers)[classes] + offsets), classes
