"""`score`: the indices of a clustering that any tool has made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kmexp.core.indices import Partition, Undefined
from kmexp.core.space import Space
from kmexp.study.config import parse_config
from kmexp.study.sources import as_clustered, read_dataset


class Scores(NamedTuple):
    values: dict[str, float | None]  # None where undefined
    notes: list[str]  # what was scored, what was left out, and why a value is missing or inexact


def score_table(
    entry: dict[str, Any], metric: str, indices: Sequence[str], sample: int | None = None
) -> Scores:
    """Score the classes of one entry of a config's `datasets`."""
    settings = {"metrics": metric, "indices": list(dict.fromkeys(indices)), "sample": sample}
    config = parse_config({"datasets": entry, "k": "truth", **settings})
    original, notes = read_dataset(config.datasets[0])
    dataset, facts = as_clustered(config.datasets[0], original)
    assert dataset.classes is not None
    partition = Partition(Space(dataset.points, metric), dataset.classes, sample)
    scored = f"Rows: {facts.rows:,}. Clusters: {facts.true_k:,}. Features: "
    scores = Scores({}, [f"{scored}{', '.join(facts.features)}.", *notes])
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
