"""A close look at the best run of each setting, in a study that has only a few settings."""

import numpy as np
import pandas as pd

from kmexp.errors import KmexpError
from kmexp.report.blocks import Column, NotApplicable, ReportTable, Section
from kmexp.report.fit.pictures import all_pictures
from kmexp.report.runs import best_runs, centers_among, describe
from kmexp.report.text import number
from kmexp.selection.profile import Profile
from kmexp.study.results import Results
from kmexp.study.saved_profile import profile_of_run
from kmexp.wording import listing

_MOST_SETTINGS = 4
_MOST_FEATURES = 20
_MOST_UNFOLDED = 25  # clusters
_MOST_LISTED = 6  # sizes


def section(results: Results) -> Section:
    """Show the sizes, the centers and the figures of each setting's best run."""
    best = best_runs(results.runs)
    if len(best) > _MOST_SETTINGS:
        raise NotApplicable(
            f"It shows the best run of each setting, for at most {_MOST_SETTINGS} settings. This "
            f"study has {len(best):,}."
        )
    part = Section()
    for place, (_, row) in enumerate(best.iterrows(), 1):
        try:
            profile = profile_of_run(results, row)
        except KmexpError as error:
            raise NotApplicable(str(error)) from error
        suffix = f"-k{row['k']}" + ("" if best["k"].is_unique else f"-{place}")
        part.findings.append(_finding(describe(results, row), row, profile.sizes))
        part.blocks += [_centers(results, row, profile), *all_pictures(profile, "cluster", suffix)]
    return part


def _finding(setting: str, row: pd.Series, sizes: list[int]) -> str:
    shown = [f"{size:,}" for size in sorted(sizes)]
    rows = listing(shown) if len(sizes) <= _MOST_LISTED else f"{shown[0]} to {shown[-1]}"
    sentence = (
        f"The best run for {setting} has a sum of squared distances of {number(row['sse'], 7)}. "
        f"Rows per cluster: {rows}."
    )
    if pd.notna(row.get("ari")):
        sentence += f" Agreement with the true classes (ARI) is {row['ari']:.3f}."
    return sentence


def _centers(results: Results, row: pd.Series, profile: Profile) -> ReportTable:
    points = results.dataset(row["dataset"]).points
    scaled = centers_among(results, row, points, results.labels(row))
    centers = results.scaling(row["dataset"]).undo(scaled)
    shown = np.sort(profile.telling[:_MOST_FEATURES])
    caption = f"Sizes and centers for {describe(results, row)}, in the original units."
    if len(shown) < len(profile.features):
        caption += f" Of {len(profile.features):,} features, these {len(shown)} differ most."
    columns = [Column("cluster", range(profile.k)), Column("rows", profile.sizes)]
    columns += [Column(profile.features[at], centers[:, at].tolist()) for at in shown]
    return ReportTable(caption, columns, "Sizes and centers" if profile.k > _MOST_UNFOLDED else "")
