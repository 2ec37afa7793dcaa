"""clusters.csv, which has a row for each cluster."""

import numpy as np

from kmexp.report.blocks import Column
from kmexp.report.fit.traits import traits
from kmexp.selection.choice import Choice
from kmexp.selection.profile import Breakdown, Profile

CLUSTERS = "clusters.csv"


def cluster_columns(choice: Choice, profile: Profile) -> list[Column]:
    """Each cluster's size and description, its mean of every feature and its commonest texts."""
    columns = [
        Column("cluster", range(profile.k)),
        Column("size", profile.sizes),
        Column("share", profile.shares),
        # The file may travel without the report, and slices must not then pass for groups.
        Column("verdict", [choice.verdict] * profile.k),
        Column("description", traits(profile)),
        Column("typical_rows", ["; ".join(own) for own in profile.typical] or [""] * profile.k),
    ]
    taken = {column.name for column in columns}
    for name, means in zip(profile.features, zip(*profile.means, strict=True), strict=True):
        columns.append(Column(f"mean of {name}" if name in taken else name, means))
    return columns + [
        Column(f"most common {breakdown.column}", _most_common(breakdown))
        for breakdown in profile.breakdowns
    ]


def _most_common(breakdown: Breakdown) -> list[str]:
    """Each cluster's most common value, or nothing where one of the rarer values might be it."""
    levels = *breakdown.levels, ""
    return [levels[np.argmax(counts)] for counts in breakdown.counts]
