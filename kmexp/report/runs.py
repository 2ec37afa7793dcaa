"""What several parts of a report ask of a study's runs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.kmeans.objectives import loss_of
from kmexp.report.blocks import NotApplicable
from kmexp.study.config import IndexFacts
from kmexp.study.results import Results
from kmexp.wording import counted, listing


class Factor(NamedTuple):
    """The words for a column that tells one setting from another."""

    subject: str  # "Dunn depends on ..."
    plural: str  # "The ... disagree."
    place: str  # The braces take one level or a list of them.


FACTORS = {
    "k": Factor("k", "values of k", "at k = {}"),
    "metric": Factor("the metric", "metrics", "under {}"),
    "init": Factor("the start", "starts", "from {} starts"),
    "center": Factor("the kind of center", "kinds of center", "with {} centers"),
    "restarts": Factor("the number of restarts", "numbers of restarts", "with the best of {}"),
    "dataset": Factor("the data set", "data sets", "on {}"),
}
# The columns of runs.csv that measure a run, apart from the indices.
_OUTCOMES = (
    IndexFacts("ari", "ARI", True),
    IndexFacts("nmi", "NMI", True),
    IndexFacts("centroid_index", "Centroid index", False),
    IndexFacts("sse", "SSE", False),
    IndexFacts("cost", "Cost", False),
    IndexFacts("iterations", "The number of iterations", False),
)


def factors(runs: pd.DataFrame) -> list[str]:
    """Return the factors that these runs have. Only some studies have `restarts`."""
    return [factor for factor in FACTORS if factor in runs]


def varied(runs: pd.DataFrame) -> list[str]:
    """Return the factors that vary on their own.

    k does not if it only follows the data set, and nor does a center that follows the metric.
    """
    levels = {factor: runs[factor].nunique() for factor in factors(runs)}
    for factor, leader in ("k", "dataset"), ("center", "metric"):
        if factor in levels:
            levels[factor] = runs.groupby(leader)[factor].nunique().max()
    return [factor for factor, count in levels.items() if count > 1]


def level(factor: str, value: object) -> str:
    """Word one level of a factor: "manhattan", "k = 3" or "100 restarts"."""
    if factor == "restarts":
        return counted(int(str(value)), "restart")
    return f"k = {value}" if factor == "k" else str(value)


def where(factor: str, levels: Iterable[object]) -> str:
    """Word some levels of a factor as a place: "on s1 and s2" or "under manhattan"."""
    return FACTORS[factor].place.format(listing(levels, 8))


def outcomes(results: Results) -> dict[str, IndexFacts]:
    """Return every column of runs.csv that measures a run, with its title and direction."""
    return results.indices | {
        facts.name: facts for facts in _OUTCOMES if facts.name in results.runs
    }


def scored(results: Results) -> tuple[IndexFacts, pd.DataFrame]:
    """Return the main index and the runs that have a value of it. Dunn is first in line."""
    if not results.indices:
        raise NotApplicable("The study has no index.")
    for name in sorted(results.indices, key=lambda name: name != "dunn"):
        if len(runs := results.runs.dropna(subset=name)):
            return results.indices[name], runs
    raise NotApplicable("No run has a value of any index; the notes in runs.csv say why.")


def with_true_k(results: Results) -> pd.DataFrame:
    """Return the runs on data sets that have true classes, with the added column `true_k`."""
    runs = results.runs
    true_k = runs["dataset"].map({name: results.true_k(name) for name in set(runs["dataset"])})
    if true_k.isna().all():
        raise NotApplicable("It needs true classes.")
    return runs.assign(true_k=true_k).dropna(subset="true_k")


def without_truth(runs: pd.DataFrame) -> pd.DataFrame:
    """Leave out the start `truth`, which is given the answer, unless it is the only start."""
    others = runs[runs["init"] != "truth"]
    return others if len(others) else runs


def best_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the run with the lowest loss in each setting."""
    loss = pd.Series(loss_of(runs["metric"], runs["sse"], runs["cost"]), runs.index)
    return runs.loc[loss.groupby([runs[name] for name in factors(runs)], sort=False).idxmin()]


def describe(results: Results, row: pd.Series) -> str:
    """Say what tells a run's setting from the study's others."""
    named = dict.fromkeys(["k", *varied(results.runs)])
    return ", ".join(level(factor, row[factor]) for factor in named)


def file_name(results: Results, dataset: str) -> str:
    """Return the data set's name if it is safe in a path on every system, or else its number."""
    if re.fullmatch(r"[a-z0-9_]{1,40}", dataset):
        return dataset
    return f"set-{list(results.runs['dataset'].unique()).index(dataset) + 1}"


def centers_among(results: Results, row: pd.Series, points: Floats, labels: Ints) -> Floats:
    """Return a run's centers, or its clusters' means if the centers are only directions."""
    return cluster_means(points, labels) if METRICS[row["metric"]].profile else results.centers(row)
