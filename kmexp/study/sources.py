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
        decimal=source.decimal,
        missing="none",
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
    features = tuple(dict.fromkeys(source.columns or dataset.features))
    for name in features:
        if name not in dataset.features:
            raise unknown_name("column", name, dataset.features)
    points = np.take(dataset.points, [dataset.features.index(name) for name in features], axis=1)
    return replace(dataset, points=points, features=features)


def as_clustered(source: DatasetEntry, dataset: Dataset) -> tuple[Dataset, DataFacts]:
    """The data set after its scaling, and what a results folder records of it."""
    points, features, classes = dataset.points, dataset.features, dataset.classes
    checksum, scaled_by = values_checksum(points, classes), None
    true_k = None if classes is None else int(classes.max()) + 1
    if source.scale != "none":
        scaling = scaling_for(points, source.scale)
        points = scaling.apply(points)
        scaled_by = scaling.offset.tolist(), scaling.spread.tolist()
    facts = DataFacts(checksum, len(points), features, true_k, scaled_by)
    return Dataset(source.name, points, features, classes), facts
