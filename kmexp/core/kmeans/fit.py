"""One fit, from its arguments to its result."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.counts import as_count
from kmexp.core.engine.threads import using
from kmexp.core.engine.user_functions import call_users, name_of
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import (
    as_compact_points,
    as_points,
    as_table,
    by_name,
    require_features,
)
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.lloyd import lloyd
from kmexp.core.kmeans.objectives import loss_of, objectives
from kmexp.core.kmeans.starts import STARTS, Request, random_stream
from kmexp.errors import KmexpError, unknown_name
from kmexp.limits import reporting_memory

StartFunction: TypeAlias = Callable[[Floats, int, "np.random.RandomState"], ArrayLike]
Init: TypeAlias = str | ArrayLike | StartFunction


@dataclass(frozen=True, eq=False)
class KMeansResult:
    """A clustering. `centers[c]` is the mean, or the median, of the points with label c."""

    labels: Ints  # shape (rows,), from 0 to k − 1
    centers: Floats  # shape (k, features)
    iterations: int  # assignment passes, including the last one, which changes nothing
    stop: str  # converged, cycle, max_iter, or tolerance if one was given
    sse: float  # the sum of squared Euclidean distances to the centers
    cost: float  # the sum of distances to the centers, in the metric
    metric: str
    trace: list[tuple[float, float]] = field(repr=False)  # (sse, cost) after each pass, if asked
    features: tuple[Hashable, ...] | None = field(default=None, repr=False)  # a DataFrame's columns
    start: Floats | None = field(default=None, repr=False)  # the centers that the fit began from

    @property
    def loss(self) -> float:
        """The SSE in the Euclidean metric and the cost in the others. Lower is better."""
        return float(loss_of(self.metric, self.sse, self.cost))

    def predict(self, points: ArrayLike, *, threads: int | None = None) -> Ints:
        """Return the number of each point's nearest center, with shape (rows,).

        `points` has shape (rows, features), or (features,) for a single row. After a fit on a
        DataFrame, columns are matched by name. `threads` is the most threads to use.
        """
        with using(threads), reporting_memory():
            features = self.centers.shape[1]
            table = by_name(as_table(points, features, self.features), "points", self.features)
            rows = as_compact_points(table)[0]
            require_features(rows.shape, "points", features)
            return METRICS[self.metric].nearest(rows, self.centers).labels


def fit_kmeans(
    space: Space,
    k: int,
    init: Init = "refined",
    center: str = "auto",
    seed: int = 0,
    run: int = 1,
    max_iter: int = 1000,
    true_centers: Floats | None = None,
    trace: bool = False,
    restarts: int = 1,
    tolerance: float = 0.0,
) -> KMeansResult:
    """Cluster the points of a space, and return the fit with the least loss of `restarts` fits.

    The arguments are those of `kmexp.kmeans`. `true_centers`, of shape (k, features), serves the
    start `truth`. The first fit is the same whatever `restarts` is, and it wins a tie. A
    `tolerance` stops a fit early, as in `lloyd`.
    """
    k, max_iter = as_count(k, "k"), as_count(max_iter, "max_iter", most=10**7)
    key = as_count(seed, "seed", least=0), as_count(run, "run")
    restarts = as_count(restarts, "restarts")
    if not isinstance(center, str) or (center != "auto" and center not in CENTERS):
        raise unknown_name("center", center, ["auto", *CENTERS])
    center = space.metric.default_center if center == "auto" else center
    space.require_distinct(k)

    def fit(key: tuple[int, ...]) -> KMeansResult:
        start = _start(init, Request(space, k, center, key, true_centers))
        return _fit_from(space, start, center, max_iter, trace, tolerance)

    is_random = callable(init) or (isinstance(init, str) and init != "truth")
    if restarts == 1 or not is_random:
        return fit(key)
    fits = (fit((*key, restart) if restart else key) for restart in range(restarts))
    return min(fits, key=attrgetter("loss"))


def _start(init: Init, request: Request) -> Floats:
    space, k = request.space, request.k
    if isinstance(init, str):
        if init not in STARTS:
            raise unknown_name("init", init, STARTS)
        return STARTS[init](request)
    if callable(init):
        what = f"start {name_of(init)}"
        centers = call_users(init, f"The {what}", space.points, k, random_stream(request.key))
        return _as_centers(centers, f"centers from the {what}", request)
    return np.array(space.metric.prepare(_as_centers(init, "starting centers", request)), float)


def _as_centers(values: ArrayLike, what: str, request: Request) -> Floats:
    centers, _ = as_points(values, what)
    require_features(centers.shape, what, request.space.features)
    if len(centers) != request.k:
        raise KmexpError(
            f"The {what} are {len(centers)} centers, but k is {request.k}. Make them equal."
        )
    return centers


def _fit_from(
    space: Space, start: Floats, center: str, max_iter: int, trace: bool, tolerance: float
) -> KMeansResult:
    steps: list[tuple[float, float]] = []

    def record(labels: Floats, centers: Floats) -> None:
        steps.append(objectives(space, labels, centers))

    labels, centers, iterations, stop = lloyd(
        space, start, center, max_iter, record if trace else None, tolerance
    )
    sse, cost = steps[-1] if trace else objectives(space, labels, centers)
    by_row, metric = space.by_row(labels), space.metric.name
    return KMeansResult(by_row, centers, iterations, stop, sse, cost, metric, steps, start=start)
