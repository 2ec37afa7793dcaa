"""The merit of each k in one view of the rows, and the search for the highest."""

import math
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Ints
from kmexp.selection.ladder import EVERY_K_UP_TO, Ladder
from kmexp.selection.valleys import MOST_MEASURED, valley_count
from kmexp.selection.views import View
from kmexp.selection.wild import FEWEST_IN_A_GROUP

_TOP_PER_ROOT = 3  # the ladder first has this many times the root of the rows
_SHARPEST_KEPT = 3  # among larger values of k, only the sharpest elbows have valleys measured
_LEAST_GAIN = 0.01
_DISTINCT = 0.5  # the valleys that a further cluster must add to be a group of its own


class Trial(NamedTuple):
    """One fit of a view, judged. Clusters of a few stray rows do not count toward k."""

    view: View
    k: int
    labels: Ints  # of the view's rows; −1 for strays
    valleys: float
    elbow: float
    fitted_k: int  # strays' clusters included
    inherited_elbow: float = 1.0  # that of a coarser fit, to which this one adds distinct groups

    @property
    def merit(self) -> float:
        """About the logarithm of valleys times elbow, but defined for any count of valleys.

        Groups that overlap leave no elbow, so its lack costs nothing.
        """
        elbow = max(self.elbow, self.inherited_elbow)
        return math.asinh(self.valleys) + math.log(elbow) - self.view.handicap


class Search:
    """Tries every small k, and larger ones wherever the rungs of the ladder look promising."""

    def __init__(self, view: View, seed: int) -> None:
        self.view, rows = view, len(view.points)
        most = rows // 2 + 1
        top = min(int(_TOP_PER_ROOT * math.sqrt(rows)), most)
        while True:
            self._ladder = Ladder(view.points, top, seed)
            self._trials: dict[int, Trial] = {}
            self.best = self._best_of([self._trial(k) for k in self._promising()])
            if 2 * self.best.fitted_k <= top or top == most:
                return
            top = min(2 * top, most)

    def at(self, k: int) -> Trial | None:
        """The best trial with k clusters, or None if k lies beyond the ladder."""
        if not 2 <= k <= self._ladder.top:
            return None
        fitted_k, found = k, []
        while fitted_k <= self._ladder.top and len(self._real(fitted_k)) <= k:
            found.append(fitted_k)
            fitted_k += 1
        trials = [self._trial(each) for each in found if len(self._real(each)) == k]
        return max(trials, key=lambda trial: trial.merit, default=None)

    def _best_of(self, trials: list[Trial]) -> Trial:
        """The trial of the highest merit, or a finer one whose further clusters stand apart too.

        A small group hardly lowers the SSE, so the elbow alone would merge it with a neighbour.
        """
        best = max(trials, key=lambda trial: trial.merit)
        finest = max(
            (trial for trial in trials if trial is best or best.k < trial.k <= MOST_MEASURED),
            key=lambda trial: trial.valleys - _DISTINCT * trial.k,
        )
        self._trials[finest.fitted_k] = finest._replace(inherited_elbow=max(best.elbow, 1))
        return self._trials[finest.fitted_k]

    def _promising(self) -> list[int]:
        rungs = self._ladder.rungs
        ks = [k for k in rungs[1:-1] if k <= EVERY_K_UP_TO]
        if not ks or self._ladder.is_exhausted:
            ks.append(self._ladder.top)
        steps = [
            (rungs[at - 1], *rungs[at : at + 2]) for at in range(EVERY_K_UP_TO, len(rungs) - 1)
        ]
        steps = sorted(steps, key=lambda step: -self._elbow(*step))[:_SHARPEST_KEPT]
        rough = {step: self._judged(*step).merit + self.view.handicap for step in steps}
        if rough and max(rough.values()) > 0:
            below, _, above = max(rough, key=rough.__getitem__)
            between = range(below, min(above + 1, self._ladder.top))
            ks += sorted(between, key=lambda k: -self._elbow(k - 1, k, k + 1))[:_SHARPEST_KEPT]
        return [k for k in ks if k <= max(self.view.distinct, 2)]

    def _trial(self, k: int) -> Trial:
        if k not in self._trials:
            self._trials[k] = self._judged(k - 1, k, k + 1)
        return self._trials[k]

    def _judged(self, below: int, k: int, above: int) -> Trial:
        fit, real = self._ladder[k], self._real(k)
        numbers = np.full(k, -1)
        numbers[real] = range(len(real))
        labels = numbers[fit.labels]
        valleys = -math.inf
        if len(real) > 1:
            kept = labels >= 0
            valleys = valley_count(self.view.points[kept], labels[kept], fit.centers[real])
        return Trial(self.view, len(real), labels, valleys, self._elbow(below, k, above), k)

    def _real(self, k: int) -> Ints:
        """The clusters that are too large to be strays, given the size of the others."""
        sizes = np.bincount(self._ladder[k].labels)
        return np.flatnonzero(sizes >= min(FEWEST_IN_A_GROUP, sizes.mean() / FEWEST_IN_A_GROUP))

    def _elbow(self, below: int, k: int, above: int) -> float:
        """How many times faster the SSE falls before k than after it, on logarithmic axes."""
        ladder = self._ladder
        if above > ladder.top and not ladder.is_exhausted:
            return 1.0
        floor = 1e-12 * ladder[1].sse

        def gain(fewer: int, more: int) -> float:
            ratio = (ladder[fewer].sse + floor) / (ladder[min(more, ladder.top)].sse + floor)
            return max(math.log(ratio) / math.log(more / fewer), _LEAST_GAIN)

        return gain(below, k) / gain(k, above)
