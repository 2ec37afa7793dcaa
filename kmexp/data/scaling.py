"""Putting features on one scale, and reading centers back in the original units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kmexp.errors import unknown_name

Floats = NDArray[np.float64]

# Each gives every feature's offset and spread.
SCALES: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "none": lambda points: (np.zeros(points.shape[1]), np.ones(points.shape[1])),
    "standard": lambda points: (points.mean(axis=0), points.std(axis=0)),
    "minmax": lambda points: (points.min(axis=0), np.ptp(points, axis=0)),
}


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled value is (value − offset) / spread."""

    offset: Floats
    spread: Floats

    def apply(self, points: Floats) -> Floats:
        return (points - self.offset) / self.spread

    def undo(self, centers: Floats) -> Floats:
        return centers * self.spread + self.offset


def scaling_for(points: Floats, scale: str) -> Scaling:
    """The scaling of that name for these points. A constant feature scales to exactly 0."""
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    if scale == "none":
        return Scaling(*SCALES[scale](points))
    # A power of two rescales exactly, and keeps the squares of extreme values in range.
    size = np.ldexp(0.5, np.frexp(np.abs(points).max(axis=0))[1])
    offset, spread = SCALES[scale](points / size)
    # Rounding can give a constant feature a tiny spread, which must not be blown up.
    constant = (points == points[0]).all(axis=0)
    return Scaling(
        np.where(constant, points[0], offset * size), np.where(constant, 1.0, spread * size)
    )
