"""What every source of points yields."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite points in their original units, with a name for each feature."""

    name: str
    points: NDArray[np.float64]  # rows by features, in C order
    features: tuple[str, ...]
    classes: NDArray[np.intp] | None = None  # each row's true class, from 0 up; −1 if unknown
