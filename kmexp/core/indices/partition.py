"""A clustering to be scored: exactly or, where that would take quadratic time, on a sample."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.lazy import lazy
from kmexp.core.engine.threads import using
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import require_one_each
from kmexp.core.indices.extremes import can_prune
from kmexp.core.indices.measures import Measures
from kmexp.core.indices.registry import (
    PRUNED,
    QUADRATIC,
    Index,
    IndexFunction,
    Undefined,
    as_index,
    silhouettes,
)
from kmexp.core.indices.spanning_tree import SpanningTree

_ROWS_PER_CLUSTER = 20  # a sample holds at least this many of each cluster, if there is room


class Score(NamedTuple):
    """The outcome of one index on one clustering."""

    value: float  # NaN if the index is undefined
    reason: str | None  # why it is undefined
    estimated: bool  # whether the value comes from a sample


class _Sample(NamedTuple):
    rows: Ints
    measures: Measures


class Partition:
    """A clustering of the points of a space. Its indices share the work that they have in common.

    `labels` has shape (rows,) and runs from 0 to k − 1 with none unused, as `as_labels` gives it.
    With `sample`, an index that looks at all pairs looks only at those of that many rows, which
    `seed` chooses, and of a few more from each cluster that they would miss. Many clusterings
    of one space are scored sooner if they share its `spanning_tree`.
    """

    def __init__(
        self,
        space: Space,
        labels: Ints,
        sample: int | None = None,
        seed: int = 0,
        spanning_tree: SpanningTree | None = None,
    ) -> None:
        require_one_each(len(labels), space.size)
        self._whole = Measures(space, labels, spanning_tree=spanning_tree)
        self._sample_size, self._seed = sample or space.size, seed

    def scores(self, indices: Iterable[str | Index | IndexFunction]) -> dict[str, Score]:
        """Return the outcome of each index under its name, in the order given."""
        scores = {}
        for index in map(as_index, indices):
            try:
                scores[index.name] = Score(self.score(index), None, self.is_estimate(index))
            except Undefined as reason:
                scores[index.name] = Score(math.nan, str(reason), False)
        return scores

    def score(self, index: str | Index) -> float:
        """Return the value of one index, or raise `Undefined` with the reason why it has none."""
        index = as_index(index)
        return float(index.compute(self._measures_for(index)))

    def is_estimate(self, index: str | Index) -> bool:
        """Say whether the index is computed on a sample."""
        space = self._whole.space
        too_slow = as_index(index).growth >= (QUADRATIC if can_prune(space) else PRUNED)
        return too_slow and space.size > self._sample_size

    def silhouettes(self) -> tuple[Ints, Floats]:
        """Return the label and the silhouette of each point, or of each point in the sample."""
        measures = self._measures_for("silhouette")
        return measures.labels, silhouettes(measures)

    def dunn_pairs(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Return the rows of the closest pair across clusters, and of the farthest within one."""
        with using(1):  # among tied pairs, threads would pick whichever they met first
            self.score("dunn")
        measures = self._measures_for("dunn")
        rows = self._sample.rows if self.is_estimate("dunn") else range(measures.space.size)
        (a, b), (c, d) = measures.closest_across.rows, measures.farthest_within.rows
        return (int(rows[a]), int(rows[b])), (int(rows[c]), int(rows[d]))

    def _measures_for(self, index: str | Index) -> Measures:
        if self._whole.k < 2:
            raise Undefined("only one cluster")
        return self._sample.measures if self.is_estimate(index) else self._whole

    @lazy
    def _sample(self) -> _Sample:
        """Take the head of a shuffle, and read on for any cluster that it holds too little of."""
        whole, count = self._whole, self._sample_size
        shuffle = np.random.RandomState([self._seed, 0]).permutation(whole.space.size)
        head, tail = shuffle[:count], shuffle[count:]
        wanted = np.minimum(whole.sizes, min(_ROWS_PER_CLUSTER, max(2, count // whole.k)))
        lacking = wanted - np.bincount(whole.labels[head], minlength=whole.k)

        spare = tail[(lacking > 0)[whole.labels[tail]]]
        spare = spare[np.argsort(whole.labels[spare], kind="stable")]
        clusters = whole.labels[spare]
        added = spare[np.arange(len(spare)) - clusters.searchsorted(clusters) < lacking[clusters]]
        rows = np.sort(np.concatenate([head, added]))

        # A cluster that was given more rows must still count only for its share of all the points.
        weights = np.where(lacking > 0, whole.sizes / wanted * (count / whole.space.size), 1.0)
        labels = whole.labels[rows]
        return _Sample(rows, Measures(whole.space.subset(rows), labels, weights[labels]))
