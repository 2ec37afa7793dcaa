"""Which of a table's rows choose the clustering, which place its centers, and which do neither."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import Metric
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import Mask
from kmexp.errors import KmexpError
from kmexp.selection.blanks import filled
from kmexp.selection.decide import Decision
from kmexp.selection.sample import sample_rows
from kmexp.selection.views import count_distinct, tame_rows
from kmexp.wording import option


class Rows:
    """`given` holds a table's encoded features, with NaN for blanks. `values` has them filled."""

    def __init__(self, given: Floats, unscaled: Preparation, metric: Metric) -> None:
        self.given = self.values = given
        self._incomplete: Mask = np.zeros(len(given), bool)
        self.usable: Mask = np.ones(len(given), bool)
        if np.isnan(given.max()):
            blanks = np.isnan(given)
            self._incomplete = np.asarray(blanks.any(axis=1))
            self.usable = ~np.asarray(blanks.all(axis=1))
            self.values = filled(given)
        if (self.values[-1] == self.values[0]).all() and (self.values == self.values[0]).all():
            raise KmexpError(
                "There is only 1 distinct point, so there is nothing to cluster. "
                f"Check the table, and the choice of {option('columns')}."
            )
        self._metric, self._tame = metric, tame_rows(self.values, unscaled, metric)

    def sample(self, seed: int) -> Ints:
        """The rows on which to choose the scale and k."""
        return sample_rows(self.values, np.flatnonzero(self.usable), self._tame, seed)

    def to_fit(self, decision: Decision) -> tuple[Ints, Ints]:
        """The rows that place the centers, and those that lie too far out to do so.

        Rows with blanks are only fitted if they make up most of some cluster. If too few rows
        would be left for k clusters, all are fitted.
        """
        view, trial = decision.search.view, decision.search.at(decision.k)
        tame = self._tame.copy()
        if view.preparation.knees:
            tame = tame_rows(self.values, view.preparation, self._metric)
        needs_all = self._incomplete.mean() >= 0.5
        if trial is not None:
            real = trial.labels >= 0
            tame[view.rows[~real]] = False
            lacking = np.bincount(trial.labels[real], self._incomplete[view.rows[real]])
            needs_all = (2 * lacking >= np.bincount(trial.labels[real])).any()
        fitted = tame & (self.usable if needs_all else ~self._incomplete)
        rows = np.flatnonzero(fitted)
        if count_distinct((self.values[row] for row in rows), decision.k) < decision.k:
            return np.flatnonzero(self.usable), rows[:0]
        return rows, np.flatnonzero(self.usable & ~tame)
