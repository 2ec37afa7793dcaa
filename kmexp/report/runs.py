"""What several parts ask of a study's runs."""

import re

import pandas as pd

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.indices import INDICES, Index
from kmexp.report.blocks import NotApplicable
from kmexp.study.results import Results

FACTORS = ("k", "metric", "init", "center", "dataset")


def varied(runs: pd.DataFrame) -> list[str]:
    """The factors that vary on their own: k may only follow the set, and the center the metric."""
    levels = {factor: runs[factor].nunique() for factor in FACTORS}
    for factor, leader in ("k", "dataset"), ("center", "metric"):
        levels[factor] = runs.groupby(leader)[factor].nunique().max()
    return [factor for factor, count in levels.items() if count > 1]


def scored(results: Results) -> tuple[Index, pd.DataFrame]:
    """The index to report on, and the runs that have a value of it. Dunn is first in line."""
    if not results.config.indices:
        raise NotApplicable("The study has no index.")
    for name in sorted(results.config.indices, key=lambda name: name != "dunn"):
        if len(runs := results.runs.dropna(subset=name)):
            return INDICES[name], runs
    raise NotApplicable("No run has a value of any index; the notes in runs.csv say why.")


def with_true_k(results: Results) -> pd.DataFrame:
    """The runs on data sets that have true classes, with a `true_k` column."""
    runs = results.runs
    true_k = runs["dataset"].map({name: results.true_k(name) for name in set(runs["dataset"])})
    if true_k.isna().all():
        raise NotApplicable("It needs true classes.")
    return runs.assign(true_k=true_k).dropna(subset="true_k")


def best_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The lowest-cost run of each setting."""
    return runs.loc[runs.groupby(list(FACTORS), sort=False)["cost"].idxmin()]


def describe(results: Results, row: pd.Series) -> str:
    """What tells a run's setting from the study's others."""
    others = [str(row[factor]) for factor in varied(results.runs) if factor != "k"]
    return ", ".join([f"k = {row['k']}", *others])


def file_name(results: Results, dataset: str) -> str:
    """The data set's name if it is safe in a path on every system, else its number."""
    if re.fullmatch(r"[a-z0-9_]{1,40}", dataset):
        return dataset
    return f"set-{list(results.runs['dataset'].unique()).index(dataset) + 1}"


def cluster_means(points: Floats, labels: Ints) -> Floats:
    return pd.DataFrame(points, copy=False).groupby(labels).mean().to_numpy()


def centers_among(results: Results, row: pd.Series, points: Floats, labels: Ints) -> Floats:
    """A run's centers. Those that are only directions are shown as their points' means."""
    return cluster_means(points, labels) if METRICS[row["metric"]].profile else results.centers(row)
