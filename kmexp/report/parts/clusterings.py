"""A close look at a few clusterings: sizes, centers, scatter plots, profiles and silhouettes."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.indices import Partition, Undefined
from kmexp.data.scaling import scaling_for
from kmexp.errors import KmexpError
from kmexp.report.blocks import Block, NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures import curves, scatter
from kmexp.report.runs import FEW_SETTINGS, centers_among, cluster_means, describe, kept_runs
from kmexp.report.text import number
from kmexp.study.results import Results
from kmexp.wording import listing

_MOST_PAIRED = 4  # features
_MOST_PROFILED = 20
_MOST_SILHOUETTES = 20_000


def section(results: Results) -> Section:
    kept = kept_runs(results)
    if len(kept) > FEW_SETTINGS:
        raise NotApplicable(
            f"It shows the best run of each setting, for at most {FEW_SETTINGS} settings. This "
            f"study has {len(kept):,}."
        )
    part = Section()
    for place, (_, row) in enumerate(kept.iterrows(), 1):
        try:
            labels = results.labels(row)
            suffix = f"-k{row['k']}" + ("" if kept["k"].is_unique else f"-{place}")
            part.blocks += list(_blocks(results, row, labels, suffix))
        except KmexpError as error:
            raise NotApplicable(str(error)) from error
        part.findings.append(_finding(describe(results, row), row, np.bincount(labels)))
    return part


def _finding(setting: str, row: pd.Series, sizes: Ints) -> str:
    shown = [f"{size:,}" for size in sorted(sizes)]
    rows = listing(shown) if len(sizes) <= 6 else f"{shown[0]} to {shown[-1]}"
    sentence = (
        f"The best run for {setting} has a sum of squared distances of {number(row['sse'], 7)}. "
        f"Rows per cluster: {rows}."
    )
    if pd.notna(row.get("ari")):
        sentence += f" Agreement with the true classes (ARI) is {row['ari']:.3f}."
    return sentence


def _blocks(results: Results, row: pd.Series, labels: Ints, suffix: str) -> Iterator[Block]:
    setting, dataset = describe(results, row), results.dataset(row["dataset"])
    points, features, scaling = dataset.points, dataset.features, results.scaling(row["dataset"])
    centers = centers_among(results, row, points, labels)
    scores, explained = _standard_scores(points, labels)
    telling = np.argsort(-explained, kind="stable")
    paired, profiled = np.sort(telling[:_MOST_PAIRED]), np.sort(telling[:_MOST_PROFILED])

    def among(shown: Ints) -> str:
        if len(shown) == len(features):
            return ""
        return f" Of {len(features):,} features, these {len(shown)} differ most by cluster."

    table = pd.DataFrame(scaling.undo(centers), columns=features).iloc[:, profiled]
    table.insert(0, "rows", np.bincount(labels), allow_duplicates=True)
    table.insert(0, "cluster", range(len(centers)), allow_duplicates=True)
    caption = f"Sizes and centers for {setting}, in the original units.{among(profiled)}"
    yield ReportTable(caption, table, folded="Sizes and centers" if len(table) > 25 else "")

    rows, colors = scatter.shown_rows(labels), scatter.color_numbers(centers)
    sampled = f" A seeded sample of {len(rows):,} rows is drawn." if len(rows) < len(labels) else ""
    pairs = list(combinations(paired, 2)) or [(0,)]
    views = [scatter.View.along(pair, features) for pair in pairs]
    original = scaling.undo(points[rows]), labels[rows], scaling.undo(centers), colors
    yield Picture(
        f"scatter{suffix}",
        f"The clusters for {setting}, in the original units.{among(paired)}{sampled}",
        partial(scatter.numbered_clusters, views, *original),
    )
    if len(features) > 2:
        view = scatter.View.of(points, features)
        yield Picture(
            f"pca{suffix}",
            f"The same clusters on the two principal components of all features.{sampled}",
            partial(scatter.numbered_clusters, [view], points[rows], labels[rows], centers, colors),
        )
    if len(centers) > 1:
        yield Picture(
            f"profiles{suffix}",
            f"What sets the clusters apart: each one's mean of each feature.{among(profiled)}",
            partial(curves.profiles, pd.DataFrame(scores, columns=features).iloc[:, profiled]),
        )
    sample = results.config.sample or _MOST_SILHOUETTES
    partition = Partition(results.space(row), labels, sample, results.config.seed)
    yield _silhouettes(partition, colors, suffix)


def _standard_scores(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Clusters' means in standard deviations, and each feature's variance that they explain."""
    scores = cluster_means(scaling_for(points, "standard").apply(points), labels)
    return scores, np.average(np.square(scores), axis=0, weights=np.bincount(labels))


def _silhouettes(partition: Partition, colors: Ints, suffix: str) -> Block:
    try:
        labels, values = partition.silhouettes()
    except Undefined as reason:
        return f"The silhouette plot is left out: {reason}."
    caption = (
        "Silhouettes: near 1 a point lies well inside its cluster, near 0 on a border, and below 0 "
        "closer to another cluster."
    )
    if partition.is_estimate("silhouette"):
        caption += f" Estimated on a seeded sample of {len(values):,} rows."
    return Picture(
        f"silhouette{suffix}", caption, partial(curves.silhouette, labels, values, colors)
    )
