"""The indices that need no true classes: their formulas and their names."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.user_functions import call_users, name_of
from kmexp.core.indices.measures import Measures
from kmexp.errors import KmexpError, unknown_name

# How the work grows with the points: in step with them; with their pairs, unless boxes can prune
# those; or with their pairs.
LINEAR, PRUNED, QUADRATIC = range(3)

IndexFunction = Callable[[Floats, Ints], float]


class Undefined(KmexpError):
    """An index has no value for this clustering. The message is the reason."""


@dataclass(frozen=True)
class Index:
    """A score of a clustering. `compute` is called only if there are two clusters or more."""

    name: str
    title: str
    compute: Callable[[Measures], float]
    growth: int
    higher_is_better: bool = True

    @classmethod
    def from_function(
        cls, function: IndexFunction, higher_is_better: bool = True, name: str | None = None
    ) -> "Index":
        """Make an index of `function(points, labels)`, by default under the function's name.

        The function gets read-only arrays of shapes (rows, features) and (rows,), and never a
        sample. It returns a number, or NaN where the index is undefined.
        """
        name = name or name_of(function)
        compute = partial(_call_function, function, name)
        return cls(name, name, compute, LINEAR, higher_is_better)


def _call_function(function: IndexFunction, name: str, measures: Measures) -> float:
    value = call_users(function, f"The index {name}", measures.space.points, measures.labels)
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        raise KmexpError(f"The index {name} must return one number, not {reprlib.repr(value)}.")
    if not np.isfinite(value):
        raise Undefined(f"the function returned {value}")
    return float(value)


def _ratio(above: float, below: float) -> float:
    if below == 0:
        raise Undefined("no diameter: the points of each cluster coincide")
    return above / below


def _widest_mean_pair(measures: Measures) -> float:
    sizes = measures.sizes
    sums = np.bincount(measures.labels, measures.sweep.within)
    return float((sums / np.maximum(sizes * (sizes - 1), 1)).max())


_Part = tuple[Callable[[Measures], float], int]

# Bezdek and Pal (1998): the least separation U over the greatest spread V.
_SEPARATIONS: dict[int, _Part] = {
    1: (lambda measures: measures.closest_across.distance, PRUNED),
    2: (lambda measures: measures.sweep.farthest_pair, QUADRATIC),
    3: (lambda measures: measures.sweep.mean_pair, QUADRATIC),
    4: (lambda measures: min(gaps.min() for _, gaps in measures.center_gaps()), LINEAR),
    5: (lambda measures: measures.least_mean_to_other_center, LINEAR),
    6: (lambda measures: measures.sweep.hausdorff, QUADRATIC),
}
_SPREADS: dict[int, _Part] = {
    1: (lambda measures: measures.farthest_within.distance, PRUNED),
    2: (_widest_mean_pair, QUADRATIC),
    3: (lambda measures: 2 * measures.radii.max(), LINEAR),
}


def _generalised_dunn(u: int, v: int, measures: Measures) -> float:
    return _ratio(_SEPARATIONS[u][0](measures), _SPREADS[v][0](measures))


def silhouettes(measures: Measures) -> Floats:
    """Return each point's silhouette. As in scikit-learn, a point alone in its cluster has 0."""
    if measures.k == measures.space.size:
        raise Undefined("every point is alone in its cluster")
    others = measures.sizes[measures.labels] - 1
    own, neighbour = measures.sweep.within / np.maximum(others, 1), measures.sweep.neighbour
    larger = np.maximum(own, neighbour)
    values = np.zeros(len(own))
    return np.divide(neighbour - own, larger, out=values, where=(others > 0) & (larger > 0))


def _mean_silhouette(measures: Measures) -> float:
    return float(np.average(silhouettes(measures), weights=measures.weights))


def _davies_bouldin(measures: Measures) -> float:
    if measures.k == measures.space.size:
        raise Undefined("every point is alone in its cluster")
    radii, worst = measures.radii, []
    for rows, gaps in measures.center_gaps():
        if not gaps.all():
            raise Undefined("two clusters have the same center")
        worst.append(((radii[rows, None] + radii) / gaps).max(axis=1))
    return float(np.concatenate(worst).mean())


def _calinski_harabasz(measures: Measures) -> float:
    space, k = measures.space, measures.k
    offsets = measures.means - measures.means[0]  # small numbers, however far off the origin is
    sizes = measures.sizes[:, None]  # no matrix product: its last digits vary with the BLAS
    offsets -= (sizes * offsets).sum(axis=0) / space.size
    between = float((sizes * offsets * offsets).sum())
    return _ratio(between / (k - 1), measures.sse / max(space.size - k, 1))


INDICES = {
    index.name: index
    for index in (
        Index("dunn", "Dunn", partial(_generalised_dunn, 1, 1), PRUNED),
        Index("silhouette", "Silhouette", _mean_silhouette, QUADRATIC),
        Index("davies_bouldin", "Davies–Bouldin", _davies_bouldin, LINEAR, higher_is_better=False),
        Index("calinski_harabasz", "Calinski–Harabasz", _calinski_harabasz, LINEAR),
        *(
            Index(f"gdi{u}{v}", f"GDI {u}{v}", partial(_generalised_dunn, u, v), max(above, below))
            for u, (_, above) in _SEPARATIONS.items()
            for v, (_, below) in _SPREADS.items()
        ),
    )
}


def as_index(index: str | Index | IndexFunction) -> Index:
    """Return the index that a name or a function stands for."""
    if isinstance(index, Index):
        return index
    if callable(index):
        return Index.from_function(index)
    if not isinstance(index, str) or index not in INDICES:
        raise unknown_name("index", index, INDICES)
    return INDICES[index]
