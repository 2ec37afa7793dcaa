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
    from kmexp.data.tables.table import Missing, Table


def read_source(source: DatasetEntry, metrics: Iterable[str] = ()) -> "Table":
    """The table, in its original units."""
    from kmexp.data.tables.table import read_table  # the readers add a twentieth to a short study

    if source.path is None:
        whole = sets.load(source.name)
        return read_table(whole, columns=source.columns or whole.features, labels=["class"])
    table = read_table(
        source.path,
        columns=source.columns,
        labels=[source.labels] if source.labels else [],
        exclude=source.exclude,
        decimal=source.decimal,
        missing=_missing_codes(source),
    ).complete()
    _require_directions(source, table, metrics)
    return table


def read_dataset(
    source: DatasetEntry, metrics: Iterable[str] = ()
) -> tuple[Dataset, tuple[str, ...]]:
    """The points alone, in their original units, and notes on what was left out."""
    if source.path is None:
        return _chosen_columns(sets.load(source.name), source), ()
    table = read_source(source, metrics)
    return table.dataset, table.notes


def _missing_codes(source: DatasetEntry) -> "Missing":
    return "none" if source.missing in ((), ("none",)) else source.missing


def _require_directions(source: DatasetEntry, table: "Table", metrics: Iterable[str]) -> None:
    """Refuse a row that has no similarity to others, naming its place in the file."""
    if not (similarities := [METRICS[name] for name in metrics if METRICS[name].profile]):
        return
    points = as_clustered(source, table.dataset)[0].points
    for metric in similarities:
        try:
            metric.embed(points)
        except NoDirection as error:
            place = table.place(error.row)
            raise KmexpError(f"{source.path}: {error.at(place)}") from error


def _chosen_columns(dataset: Dataset, source: DatasetEntry) -> Dataset:
    wanted = dict.fromkeys(source.columns or dataset.features)
    for name in (*wanted, *source.exclude):
        if name not in dataset.features:
            raise unknown_name("column", name, dataset.features)
    if not (features := tuple(name for name in wanted if name not in source.exclude)):
        raise KmexpError(f"{source.name}: exclude leaves no column. Keep at least one.")
    points = np.take(dataset.points, [dataset.features.index(name) for name in features], axis=1)
    return replace(dataset, points=points, features=features)


def as_clustered(source: DatasetEntry, dataset: Dataset) -> tuple[Dataset, DataFacts]:
    """The data set after its scaling, and what a results folder records of it."""
    points, features, classes = dataset.points, dataset.features, dataset.classes
    true_k = None if classes is None else int(classes.max()) + 1
    facts = DataFacts(values_checksum(points, classes), len(points), features, true_k)
    if source.scale != "none":
        scaling = scaling_for(points, source.scale)
        points, facts = scaling.apply(points), facts.scaled_by(scaling)
    return Dataset(source.name, points, features, classes), facts
