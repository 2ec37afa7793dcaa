"""A clustering to be scored, exactly or, where that would be quadratic, on a sample."""

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.lazy import lazy
from kmexp.core.engine.threads import using
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import as_labels
from kmexp.core.indices.extremes import can_prune
from kmexp.core.indices.measures import Measures
from kmexp.core.indices.registry import INDICES, PRUNED, QUADRATIC, Undefined, silhouettes
from kmexp.errors import KmexpError, unknown_name


class Partition:
    """Labels run from 0 to k − 1, with none unused. Indices share their common work.

    With `sample`, an index that would look at all pairs looks at those of that many seeded rows.
    """

    def __init__(self, space: Space, labels: Ints, sample: int | None = None, seed: int = 0):
        if len(labels) != space.size:
            raise KmexpError(
                f"There are {len(labels):,} labels for {space.size:,} points. Give one for each."
            )
        self._whole = Measures(space, labels)
        self._sample_size, self._seed = sample or space.size, seed

    def score(self, index: str) -> float:
        """The index's value. Raises `Undefined`, with the reason, if it has none."""
        measures = self._measures_for(index)
        return float(INDICES[index].compute(measures))

    def is_estimate(self, index: str) -> bool:
        if not isinstance(index, str) or index not in INDICES:
            raise unknown_name("index", index, INDICES)
        space = self._whole.space
        too_slow = INDICES[index].growth >= (QUADRATIC if can_prune(space) else PRUNED)
        return too_slow and space.size > self._sample_size

    def silhouettes(self) -> tuple[Ints, Floats]:
        """The label and the silhouette of each point, or of each point in the sample."""
        measures = self._measures_for("silhouette")
        return self._whole.labels[self._rows_for("silhouette")], silhouettes(measures)

    def dunn_pairs(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The rows of the closest pair across clusters, and of the farthest pair within one."""
        with using(1):  # among tied pairs, threads would pick whichever they met first
            self.score("dunn")
        measures, rows = self._measures_for("dunn"), self._rows_for("dunn")
        (a, b), (c, d) = measures.closest_across.rows, measures.farthest_within.rows
        return (int(rows[a]), int(rows[b])), (int(rows[c]), int(rows[d]))

    def _measures_for(self, index: str) -> Measures:
        sampled = self.is_estimate(index) and self._whole.k > 1
        measures = self._sample if sampled else self._whole
        if measures.k < 2:
            raise Undefined("the sample holds one cluster" if sampled else "only one cluster")
        return measures

    def _rows_for(self, index: str) -> Ints:
        return self._sample_rows if self.is_estimate(index) else np.arange(self._whole.space.size)

    @lazy
    def _sample_rows(self) -> Ints:
        shuffle = np.random.RandomState([self._seed, 0]).permutation(self._whole.space.size)
        return np.sort(shuffle[: self._sample_size])

    @lazy
    def _sample(self) -> Measures:
        space, rows = self._whole.space, self._sample_rows
        sampled = Space(space.points[rows], space.metric.name)
        return Measures(sampled, as_labels(self._whole.labels[rows]))
