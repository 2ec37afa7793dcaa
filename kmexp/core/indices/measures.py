"""The quantities that indices are made of. Each is computed once, when first needed."""

from collections.abc import Iterator

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.lazy import lazy
from kmexp.core.engine.vectors import WIDTH
from kmexp.core.geometry.brute_force import distance_table, to_own_center
from kmexp.core.geometry.distances import EUCLIDEAN
from kmexp.core.geometry.means import exact_means
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import Tree, as_blocks, tree_over
from kmexp.core.indices.extremes import CLOSEST_ACROSS, FARTHEST_WITHIN, Pair, extreme_pair
from kmexp.core.indices.grouping import Grouping, group
from kmexp.core.indices.spanning_tree import SpanningTree
from kmexp.core.indices.sweep import Sweep, sweep_pairs

_TABLE_CELLS = 1_000_000


class Measures:
    """The measures of one clustering. Its centers are always the cluster means.

    `labels` has shape (rows,) and runs from 0 to k − 1 with none unused. If the rows are a sample,
    `weights` says how much each of them counts in a mean over points.
    """

    def __init__(
        self,
        space: Space,
        labels: Ints,
        weights: Floats | None = None,
        spanning_tree: SpanningTree | None = None,
    ) -> None:
        self.space, self.labels, self.weights = space, labels, weights
        self._spanning_tree = spanning_tree
        self.k = int(labels.max()) + 1

    @lazy
    def sizes(self) -> Ints:
        """How many points each cluster has."""
        return np.bincount(self.labels)

    @lazy
    def _grouping(self) -> Grouping:
        return group(self.space, self.labels, self.k)

    @lazy
    def _tree(self) -> Tree:
        return tree_over(self._grouping.blocks)

    @lazy
    def closest_across(self) -> Pair:
        """The closest pair of points in different clusters."""
        if self._spanning_tree is not None:
            return self._spanning_tree.closest_across(self.labels)
        return extreme_pair(self.space, self._grouping, self._tree, CLOSEST_ACROSS)

    @lazy
    def farthest_within(self) -> Pair:
        """The farthest pair of points in the same cluster."""
        return extreme_pair(self.space, self._grouping, self._tree, FARTHEST_WITHIN)

    @lazy
    def sweep(self) -> Sweep:
        """All that takes a look at every pair of points."""
        return sweep_pairs(self.space, self._grouping)

    @lazy
    def means(self) -> Floats:
        """The cluster means, with shape (k, features)."""
        return exact_means(self.space.points, self.space.rounders, self.labels, self.sizes)

    @lazy
    def _aims(self) -> Floats:
        return self.space.metric.aim(self.means)

    @lazy
    def sse(self) -> float:
        """The sum of squared Euclidean distances to the cluster means."""
        return float(to_own_center(EUCLIDEAN, self.space.points, self.labels, self.means)[0].sum())

    @lazy
    def radii(self) -> Floats:
        """Each cluster's mean distance to its center."""
        space = self.space
        distances = to_own_center(space.metric.formula, space.points, self.labels, self._aims)[1]
        return np.asarray(np.bincount(self.labels, distances) / self.sizes)

    def center_gaps(self) -> Iterator[tuple[slice, Floats]]:
        """Yield the distances between centers, some rows at a time. The diagonal is infinite."""
        blocks, step = as_blocks(self._aims), _TABLE_CELLS // self.k + 1
        for first in range(0, self.k, step):
            rows = slice(first, first + step)
            gaps = distance_table(self.space.metric.formula, self._aims[rows], blocks, self.k)
            np.fill_diagonal(gaps[:, first:], np.inf)
            yield rows, gaps

    @lazy
    def least_mean_to_other_center(self) -> float:
        """For the closest two clusters, their points' mean distance to each other's center."""
        blocks, rows, starts, sizes = self._grouping
        formula, slots = self.space.metric.formula, starts * WIDTH
        real = self._grouping.real()
        least = np.inf
        for cluster in range(self.k - 1):
            later, first = slice(cluster + 1, None), slots[cluster + 1]
            their_blocks = blocks[starts[cluster + 1] :]
            theirs = distance_table(formula, self._aims[cluster, None], their_blocks, len(rows))[0]
            sums = np.add.reduceat(theirs * real[first:], slots[cluster + 1 : -1] - first)
            step = _TABLE_CELLS // (self.k * WIDTH) + 1
            for block in range(starts[cluster], starts[cluster + 1], step):
                own = blocks[block : min(block + step, starts[cluster + 1])]
                count = sizes[cluster] - (block - starts[cluster]) * WIDTH
                sums += distance_table(formula, self._aims[later], own, count).sum(axis=1)
            least = min(least, (sums / (sizes[cluster] + sizes[later])).min())
        return least
