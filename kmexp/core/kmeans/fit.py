"""One fit, from checked arguments to its result."""

from dataclasses import dataclass, field
from typing import Any

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.brute_force import nearest_centers
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks
from kmexp.core.geometry.validate import as_count, as_points, by_name
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.lloyd import lloyd
from kmexp.core.kmeans.objectives import objectives
from kmexp.core.kmeans.starts import STARTS, Request
from kmexp.errors import KmexpError, unknown_name


@dataclass(frozen=True, eq=False)
class KMeansResult:
    """A clustering. `centers[c]` is the mean, or the median, of the points with label c."""

    labels: Ints
    centers: Floats
    iterations: int  # assignment passes, the last, unchanged one included
    stop: str  # converged, cycle or max_iter
    sse: float  # the sum of squared Euclidean distances to the centers
    cost: float  # the sum of distances to the centers, in the metric
    metric: str
    trace: list[tuple[float, float]] = field(repr=False)  # (sse, cost) after each pass, if asked
    features: tuple[Any, ...] | None = field(default=None, repr=False)  # a DataFrame's columns

    def predict(self, points: Any) -> Ints:
        """The nearest center of each point. A DataFrame's columns are matched by name."""
        points = by_name(points, "points", self.features)
        metric = METRICS[self.metric]
        rows = metric.embed(_with_features(points, "points", self.centers.shape[1]))
        aims = metric.aim(self.centers)
        return nearest_centers(metric.formula, as_blocks(rows), len(rows), aims).labels


def fit_kmeans(
    space: Space,
    k: int,
    init: Any = "refined",
    center: str = "auto",
    seed: int = 0,
    run: int = 1,
    max_iter: int = 1000,
    true_centers: Floats | None = None,
    trace: bool = False,
) -> KMeansResult:
    k, max_iter = as_count(k, "k"), as_count(max_iter, "max_iter", most=10**7)
    seed, run = as_count(seed, "seed", least=0), as_count(run, "run")
    center = space.metric.default_center if center == "auto" else center
    if center not in CENTERS:
        raise unknown_name("center", center, ["auto", *CENTERS])
    space.require_distinct(k)

    if isinstance(init, str):
        if init not in STARTS:
            raise unknown_name("init", init, STARTS)
        start = STARTS[init](Request(space, k, center, seed, run, true_centers))
    else:
        start = space.metric.prepare(_with_features(init, "starting centers", space.features))
        if len(start) != k:
            raise KmexpError(f"init holds {len(start)} centers, but k is {k}. Make them equal.")

    steps: list[tuple[float, float]] = []

    def record(labels: Floats, centers: Floats) -> None:
        steps.append(objectives(space, labels, centers))

    labels, centers, iterations, stop = lloyd(
        space, start, center, max_iter, record if trace else None
    )
    sse, cost = steps[-1] if trace else objectives(space, labels, centers)
    by_row = space.by_row(labels)
    return KMeansResult(by_row, centers, iterations, stop, sse, cost, space.metric.name, steps)


def _with_features(values: Any, what: str, features: int) -> Floats:
    points, _ = as_points(values, what)
    if points.shape[1] != features:
        raise KmexpError(
            f"The {what} must be rows of {features} features, not of shape {points.shape}."
        )
    return points
