"""What a study keeps of each fit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kmexp.core.engine.arrays import Floats
from kmexp.core.kmeans.fit import KMeansResult

AGREEMENT = ("centroid_index", "ari", "nmi")  # the scores that need true classes


class Setting(NamedTuple):
    """One combination of a grid's axes. A study fits each of them `runs` times."""

    dataset: str
    metric: str
    k: int
    init: str
    center: str
    restarts: int = 1


class Run(NamedTuple):
    """One fit and its scores. Its labels are not kept, since they can be recovered."""

    setting: Setting
    number: int
    iterations: int
    stop: str
    sse: float
    cost: float
    centers: Floats
    trace: Sequence[tuple[float, float]]
    scores: Mapping[str, float | None]  # by column; a score that is absent or None is undefined
    notes: Mapping[str, str]  # by index: why it is undefined, or that it is an estimate

    @classmethod
    def of(
        cls,
        setting: Setting,
        number: int,
        fit: KMeansResult,
        scores: Mapping[str, float | None],
        notes: Mapping[str, str],
    ) -> "Run":
        """Make the record of a fit. Runs are numbered from 1 within their setting."""
        outcome = fit.iterations, fit.stop, fit.sse, fit.cost, fit.centers, fit.trace
        return cls(setting, number, *outcome, scores, notes)
