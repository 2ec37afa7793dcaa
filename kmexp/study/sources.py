"""From a config's entry to the points that are clustered."""

import hashlib
from dataclasses import replace

import numpy as np

from kmexp.data import catalogue
from kmexp.data.dataset import Dataset
from kmexp.data.scaling import scaling_for
from kmexp.data.table import Table, read_table
from kmexp.errors import unknown_name
from kmexp.study.config import Source
from kmexp.study.manifest import DataFacts


def read_source(source: Source) -> Table:
    """The table, in its original units."""
    if source.path is not None:
        return read_table(source.path, source.columns, source.labels, source.decimal)
    dataset = catalogue.load(source.name)
    if source.columns is None:
        return Table.of(dataset)
    features = tuple(dict.fromkeys(source.columns))
    for name in features:
        if name not in dataset.features:
            raise unknown_name("column", name, dataset.features)
    points = np.take(dataset.points, [dataset.features.index(name) for name in features], axis=1)
    return replace(Table.of(dataset), dataset=replace(dataset, points=points, features=features))


def as_clustered(source: Source, table: Table) -> tuple[Dataset, DataFacts]:
    """The checksum covers the values, so it ignores how the file that held them was saved."""
    points, features, classes = table.dataset.points, table.dataset.features, table.dataset.classes
    digest = hashlib.sha256(np.ascontiguousarray(points, "<f8").data)
    true_k = scaled_by = None
    if classes is not None:
        digest.update(classes.astype("<i8").data)
        true_k = int(classes.max()) + 1
    if source.scale != "none":
        scaling = scaling_for(points, source.scale)
        points = scaling.apply(points)
        scaled_by = scaling.offset.tolist(), scaling.spread.tolist()
    facts = DataFacts(digest.hexdigest(), len(points), features, true_k, scaled_by)
    return Dataset(source.name, points, features, classes), facts
