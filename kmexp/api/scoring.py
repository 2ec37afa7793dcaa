"""Scoring and comparing the clusterings that are columns of a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.counts import as_count
from kmexp.core.engine.threads import using
from kmexp.core.geometry.metrics import metric_named
from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Score
from kmexp.core.indices.agreement import agreement
from kmexp.core.indices.labels import as_labels
from kmexp.core.indices.registry import as_index
from kmexp.data.catalogue.sets import resolve
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import Mask
from kmexp.data.tables.names import Names
from kmexp.data.tables.table import Categories, Missing, Table, read_table
from kmexp.errors import KmexpError
from kmexp.limits import reporting_memory
from kmexp.report.scores import Agreement, Scored, Scores, Values, share
from kmexp.selection.label_columns import label_columns
from kmexp.selection.model import rows_named
from kmexp.wording import counted, listing, option

_USUAL_NOISE, _NO_NOISE = "-1", "none"


def score_table(
    source: object,
    labels: Sequence[str],
    indices: Sequence[str],
    *,
    truth: str | None = None,
    noise: str = _USUAL_NOISE,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    scale: str = "none",
    metric: str = "euclidean",
    decimal: str | None = None,
    missing: Missing = None,
    sample: int | None = None,
    threads: int | None = None,
) -> Scores:
    """Score one or more clusterings of a table, all on the same features and scaling.

    Parameters
    ----------
    source : path, DataFrame or name of a catalogue set
        The table, with a row for each point.
    labels : sequence of str
        The columns that each hold a clustering, in numbers or words.
    indices : sequence of str
        The names of the indices to compute.
    truth : str, optional
        A column of true classes. Each clustering then has the values `ari` and `nmi` too.
    noise : str
        The label of rows that belong to no cluster and are left out of the scores, or "none".
    columns, exclude, scale, metric, decimal, missing, threads
        As in `kmexp.fit`, except that no scale is chosen for you.
    sample : int, optional
        The number of rows on which to estimate the indices that look at every pair of rows.

    Returns
    -------
    Scores
        The values of each clustering, the agreement of each pair, and notes on what was left out.
    """
    indices, metric = [as_index(index).name for index in indices], metric_named(metric).name
    sample = None if sample is None else as_count(sample, "sample", least=100)
    with using(threads), reporting_memory():
        table = read_table(
            resolve(source),
            columns=columns,
            exclude=exclude,
            labels=[*labels] if truth is None else [*labels, truth],
            decimal=decimal,
            missing=missing,
        )
        notes = list(table.notes)
        named = [table.names[at] for at in Names(table.names).positions(labels)]
        given = {name: table.text(name) for name in named}
        labelled = np.stack([column.codes >= 0 for column in given.values()]).any(axis=0)
        features, points, usable = _prepare(table, np.asarray(labelled), scale, not columns, notes)
        clusterings, shares = _without_noise(given, noise, usable, notes)
        classes = None if truth is None else _classes(table, truth, noise, notes)
        scorer = _Scorer(table, points, classes, indices, metric, sample, notes)
        own, common = scorer.score_each(clusterings)
        agreements = [
            Agreement(a, b, *_agreement(clusterings[a], clusterings[b]))
            for a, b in combinations(clusterings, 2)
        ]
    opening = _opening(own, len(table.used), features)
    return Scores(own, common, shares, agreements, [opening, *dict.fromkeys(notes)])


def _prepare(
    table: Table, labelled: Mask, scale: str, choose_features: bool, notes: list[str]
) -> tuple[list[str], Floats, Mask]:
    """Return the features, every data row's scaled point, and which rows can be scored.

    Noise counts toward the scaling, as it did for the tool that found it.
    """
    unscaled = Preparation.unscaled(table)
    values = unscaled.encode(table).astype(np.float64, copy=False)
    usable = labelled & ~np.isnan(values).any(axis=1)
    if len(gaps := np.flatnonzero(labelled & ~usable)):
        left_out = f"{counted(len(gaps), 'row')} with a missing value ({table.places(gaps)})"
        if not usable.any():
            raise KmexpError(
                f"No labelled row is complete: the table has {left_out}. "
                f"Choose fuller columns with {option('columns')}."
            )
        notes.append(f"Left out {left_out}.")
    complete = values if usable.all() else values[usable]
    if choose_features and (found := label_columns(complete)):
        names = [unscaled.columns[at] for at in found]
        notes.append(
            f"Left out {listing(map(repr, names))}: cluster numbers, by the look of them. "
            f"If that is wrong, name the features in {option('columns')}."
        )
        unscaled = replace(unscaled, columns=tuple(n for n in unscaled.columns if n not in names))
        values, complete = np.delete(values, found, axis=1), np.delete(complete, found, axis=1)
    points = unscaled.scaled_for(complete, scale).apply(values)
    return [*unscaled.columns, *unscaled.categories], points, usable


def _without_noise(
    given: dict[str, Categories], noise: str, usable: Mask, notes: list[str]
) -> tuple[dict[str, Ints], dict[str, float]]:
    """Return each clustering, with −1 for the rows that it leaves out, and its share of noise."""
    clusterings, shares = {}, {}
    for name, column in given.items():
        is_noise = _has_label(column, noise)
        clusterings[name] = np.where(usable & ~is_noise, column.codes, -1)
        count, total = int(is_noise.sum()), int((column.codes >= 0).sum())
        shares[name] = count / total
        if count:
            notes.append(
                f"Left out as noise: {count:,} of {counted(total, 'row')} "
                f"({share(count / total)}) with the label {noise} in {name!r}. "
                f"{option('noise', _NO_NOISE)} scores them as a cluster."
            )
    if noise not in (_NO_NOISE, _USUAL_NOISE) and not any(shares.values()):
        notes.append(f"No row has the label {noise!r}, so none is left out as noise.")
    return clusterings, shares


def _classes(table: Table, name: str, noise: str, notes: list[str]) -> Ints:
    """Return the true classes, with −1 for noise. In a column of −1 and 1, both are classes."""
    column = table.text(name)
    is_noise = _has_label(column, noise) & (len(column.levels) > 2)
    if count := int(is_noise.sum()):
        notes.append(
            f"Noise has no class, so ari and nmi leave out {counted(count, 'row')} with the label "
            f"{noise} in {name!r}."
        )
    return np.where(is_noise, -1, column.codes)


@dataclass(frozen=True)
class _Scorer:
    """Scores labellings of a table's points, and notes which values are undefined or estimated."""

    table: Table
    points: Floats
    classes: Ints | None
    indices: Sequence[str]
    metric: str
    sample: int | None
    notes: list[str]

    def score_each(
        self, clusterings: dict[str, Ints]
    ) -> tuple[dict[str, Scored], dict[str, Scored]]:
        """Score each clustering on its own rows, and on the rows that all of them cluster."""
        everywhere = np.all([labels >= 0 for labels in clusterings.values()], axis=0)
        own, common = {}, {}
        for name, labels in clusterings.items():
            whose = f" for {name!r}" if len(clusterings) > 1 else ""
            own[name] = common[name] = self._score(labels, whose)
            if own[name].rows > everywhere.sum():
                fewer = np.where(everywhere, labels, -1)
                common[name] = self._score(fewer, f"{whose} on the common rows")
        return own, common

    def _score(self, labels: Ints, whose: str) -> Scored:
        rows = np.flatnonzero(labels >= 0)
        values: Values = {}
        for index, score in self._indices(rows, labels[rows]).items():
            values[index] = None if score.reason else score.value
            if score.reason:
                self.notes.append(f"{index} is undefined{whose}: {score.reason}.")
            elif score.estimated:
                self.notes.append(f"{index} is estimated on a sample of {self.sample:,} rows.")
        if self.classes is not None:
            _, values["ari"], values["nmi"] = _agreement(labels, self.classes)
        return Scored(len(rows), int(np.count_nonzero(np.bincount(labels[rows]))), values)

    def _indices(self, rows: Ints, labels: Ints) -> dict[str, Score]:
        if not len(rows):
            return dict.fromkeys(self.indices, Score(math.nan, "no row is in a cluster", False))
        points = self.points if len(rows) == len(self.points) else self.points[rows]
        with rows_named(self.table, rows):
            space = Space(points, self.metric)
        return Partition(space, as_labels(labels), self.sample).scores(self.indices)


def _opening(own: dict[str, Scored], total_rows: int, features: list[str]) -> str:
    """Say what was scored. For several clusterings, their table gives the rows and clusters."""
    named = f"Features: {', '.join(features)}."
    if len(own) > 1:
        return named
    [(rows, clusters, _)] = own.values()
    return f"Rows scored: {rows:,} of {total_rows:,}. Clusters: {clusters:,}. {named}"


def _has_label(column: Categories, label: str) -> Mask:
    """Mark the rows with this label. Numbers match by value, so −1 is also −1.0."""
    wanted = None if label == _NO_NOISE else _by_value(label)
    codes = [code for code, level in enumerate(column.levels) if _by_value(level) == wanted]
    return np.isin(column.codes, codes)


def _by_value(label: str) -> float | str:
    try:
        return float(label)
    except ValueError:
        return label.strip()


def _agreement(a: Ints, b: Ints) -> tuple[int, float | None, float | None]:
    """Return the number of rows that both clusterings label, and their ARI and NMI on those."""
    both = (a >= 0) & (b >= 0)
    return (int(both.sum()), *agreement(a[both], b[both])) if both.any() else (0, None, None)
