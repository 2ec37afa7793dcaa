"""`score`: the indices of a clustering that any tool has made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Undefined
from kmexp.core.indices.labels import as_labels
from kmexp.data.scaling import scaling_for
from kmexp.study.config import parse_config
from kmexp.study.sources import read_dataset


class Scores(NamedTuple):
    values: dict[str, float | None]  # None where undefined
    notes: list[str]  # what was scored, what was left out, and why a value is missing or inexact


def score_table(
    entry: dict[str, Any], metric: str, indices: Sequence[str], sample: int | None = None
) -> Scores:
    """Score the classes of one entry of a config's `datasets`."""
    settings = {"metrics": metric, "indices": list(dict.fromkeys(indices)), "sample": sample}
    config = parse_config({"datasets": entry, "k": "truth", **settings})
    original, notes = read_dataset(config.datasets[0], config.metrics)
    assert original.classes is not None
    labelled = original.classes >= 0
    labels = as_labels(original.classes[labelled])
    points = original.points[labelled]
    points = scaling_for(points, config.datasets[0].scale).apply(points)
    partition = Partition(Space(points, metric), labels, sample)
    scored = f"Rows scored: {len(labels):,} of {len(labelled):,}. Clusters: {labels.max() + 1:,}."
    scores = Scores({}, [f"{scored} Features: {', '.join(original.features)}.", *notes])
    for index in config.indices:
        try:
            scores.values[index] = partition.score(index)
        except Undefined as reason:
            scores.values[index] = None
            scores.notes.append(f"{index} is undefined: {reason}.")
        else:
            if partition.is_estimate(index):
                scores.notes.append(f"{index} is estimated on a sample of {sample:,} rows.")
    return scores
