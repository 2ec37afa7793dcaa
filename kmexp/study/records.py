"""What a study keeps of each fit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kmexp.core.engine.arrays import Floats
from kmexp.core.indices import Score
from kmexp.core.kmeans.fit import KMeansResult

OUTCOME = ("seed", "iterations", "stop", "sse", "cost")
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
    centers: Floats | None  # kept only if the study writes them
    trace: Sequence[tuple[float, float]]
    scores: Mapping[str, float | None]  # by column; a score that is absent or None is undefined
    notes: Mapping[str, str]  # by index: why it is undefined, or that it is an estimate
    start: Floats | None = None  # kept only if the user's own function chose it

    @classmethod
    def of(
        cls,
        setting: Setting,
        number: int,
        fit: KMeansResult,
        scores: Mapping[str, float | None],
        notes: Mapping[str, str],
        with_centers: bool = True,
    ) -> "Run":
        """Make the record of a fit. Runs are numbered from 1 within their setting."""
        centers = fit.centers if with_centers else None
        outcome = fit.iterations, fit.stop, fit.sse, fit.cost, centers, fit.trace
        return cls(setting, number, *outcome, scores, notes)


def scores_and_notes(
    outcomes: Mapping[str, Score], sample: int | None
) -> tuple[dict[str, float], dict[str, str]]:
    """Split the outcomes of indices into a run's `scores` and `notes`."""
    scores, notes = {}, {}
    for name, (value, reason, estimated) in outcomes.items():
        if reason is None:
            scores[name] = value
        if reason or estimated:
            notes[name] = reason or f"estimated on a sample of {sample} rows"
    return scores, notes
