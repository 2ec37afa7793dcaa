"""Working out the Profile of a clustering from the table that it divides."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Undefined
from kmexp.core.indices.labels import as_labels
from kmexp.data.tables.table import Categories, Table
from kmexp.selection.choice import Choice
from kmexp.selection.for_figures import principal_plane, rows_to_draw, separating_features
from kmexp.selection.profile import Breakdown, Profile, Sample, WildRow

if TYPE_CHECKING:
    from kmexp.selection.select import Selection

_SAMPLED_ROWS = 2500
_FEATURES_TO_PICK_FROM = 100
_SAMPLED_FEATURES = 4
_TYPICAL_ROWS = 3
_MOST_WILD_ROWS = 10
_MOST_TEXT_COLUMNS = 30
_MOST_LEVELS = 12
_MOST_CLASSES = 60
_ROWS_FOR_A_LEVEL = 5
_BLOCK_VALUES = 100_000  # this many stay in the processor's cache


def describe(table: Table, selection: "Selection", truth: str | None = None) -> Profile:
    """Describe the chosen clustering. `truth` names the column of true classes, if there is one."""
    preparation, labels = selection.model.preparation, selection.assignment.labels
    wild = np.array(selection.choice.outliers, np.intp)
    ordinary = labels.copy()
    ordinary[wild] = -1
    values = table.values
    if preparation.columns != table.features:
        values = values[:, [table.features.index(name) for name in preparation.columns]]
    profile = describe_numbers(
        table.name,
        selection.model.metric,
        preparation.columns,
        values,
        ordinary,
        selection.points,
        selection.fitted,
    )
    typical = _typical_rows(values, ordinary, selection.assignment.distances)
    return replace(
        profile,
        sizes=np.bincount(labels[labels >= 0]).tolist(),
        logged=preparation.logged,
        breakdowns=_breakdowns(table, labels, truth),
        classes=None if truth is None else class_breakdown(truth, table.text(truth), labels),
        named_by=table.row_names,
        typical=[_row_names(table, rows) for rows in typical],
        wild=_wild_rows(table, profile, values[wild], wild, labels),
        wild_count=len(wild),
    )


def with_average_centers(choice: Choice, profile: Profile) -> Choice:
    """The choice with the profile's averages as its centers, which suits centers that are means.

    The two differ only in that the averages count the known values of rows with blanks.
    """
    centers, means = np.array(choice.centers), np.array(profile.means, np.float64)
    np.copyto(centers[:, : len(profile.features)], means, where=~np.isnan(means))
    return replace(choice, centers=centers.tolist())


def describe_numbers(
    name: str,
    metric: str,
    features: Sequence[str],
    values: NDArray[np.floating],
    labels: Ints,
    points: Floats,
    fitted: Ints,
) -> Profile:
    """The part of a profile that needs no text.

    `values` has a row for each label, in the table's units, and a label of −1 leaves its row out.
    `points` are the rows numbered in `fitted`, as they were clustered.
    """
    sizes = np.bincount(labels[labels >= 0])
    means, overall, deviations = _averages(values, _members(labels))
    scores = np.nan_to_num((means - overall) / np.where(deviations > 0, deviations, np.inf))
    explained = np.average(np.square(scores), axis=0, weights=sizes)
    telling = np.argsort(-explained.round(9), kind="stable")
    best = telling[:_FEATURES_TO_PICK_FROM]
    shown = best[separating_features(scores[:, best], sizes, _SAMPLED_FEATURES)]
    drawn = rows_to_draw(labels[fitted], _SAMPLED_ROWS)
    rows = fitted[drawn]
    return Profile(
        name=name,
        metric=metric,
        features=tuple(features),
        sizes=sizes.tolist(),
        means=means.tolist(),
        overall=overall.tolist(),
        deviations=deviations.tolist(),
        scores=scores.round(4).tolist(),
        telling=telling.tolist(),
        sample=_sample(Space(points[drawn], metric), labels[rows], shown, values[rows][:, shown]),
    )


def class_breakdown(column: str, classes: Categories, labels: Ints) -> Breakdown:
    """The cross-table of the true classes and the clusters."""
    return _breakdown(column, classes, labels, _MOST_CLASSES)


def _members(labels: Ints) -> list[Ints]:
    """The rows of each cluster."""
    shifted = (labels + 1).astype(np.min_scalar_type(labels.max() + 1))  # short integers sort fast
    return np.split(np.argsort(shifted, kind="stable"), np.bincount(shifted).cumsum())[1:-1]


def _averages(values: NDArray[np.floating], members: list[Ints]) -> tuple[Floats, Floats, Floats]:
    """Each cluster's means, and the overall means and deviations, over the values not blank."""
    # Sums are taken from a row of the data and in its units, so that no size or offset spoils them.
    some = values[np.concatenate([rows[:100] for rows in members])].astype(np.float64)
    origin = np.nan_to_num(np.fmin.reduce(some))
    unit = np.ldexp(0.5, np.frexp(np.fmax.reduce(some - origin))[1])
    counts, sums, squares = np.zeros((3, len(members), values.shape[1]))
    for cluster, rows in enumerate(members):
        for part in np.array_split(rows, len(rows) * values.shape[1] // _BLOCK_VALUES + 1):
            block = (values[part] - origin) / unit
            counts[cluster] += len(block)
            if (blank := np.isnan(block)).any():
                counts[cluster] -= blank.sum(axis=0)
                block[blank] = 0
            sums[cluster] += np.einsum("ij->j", block)
            squares[cluster] += np.einsum("ij,ij->j", block, block)
    with np.errstate(invalid="ignore"):  # a cluster may have no value of some feature
        means, overall = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
        variances = np.maximum(squares.sum(axis=0) / counts.sum(axis=0) - overall**2, 0)
    return origin + means * unit, origin + overall * unit, np.sqrt(variances) * unit


def _sample(space: Space, labels: Ints, features: Ints, values: NDArray[np.floating]) -> Sample:
    components = np.empty((0, 0))
    variances = silhouettes = np.empty(0)
    if plane := principal_plane(space.points):
        components, variances = plane.project(space.points).T, plane.variances
        components /= np.abs(components).max()
    with suppress(Undefined):
        _, silhouettes = Partition(space, as_labels(labels)).silhouettes()
    return Sample(
        labels=labels.tolist(),
        features=features.tolist(),
        values=values.T.tolist(),
        components=components.round(4).tolist(),
        variances=variances.round(4).tolist(),
        silhouettes=silhouettes.round(4).tolist(),
    )


def _typical_rows(values: NDArray[np.floating], labels: Ints, distances: Floats) -> list[Ints]:
    """The rows nearest each center. Those with blanks come last, as filling in made them near."""
    typical = []
    for rows in _members(labels):
        own = distances[rows]
        place = min(100, len(rows) - 1)
        near = rows[own <= np.partition(own, place)[place]]
        order = np.lexsort((distances[near], np.isnan(values[near]).any(axis=1)))
        typical.append(near[order[:_TYPICAL_ROWS]])
    return typical


def _row_names(table: Table, rows: Ints) -> list[str]:
    names = table.cells(table.row_names, rows) if table.row_names else [""] * len(rows)
    return [name.strip() or table.place(row) for name, row in zip(names, rows, strict=True)]


def _wild_rows(
    table: Table, profile: Profile, values: NDArray[np.floating], rows: Ints, labels: Ints
) -> tuple[WildRow, ...]:
    if not values.size:
        return ()
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        far = np.nan_to_num(np.abs(values - np.array(profile.overall)) / profile.deviations)
    worst = np.argsort(-far.max(axis=1), kind="stable")[:_MOST_WILD_ROWS]
    names, features = _row_names(table, rows[worst]), far[worst].argmax(axis=1).tolist()
    return tuple(
        WildRow(
            name, table.place(rows[at]), int(labels[rows[at]]), feature, float(values[at, feature])
        )
        for name, at, feature in zip(names, worst, features, strict=True)
    )


def _breakdowns(table: Table, labels: Ints, truth: str | None) -> tuple[Breakdown, ...]:
    """One for each text column whose values recur. Names and dates say nothing of a cluster."""
    names = dict.fromkeys([*table.categories, *table.text_columns])
    found = []
    for name in [name for name in names if name != truth][:_MOST_TEXT_COLUMNS]:
        text = _with_blanks(table.categories.get(name) or table.text(name))
        most = len(text.codes) / (_ROWS_FOR_A_LEVEL if len(text.levels) > _MOST_LEVELS else 2)
        if 1 < len(text.levels) <= most or name in table.categories:
            found.append(_breakdown(name, text, labels, _MOST_LEVELS))
    return tuple(found)


def _with_blanks(text: Categories) -> Categories:
    """Count a blank as one more value. Otherwise a few filled cells would speak for a cluster."""
    if not (blank := text.codes < 0).any():
        return text
    return Categories(np.where(blank, len(text.levels), text.codes), (*text.levels, "(blank)"))


def _breakdown(column: str, text: Categories, labels: Ints, most: int) -> Breakdown:
    known = (text.codes >= 0) & (labels >= 0)
    totals = np.bincount(text.codes[known], minlength=len(text.levels))
    present = np.count_nonzero(totals)
    common = np.argsort(-totals, kind="stable")[: min(most, present)]
    places = np.full(len(totals), len(common))
    places[common] = range(len(common))
    shape = labels.max() + 1, len(common) + 1
    cells = labels[known] * shape[1] + places[text.codes[known]]
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    levels = tuple(text.levels[code] for code in common)
    return Breakdown(column, levels, counts.tolist(), int(present - len(common)))
