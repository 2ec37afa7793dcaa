"""Fits in format 1, which had no verdict and no model, and kept the labels only in labels.csv."""

import json
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from kmexp.core.engine.arrays import Ints
from kmexp.core.indices import INDICES
from kmexp.data.preparation import Preparation
from kmexp.selection.choice import GROUPS, NO_GROUPS, Choice
from kmexp.selection.model import Model
from kmexp.study.files.manifest import LABELS
from kmexp.study.saved_fit.predictor import Predictor, for_each_row
from kmexp.wording import counted

if TYPE_CHECKING:
    from kmexp.study.results import Results

_WEAKER_TEST = (
    "This fit is from an earlier kmexp, which took rings, bands and skewed clouds for groups. "
    "Fit the table again for a verdict that tells them apart."
)


def read_choice(content: bytes, sample_rows: int | None) -> Choice:
    """The old choice.json, with a verdict that comes from its test against noise."""
    old = json.loads(content)
    index = INDICES[old.get("decided_by", "calinski_harabasz")].title
    how = f"chose k = {old['k']} by {index}" if len(old["candidates"]) > 1 else "was given k"
    is_noise = old["structure"] is not None and not old["structure"]["clustered"]
    added = {
        "verdict": NO_GROUPS if is_noise else GROUPS,
        "reason": f"An earlier kmexp {how}.",
        "warnings": old["warnings"] if is_noise else [_WEAKER_TEST, *old["warnings"]],
        "sample_rows": sample_rows if old["estimated"] else None,
    }
    return msgspec.convert(old | added, Choice)


def predictor(results: "Results", choice: Choice) -> Predictor:
    """The model of the chosen run, from its centers and the points that it was fitted to."""
    (entry,), row = results.config.datasets, chosen_run(results, choice)
    offsets, spreads = results.manifest.data[entry.name].scaling or ([], [])
    preparation = Preparation(
        columns=choice.features, scale=choice.scale, offsets=tuple(offsets), spreads=tuple(spreads)
    )
    fitted = results.centers(row), results.dataset(entry.name).points, results.labels(row)
    model = Model.from_parts(preparation, row["metric"], *fitted)
    return Predictor(model=model, decimal=entry.decimal)


def with_labels(results: "Results", choice: Choice) -> tuple[Choice, Ints]:
    """The cluster of each of the user's rows, and the choice with a note if that is not known.

    Only labels.csv says which rows were left out. It is believed as long as it divides the other
    rows as the fit did, even if the user has renamed the clusters.
    """
    labels = results.labels(chosen_run(results, choice))
    if choice.rows_used == choice.rows_given:
        return choice, labels
    written = _written_labels(results)
    used = written >= 0
    if len(written) == choice.rows_given and np.array_equal(written[used], pd.factorize(labels)[0]):
        return choice, for_each_row(used, labels)
    note = (
        f"The labels skip the {counted(choice.rows_given - choice.rows_used, 'row')} that the fit "
        f"left out, since {LABELS} was edited or removed. `predict` labels every row of the table."
    )
    return replace(choice, notes=(*choice.notes, note)), labels


def _written_labels(results: "Results") -> Ints:
    """The clusters in labels.csv, numbered as they appear, and −1 for a blank."""
    try:
        column = pd.read_csv(results.folder / LABELS, usecols=["cluster"], dtype=str)["cluster"]
    except (OSError, ValueError):
        return np.empty(0, np.intp)
    return pd.factorize(column)[0]


def chosen_run(results: "Results", choice: Choice) -> "pd.Series[Any]":
    """The row of runs.csv that holds the chosen clustering."""
    runs = results.runs
    return runs[(runs["k"] == choice.k) & (runs["run"] == choice.run)].iloc[0]
