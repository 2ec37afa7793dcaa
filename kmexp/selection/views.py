"""The sample under each scaling that is worth a try."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import Metric
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import Mask, knees_for, logarithms
from kmexp.selection.wild import wild_rows

# How many times the widest column's deviation is the narrowest's.
ALIKE, UNLIKE = 3.0, 10.0

_HANDICAP = 1.0  # of unscaled columns that are unlike, since some of them hardly count
_SAME_WEIGHTS = 1.1
_SKEWED = 2.0  # times farther from the median to the 95th percentile than to the 5th
_MOST_AXES = 32


class View(NamedTuple):
    """The sample as the search sees it."""

    preparation: Preparation
    rows: Ints  # of the table, in random order; wild ones are left out
    points: Floats  # prepared and centered, with rounding undone, in at most _MOST_AXES features
    spread_ratio: float  # of the widest column to the narrowest, before any scaling
    handicap: float  # taken off the merit


def views_of(
    values: Floats, rows: Ints, unscaled: Preparation, scale: str, metric: Metric, seed: int
) -> list[View]:
    """Views of these `rows` of `values`, the plainest scaling that suits the columns first."""
    rng = np.random.RandomState([seed, 0, 1])
    sample = values[rows].astype(np.float64)
    numbers = slice(len(unscaled.columns))
    unrounded = sample.copy()
    unrounded[:, numbers] += rng.uniform(-0.5, 0.5, sample[:, numbers].shape) * _steps(
        sample[:, numbers]
    )
    tame = tame_rows(sample, unscaled, metric)
    ratio = _spread_ratio(sample[tame, numbers])

    def view(name: str, knees: Floats | None = None) -> View:
        kept = tame
        if name == "log":
            kept = tame_rows(sample, unscaled.scaled_for(sample, name, knees), metric)
        preparation = unscaled.scaled_for(sample[kept], name, knees)
        points = _on_main_axes(metric.embed(preparation.apply(unrounded[kept])), rng)
        handicap = _HANDICAP * (scale == "auto" and name == "none" and ratio > UNLIKE)
        return View(preparation, rows[kept], points, ratio, handicap)

    if scale != "auto" or metric.profile:
        return [view("none" if scale == "auto" else scale)]
    plain = ["none", "standard"] if ratio <= ALIKE else ["standard", "none"]
    views = [view(name) for name in _distinct([*plain, "minmax"], sample[tame], unscaled)]
    if (knees := knees_for(sample[:, numbers], _skewed(sample[:, numbers]))).any():
        views.append(view("log", knees))
    return views


def tame_rows(values: Floats, preparation: Preparation, metric: Metric) -> Mask:
    """Which rows of finite `values` have no wild value, once any logarithms are taken."""
    tame = np.ones(len(values), bool)
    # One value moves a row only so far under the metrics that depend on the origin.
    if preparation.columns and not depends_on_origin(metric):
        numbers = logarithms(values, preparation.scaling.knees)[:, : len(preparation.columns)]
        tame[wild_rows(numbers)] = False
    return tame


def depends_on_origin(metric: Metric) -> bool:
    """Whether shifting a column would change the distances."""
    return metric.profile is not None or metric.name == "canberra"


def _steps(values: Floats) -> Floats:
    """What each column is rounded to. The gaps between whole numbers are no valleys."""
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    return np.nan_to_num(np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf), posinf=0)


def _spread_ratio(values: Floats) -> float:
    values = values - values[0]
    sizes = np.abs(values).max(axis=0)  # dividing by these keeps the squares in range
    spreads = (values[:, sizes > 0] / sizes[sizes > 0]).std(axis=0) * sizes[sizes > 0]
    return float(spreads.max() / spreads.min()) if len(spreads) else 1.0


def _distinct(names: list[str], sample: Floats, unscaled: Preparation) -> list[str]:
    """The scalings that do not weigh the columns almost as an earlier one does."""
    varying = np.ptp(sample, axis=0) > 0
    kept: dict[str, Floats] = {}
    for name in names:
        spreads = np.log(unscaled.scaled_for(sample, name).scaling.spread[varying])
        if all(np.ptp(spreads - other) > np.log(_SAME_WEIGHTS) for other in kept.values()):
            kept[name] = spreads
    return list(kept)


def _skewed(values: Floats) -> Mask:
    """Which columns are amounts with a long tail. A flag or a short scale has no tail."""
    ordered = np.sort(values, axis=0)
    low, median, high = ordered[(np.array([0.05, 0.5, 0.95]) * len(values)).astype(int)]
    levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    return np.asarray((ordered[0] >= 0) & (high - median > _SKEWED * (median - low)) & (levels > 5))


def _on_main_axes(points: Floats, rng: np.random.RandomState) -> Floats:
    """Centered points of a size near 1. Of many features, only the widest axes are kept."""
    points = points - points.mean(axis=0)
    points /= np.abs(points).max() or 1.0
    if min(points.shape) <= _MOST_AXES:
        return points
    # A few rounds of the power method are enough to hold the axes along which groups lie apart.
    axes = rng.normal(size=(points.shape[1], _MOST_AXES))
    for _ in range(3):
        axes, _ = np.linalg.qr(points.T @ (points @ axes))
    return points @ axes
