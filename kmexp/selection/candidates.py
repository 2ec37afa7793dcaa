"""Fitting the chosen k, and the others that are shown beside it, as the user asked."""

import math
from collections.abc import Sequence

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.core.geometry.space import Space
from kmexp.core.indices import INDICES, Partition, Undefined
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans
from kmexp.selection.choice import Candidate, Options

SECOND_OPINIONS = ("calinski_harabasz", "silhouette", "davies_bouldin", "dunn")

_PAIR_TERMS = 250_000_000  # rows² × features on which pairwise indices are exact
_FEWEST_PAIRED = 1000


def best_run(
    space: Space, k: int, start: Floats | None, runs: int, options: Options, trace: bool = False
) -> tuple[int, KMeansResult]:
    """The number and the result of the run with the lowest loss.

    The first `refined` run begins at `start`, the centers that the search has already refined.
    """
    first = start if start is not None and options.init == "refined" else options.init
    fits = (
        fit_kmeans(space, k, init, options.center, options.seed, run, trace=trace)
        for run, init in enumerate([first, *[options.init] * (runs - 1)], 1)
    )
    return min(enumerate(fits, 1), key=lambda numbered: numbered[1].sse)


def rows_for_pairs(features: int) -> int:
    """On how many rows the indices that look at every pair are computed."""
    return max(_FEWEST_PAIRED, math.isqrt(_PAIR_TERMS // features))


def second_opinions(
    space: Space, labels: np.ndarray, seed: int
) -> tuple[dict[str, float | None], list[str]]:
    """The usual indices of a clustering, and the names of those that are estimates."""
    partition = Partition(space, labels, rows_for_pairs(space.features), seed)
    values: dict[str, float | None] = {}
    for name in SECOND_OPINIONS:
        try:
            values[name] = partition.score(name)
        except Undefined:
            values[name] = None
    return values, [name for name in SECOND_OPINIONS if partition.is_estimate(name)]


def votes(candidates: Sequence[Candidate]) -> dict[str, int]:
    """The k that each index likes best, if there are several to choose from."""
    found = {}
    for name in SECOND_OPINIONS:
        sign = 1 if INDICES[name].higher_is_better else -1
        values = {c.k: sign * value for c in candidates if (value := c.indices[name]) is not None}
        if values and len(candidates) > 1:
            found[name] = max(values, key=values.__getitem__)
    return found
