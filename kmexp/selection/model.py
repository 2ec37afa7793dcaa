"""A fit as it is kept: all that is needed to give any table's rows their clusters."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.brute_force import to_own_center
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.metrics import METRICS, NoDirection
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import Mask
from kmexp.errors import KmexpError
from kmexp.wording import counted, listing

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table

# A row is far if it lies beyond both of these.
_TIMES_OWN_MEAN, _TIMES_99TH_PERCENTILE = 3, 2


class Assignment(NamedTuple):
    """The cluster of each of a table's data rows."""

    labels: Ints  # −1 for a row with no value at all
    distances: Floats  # to the center, on the fit's scale and in its metric; NaN with no cluster
    far: Mask  # whether the row lies much farther out than the rows that were fitted
    notes: tuple[str, ...] = ()


class Model(Struct, frozen=True, kw_only=True):
    preparation: Preparation
    metric: str
    centers: list[list[float]]  # in the space that was clustered
    means: list[list[float]]  # of each cluster's prepared rows; they stand in for blanks
    limits: tuple[float, ...]  # for each cluster, the distance past which a row is far

    @classmethod
    def from_parts(
        cls, preparation: Preparation, metric: str, centers: Floats, points: Floats, labels: Ints
    ) -> "Model":
        """The model of `centers` that were fitted to prepared `points`, which got `labels`."""
        measure, sizes = METRICS[metric], np.bincount(labels, minlength=len(centers))
        rows = measure.embed(np.ascontiguousarray(points, np.float64))
        distances = to_own_center(measure.formula, rows, labels, measure.aim(centers))[1]
        own = np.bincount(labels, distances, len(centers)) / np.maximum(sizes, 1)
        place = int(0.99 * len(distances))
        usual = np.partition(distances, place)[place]
        limits = np.maximum(_TIMES_OWN_MEAN * own, _TIMES_99TH_PERCENTILE * usual)
        # The centers of a similarity are only directions.
        means = cluster_means(points, labels) if measure.profile else centers
        return cls(
            preparation=preparation,
            metric=metric,
            centers=centers.tolist(),
            means=means.tolist(),
            limits=tuple(limits.tolist()),
        )

    def by_size(self, labels: Ints) -> tuple["Model", Ints]:
        """The model with its clusters numbered from the largest down, and their old numbers.

        Clusters of one size go by their means, so that a partition always gets the same numbers.
        """
        sizes = np.bincount(labels[labels >= 0], minlength=len(self.centers))
        order = np.lexsort([*np.transpose(self.means)[::-1], -sizes])
        centers, means = (np.array(rows)[order].tolist() for rows in (self.centers, self.means))
        limits = tuple(self.limits[cluster] for cluster in order)
        return replace(self, centers=centers, means=means, limits=limits), order

    def assign(self, table: "Table") -> Assignment:
        """Give each data row its nearest center, with notes on blank, unseen and far values."""
        values = self.preparation.encode(table)
        with rows_named(table, np.arange(len(values))):
            found = self.nearest(self.preparation.apply(values))
        notes = [*self.preparation.unseen(table), *blank_notes(table, found.labels)]
        if len(far := np.flatnonzero(found.far)):
            notes.append(
                f"Far from every cluster, and given the nearest: {counted(len(far), 'row')} "
                f"({table.places(far)})."
            )
        return found._replace(notes=tuple(notes))

    def nearest(self, points: Floats) -> Assignment:
        """Give each prepared row its nearest center. A row with blanks goes by its other values."""
        if np.isnan(points.max()):
            labels, distances = self._nearest_with_blanks(points)
        else:
            labels, distances = METRICS[self.metric].nearest(points, self.centers)
        return Assignment(labels, distances, distances > np.array(self.limits)[labels])

    def _nearest_with_blanks(self, points: Floats) -> tuple[Ints, Floats]:
        blanks, centers = np.isnan(points), np.array(self.centers)
        nearest = METRICS[self.metric].nearest
        labels, distances = nearest(np.where(blanks, self.means[0], points), centers)
        rows = np.flatnonzero(blanks.any(axis=1))
        partial, blanks, best = points[rows], blanks[rows], np.full(len(rows), np.inf)
        for cluster, mean in enumerate(self.means):
            _, found = nearest(np.where(blanks, mean, partial), centers[[cluster]])
            labels[rows[found < best]] = cluster
            np.minimum(best, found, out=best)
        distances[rows] = best
        empty = rows[blanks.all(axis=1)]
        labels[empty], distances[empty] = -1, np.nan
        return labels, distances


def blank_notes(table: "Table", labels: Ints) -> Iterator[str]:
    """Say which rows were placed by some of their values, and which could not be placed."""
    blanks = np.isnan(table.values)
    if blanks.any() and len(rows := np.flatnonzero(blanks.any(axis=1) & (labels >= 0))):
        counts = blanks[rows].sum(axis=0)
        emptiest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names = listing((repr(table.features[column]) for column in emptiest), 5)
        yield (
            f"Clustered by the other columns: {counted(len(rows), 'row')} with a missing value "
            f"in {names} ({table.places(rows)})."
        )
    if len(rows := np.flatnonzero(labels < 0)):
        yield f"Left out {counted(len(rows), 'row')} with no value at all ({table.places(rows)})."


@contextmanager
def rows_named(table: "Table", rows: Ints) -> Iterator[None]:
    """Have an error about one of these data rows name its place in the user's table."""
    try:
        yield
    except NoDirection as error:
        raise KmexpError(error.at(table.place(int(rows[error.row])))) from error
