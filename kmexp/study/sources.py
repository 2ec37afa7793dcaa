"""From a config's entry to the points that are clustered."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kmexp.core.geometry.metrics import METRICS, NoDirection
from kmexp.data.catalogue import sets
from kmexp.data.dataset import Dataset
from kmexp.data.scaling import scaling_for
from kmexp.errors import KmexpError, unknown_name
from kmexp.study.config import DatasetEntry
from kmexp.study.files.manifest import DataFacts, values_checksum

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table


def read_dataset(
    entry: DatasetEntry, metrics: Iterable[str] = ()
) -> tuple[Dataset, tuple[str, ...]]:
    """Return the points in their original units, and notes on what was left out of a table."""
    if entry.path is None:
        return _chosen_columns(sets.load(entry.name), entry), ()
    from kmexp.data.tables.table import read_table  # the readers add a twentieth to a short study

    table = read_table(
        entry.path,
        columns=entry.columns,
        labels=[entry.labels] if entry.labels else [],
        exclude=entry.exclude,
        decimal=entry.decimal,
        missing="none" if entry.missing in ((), ("none",)) else entry.missing,
    ).complete()
    _require_directions(entry, table, metrics)
    return table.dataset, table.notes


def _require_directions(entry: DatasetEntry, table: "Table", metrics: Iterable[str]) -> None:
    """Refuse a row that has no similarity to others, naming its place in the file."""
    if not (similarities := [METRICS[name] for name in metrics if METRICS[name].profile]):
        return
    points = as_clustered(entry, table.dataset)[0].points
    for metric in similarities:
        try:
            metric.embed(points)
        except NoDirection as error:
            place = table.place(error.row)
            raise KmexpError(f"{entry.path}: {error.at(place)}") from error


def _chosen_columns(dataset: Dataset, entry: DatasetEntry) -> Dataset:
    wanted = dict.fromkeys(entry.columns or dataset.features)
    for name in (*wanted, *entry.exclude):
        if name not in dataset.features:
            raise unknown_name("column", name, dataset.features)
    if not (features := tuple(name for name in wanted if name not in entry.exclude)):
        raise KmexpError(f"{entry.name}: exclude leaves no column. Keep at least one.")
    points = np.take(dataset.points, [dataset.features.index(name) for name in features], axis=1)
    return replace(dataset, points=points, features=features)


def as_clustered(entry: DatasetEntry, dataset: Dataset) -> tuple[Dataset, DataFacts]:
    """The data set after its scaling, and what a results folder records of it."""
    points, features, classes = dataset.points, dataset.features, dataset.classes
    true_k = None if classes is None else int(classes.max()) + 1
    facts = DataFacts(values_checksum(points, classes), len(points), features, true_k)
    if entry.scale != "none":
        scaling = scaling_for(points, entry.scale)
        points, facts = scaling.apply(points), facts.scaled_by(scaling)
    return Dataset(entry.name, points, features, classes), facts
