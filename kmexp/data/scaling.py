"""Putting features on one scale, and reading centers back in the original units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kmexp.errors import unknown_name

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def _mean_and_deviation(points: Floats) -> tuple[Floats, Floats]:
    return points.mean(axis=0), points.std(axis=0)


# Each gives every feature's offset and spread. `log` is given the logarithms.
SCALES: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "none": lambda points: (np.zeros(points.shape[1]), np.ones(points.shape[1])),
    "standard": _mean_and_deviation,
    "minmax": lambda points: (points.min(axis=0), np.ptp(points, axis=0)),
    "log": _mean_and_deviation,
}

_KNEE_QUANTILE = 0.05


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled value is (value − offset) / spread, with one offset and spread for each feature.

    A feature whose knee is above 0 is first replaced by log(1 + value / knee). Unlike the plain
    logarithm, that is defined at 0 and does not blow up the smallest amounts.
    """

    offset: Floats
    spread: Floats
    knees: Floats | None = None

    def apply(self, points: Floats) -> Floats:
        """The scaled points, of the same shape (rows, features)."""
        scaled = logarithms(points, self.knees) - self.offset
        scaled /= self.spread
        return scaled

    def undo(self, centers: Floats) -> Floats:
        """Scaled points or centers in the original units."""
        values = centers * self.spread + self.offset
        if self.knees is not None:
            logs = values[..., self.knees > 0]
            amounts = np.sign(logs) * np.expm1(np.abs(logs))
            values[..., self.knees > 0] = amounts * self.knees[self.knees > 0]
        return values


def scaling_for(points: Floats, scale: str, knees: Floats | None = None) -> Scaling:
    """The scaling of that name for these finite points. A constant feature scales to exactly 0.

    Unless `knees` are given, `log` takes the logarithm of each feature with no negative value.
    """
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    if scale == "none":
        return Scaling(*SCALES[scale](points))
    if scale == "log" and knees is None:
        knees = knees_for(points, points.min(axis=0) >= 0)
    points = logarithms(points, knees).astype(np.float64, copy=False)
    low, high = points.min(axis=0), points.max(axis=0)
    # A power of two rescales exactly, and keeps the squares of extreme values in range.
    size = np.ldexp(0.5, np.frexp(np.maximum(high, -low))[1])
    offset, spread = SCALES[scale](points / size)
    # Rounding can give a constant feature a tiny spread, which must not be blown up.
    constant = low == high
    return Scaling(
        np.where(constant, low, offset * size), np.where(constant, 1.0, spread * size), knees
    )


def knees_for(points: Floats, logged: Mask) -> Floats:
    """A small positive value of each feature that is `logged`, and 0 for the others."""
    knees = np.zeros(points.shape[1])
    for feature in np.flatnonzero(logged):
        amounts = points[:, feature]
        if len(amounts := amounts[amounts > 0]):
            place = int(_KNEE_QUANTILE * len(amounts))
            knees[feature] = np.partition(amounts, place)[place]
    return knees


def logarithms(points: Floats, knees: Floats | None) -> Floats:
    """The points with the logarithm of each feature that has a knee. A negative value mirrors."""
    if knees is None:
        return points
    logged, points = knees > 0, points.astype(np.float64)
    amounts = points[:, logged] / knees[logged]
    points[:, logged] = np.copysign(np.log1p(np.abs(amounts)), amounts)
    return points
