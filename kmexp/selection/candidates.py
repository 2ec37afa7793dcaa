"""Fitting the chosen k as the user asked, and the values of k that are shown beside it."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.space import Space
from kmexp.core.indices import INDICES, Partition
from kmexp.core.indices.labels import as_labels
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans
from kmexp.selection.choice import Candidate, Options
from kmexp.selection.decide import Decision
from kmexp.selection.stability import stabilities

SECOND_OPINIONS = ("calinski_harabasz", "silhouette", "davies_bouldin", "dunn")

_SHOWN_BESIDE = 4  # values of k on each side of the chosen one
_REFINED_RUNS, _OTHER_RUNS = 3, 10  # a refined start seldom misses, and the others often do
_PAIR_TERMS = 250_000_000  # rows² × features up to which the pairwise indices are exact
_FEWEST_PAIRED = 1000


class Comparison:
    """The candidates of a decision. `space` holds the table's `fitted` rows, as prepared.

    If the decision was made on a sample, only the chosen k is fitted to every row, and all
    indices are computed on the sample.
    """

    def __init__(self, space: Space, fitted: Ints, decision: Decision, options: Options) -> None:
        self._whole, self._decision, self._options = space, decision, options
        search, chosen = decision.search, decision.k
        beside = range(max(2, chosen - _SHOWN_BESIDE), chosen + _SHOWN_BESIDE + 1)
        ks = sorted({chosen, *(options.k or filter(search.at, beside))})

        self._searched = np.isin(search.view.rows, fitted)
        self._places = fitted.searchsorted(search.view.rows[self._searched])
        self._sample = space.subset(self._places)
        self._is_sampled = (
            self._sample.size < space.size and self._sample.distinct(ks[-1]) == ks[-1]
        )
        self._scored = self._sample if self._is_sampled else space
        self._paired = max(_FEWEST_PAIRED, math.isqrt(_PAIR_TERMS // space.features))
        self.estimated: tuple[str, ...] = ()

        ks = [k for k in ks if k == chosen or self._scored.distinct(k) == k]
        labels = {k: trial.labels for k in ks if (trial := search.at(k))}
        self._stability = stabilities(search.view.points, labels, options.seed)
        runs = {k: self._best_run(k) for k in ks}
        self.fits = {k: fit for k, (_, fit) in runs.items()}
        self._times = self._whole_over_sample()
        self.candidates = tuple(self._candidate(k, *runs[k]) for k in ks)

    @property
    def sample_rows(self) -> int | None:
        """On how many rows the slowest indices were estimated, if they were."""
        return min(self._scored.size, self._paired) if self.estimated else None

    def _best_run(self, k: int) -> tuple[int, KMeansResult]:
        """The number and the result of the run with the lowest loss."""
        options, is_chosen = self._options, k == self._decision.k
        inits: list[str | Floats] = [options.init] * (options.runs or _OTHER_RUNS)
        if options.init == "refined":
            # The search has refined a start already. More are tried where they are cheap and count.
            thorough = not self._is_sampled and (is_chosen or options.k)
            inits = inits[: options.runs or (_REFINED_RUNS if thorough else 1)]
            if (start := self._start(k)) is not None:
                inits[0] = start
        space = self._whole if is_chosen else self._scored
        fits = (
            fit_kmeans(space, k, init, options.center, options.seed, run, trace=is_chosen)
            for run, init in enumerate(inits, 1)
        )
        return min(enumerate(fits, 1), key=lambda numbered: numbered[1].loss)

    def _start(self, k: int) -> Floats | None:
        """The means of the clusters that the search found, if the fitted rows hold all of them."""
        if (trial := self._decision.search.at(k)) is None:
            return None
        means = cluster_means(self._sample.points, trial.labels[self._searched], k)
        return None if np.isnan(means).any() else means

    def _whole_over_sample(self) -> tuple[float, float]:
        """What turns an SSE and a cost on the sample into those on every row.

        It is measured at the chosen k, since a fit to a sample also fits its noise.
        """
        if not self._is_sampled:
            return 1.0, 1.0
        whole, options = self.fits[self._decision.k], self._options
        part = fit_kmeans(self._sample, len(whole.centers), whole.centers, options.center)
        return whole.sse / (part.sse or 1), whole.cost / (part.cost or 1)

    def _candidate(self, k: int, run: int, fit: KMeansResult) -> Candidate:
        whole, scored = self._whole, self._scored
        labels = fit.labels
        if len(labels) > scored.size:
            labels = as_labels(labels[self._places])
        scores = Partition(scored, labels, self._paired, self._options.seed).scores(SECOND_OPINIONS)
        indices = {name: None if score.reason else score.value for name, score in scores.items()}
        if self._is_sampled and (ratio := indices["calinski_harabasz"]):  # it grows with the rows
            indices["calinski_harabasz"] = ratio * (whole.size - k) / (scored.size - k)
        self.estimated = tuple(
            name
            for name, score in scores.items()
            if self._is_sampled or score.estimated or name in self.estimated
        )
        sse, cost = np.multiply((fit.sse, fit.cost), 1 if k == self._decision.k else self._times)
        found = Candidate(k, run, float(sse), float(cost), indices, self._stability.get(k))
        if (trial := self._decision.search.at(k)) is None:
            return found
        return replace(found, valleys=trial.valleys, elbow=trial.elbow, merit=trial.merit)


def votes(candidates: Sequence[Candidate]) -> dict[str, int]:
    """The k that each index likes best, if there are several to choose from."""
    found = {}
    for name in SECOND_OPINIONS:
        sign = 1 if INDICES[name].higher_is_better else -1
        values = {c.k: sign * value for c in candidates if (value := c.indices[name]) is not None}
        if values and len(candidates) > 1:
            found[name] = max(values, key=values.__getitem__)
    return found
