"""The sample under each scaling that is worth a try."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import Metric
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import Mask, knees_for, logarithms
from kmexp.selection.rounding import unrounded
from kmexp.selection.wild import wild_rows

ALIKE = 3.0  # the most times that the widest column's deviation is the narrowest's

_FREE_SHORTFALL = 0.5  # columns that share a unit differ in spread too
_SAME_WEIGHTS = 1.1
_SKEWED = 2.0  # times farther from the median to the 95th percentile than to the 5th
_FEW_LEVELS = 5  # that a flag, a code or a rating has at most
_MOST_AXES = 32


class View(NamedTuple):
    """The sample as the search sees it."""

    preparation: Preparation
    rows: Ints  # of the table, in random order; wild ones are left out
    points: Floats  # prepared and centered, with rounding undone, in at most _MOST_AXES features
    distinct: int  # how many of the rows differ as they were given
    spread_ratio: float  # of the widest column to the narrowest, before any scaling
    handicap: float  # taken off the merit, for the columns that hardly count


def views_of(
    values: Floats, rows: Ints, unscaled: Preparation, scale: str, metric: Metric, seed: int
) -> list[View]:
    """Views of these `rows` of `values`, the plainest scaling that suits the columns first."""
    rng = np.random.RandomState([seed, 0, 1])
    sample = values[rows].astype(np.float64)
    numbers = sample[:, : len(unscaled.columns)]
    spread_out = np.hstack([unrounded(numbers, rng), sample[:, numbers.shape[1] :]])
    tame = tame_rows(sample, unscaled, metric)
    shortfalls = _shortfalls(numbers[tame])
    with np.errstate(over="ignore"):
        ratio = float(np.exp(shortfalls.max()))

    def view(name: str, knees: Floats | None = None, handicap: float = 0.0) -> View:
        kept = tame
        if name == "log":
            kept = tame_rows(sample, unscaled.scaled_for(sample, name, knees), metric)
        preparation = unscaled.scaled_for(sample[kept], name, knees)
        points, given = preparation.apply(spread_out[kept]), preparation.apply(sample[kept])
        if metric.profile:  # ranks are whole numbers too
            points = unrounded(metric.embed(points), rng)
        distinct = count_distinct(metric.embed(given), len(given))
        return View(preparation, rows[kept], _on_main_axes(points, rng), distinct, ratio, handicap)

    if scale != "auto" or metric.profile:
        return [view("none" if scale == "auto" else scale)]
    ordered = np.sort(numbers, axis=0)
    levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # Standardising would put the few rows of a rare flag far out, and give them a cluster.
    unscaled = replace(unscaled, flags=tuple(compress(unscaled.columns, levels == 2)))
    names = ["none", "standard"] if ratio <= ALIKE else ["standard", "none"]
    # Scaling to ranges would give a flag or a code the most weight, and so make it the groups.
    if (levels[levels > 1] > _FEW_LEVELS).all():
        names.append("minmax")
    handicap = max(float(shortfalls.mean()) - _FREE_SHORTFALL, 0)
    views = [
        view(name, handicap=handicap if name == "none" else 0)
        for name in _unlike(names, sample[tame], unscaled)
    ]
    if (knees := knees_for(numbers, _skewed(ordered) & (levels > _FEW_LEVELS))).any():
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


def count_distinct(rows: Iterable[Floats], most: int) -> int:
    """How many of the rows differ, counting no further than `most`."""
    seen = set()
    for row in rows:
        seen.add((row + 0.0).tobytes())  # the sum turns −0 into 0
        if len(seen) == most:
            break
    return len(seen)


def depends_on_origin(metric: Metric) -> bool:
    """Whether shifting a column would change the distances."""
    return metric.profile is not None or metric.name == "canberra"


def _shortfalls(values: Floats) -> Floats:
    """The logarithm of how many times the widest column's deviation is that of each other one."""
    values = values - values[0]
    sizes = np.abs(values).max(axis=0)  # dividing by these keeps the squares in range
    spreads = np.log((values[:, sizes > 0] / sizes[sizes > 0]).std(axis=0) * sizes[sizes > 0])
    return spreads.max() - spreads if len(spreads) else np.zeros(1)


def _unlike(names: list[str], sample: Floats, unscaled: Preparation) -> list[str]:
    """The scalings that do not weigh the columns almost as an earlier one does."""
    varying = np.ptp(sample, axis=0) > 0
    kept: dict[str, Floats] = {}
    for name in names:
        spreads = np.log(unscaled.scaled_for(sample, name).scaling.spread[varying])
        if all(np.ptp(spreads - other) > np.log(_SAME_WEIGHTS) for other in kept.values()):
            kept[name] = spreads
    return list(kept)


def _skewed(ordered: Floats) -> Mask:
    """Which sorted columns are amounts with a long tail."""
    low, median, high = ordered[(np.array([0.05, 0.5, 0.95]) * len(ordered)).astype(int)]
    return np.asarray((ordered[0] >= 0) & (high - median > _SKEWED * (median - low)))


def _on_main_axes(points: Floats, rng: np.random.RandomState) -> Floats:
    """Centered points of a size near 1. Of many features, only the widest axes are kept."""
    points = points - points.mean(axis=0)
    points /= np.abs(points).max() or 1.0
    if min(points.shape) <= _MOST_AXES:
        return np.asarray(points)
    # A few rounds of the power method are enough to hold the axes along which groups lie apart.
    axes = rng.normal(size=(points.shape[1], _MOST_AXES))
    for _ in range(3):
        axes, _ = np.linalg.qr(points.T @ (points @ axes))
    return np.asarray(points @ axes)
