"""The description of a clustering in a results folder: as it was stored, or made from a run."""

import msgspec
import numpy as np
from msgspec.structs import replace

from kmexp.data.tables.table import Categories
from kmexp.selection.describe import class_breakdown, describe_numbers
from kmexp.selection.profile import Profile
from kmexp.study.results import Results, Row
from kmexp.study.saved_fit.format1 import chosen_run
from kmexp.study.saved_fit.writing import PROFILE


def read_profile(results: Results) -> Profile:
    """The profile of a fit. A format 1 folder has none, so its chosen run is described anew."""
    if PROFILE in results.manifest.files:
        return msgspec.json.decode((results.folder / PROFILE).read_bytes(), type=Profile)
    assert results.choice is not None
    return profile_of_run(results, chosen_run(results, results.choice))


def profile_of_run(results: Results, row: Row) -> Profile:
    """Describe one run from the points that the folder holds, which have no text or names."""
    dataset, labels = results.dataset(row["dataset"]), results.labels(row)
    values = results.scaling(dataset.name).undo(dataset.points)
    profile = describe_numbers(
        dataset.name,
        row["metric"],
        dataset.features,
        values,
        labels,
        dataset.points,
        np.arange(len(labels)),
    )
    if dataset.classes is None:
        return profile
    levels = tuple(f"class {number}" for number in range(dataset.classes.max() + 1))
    classes = class_breakdown("true class", Categories(dataset.classes, levels), labels)
    return replace(profile, classes=classes)
