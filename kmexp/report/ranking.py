"""Comparing methods across data sets, for the leagues of indices and of starts."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kmexp.report import stats
from kmexp.report.runs import best_runs, without_truth
from kmexp.report.text import short
from kmexp.wording import listing

FAIR_ARI = 0.65
FAIRNESS = (
    "k-means can solve a set if, in some setting, its best run at the true k agrees with the true "
    f"classes to an ARI of {FAIR_ARI}."
)


class Group(NamedTuple):
    """Data sets that are reported together. The `name` is "all", "fair" or "other"."""

    name: str
    sets: list[str]

    @property
    def title(self) -> str:
        count = f"{len(self.sets):,} sets" if len(self.sets) > 1 else short(self.sets[0])
        titles = {"fair": f"the {count} that k-means can solve", "other": f"the other {count}"}
        return titles.get(self.name, count)


def groups(runs: pd.DataFrame) -> list[Group]:
    """Return all sets as one group, then the fair ones and the others if each has two or more."""
    best = best_runs(without_truth(runs[runs["k"] == runs["true_k"]]))
    solved = best.groupby("dataset")["ari"].max() >= FAIR_ARI
    sets = list(runs["dataset"].unique())
    fair, other = ([name for name in sets if solved.get(name) == kind] for kind in (True, False))
    apart = [Group("fair", fair), Group("other", other)] if min(len(fair), len(other)) > 1 else []
    return [Group("all", sets), *apart]


def mean_ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """Rank the methods within each set, highest score first, and test whether they differ.

    `scores` has a row for each set and a column for each method, and a missing score ranks last.
    The result has a row for each method. It holds only NaN if there is one set or one method.
    """
    columns = ["mean_rank", "critical_difference", "friedman_p"]
    table = pd.DataFrame(np.nan, scores.columns, columns)
    if min(scores.shape) > 1:
        # Rounding keeps equal means equal, whatever order they were added in.
        values = scores.round(12).fillna(-np.inf).to_numpy()
        table["mean_rank"] = stats.mean_ranks(values)
        table["critical_difference"] = stats.critical_difference(*values.shape)
        table["friedman_p"] = stats.friedman(values)
    return table


def rank_finding(league: pd.DataFrame, score: str) -> str:
    """Word the result of `mean_ranks`, in sentences that begin with a space."""
    ranks = league["mean_rank"].dropna().sort_values(kind="stable")
    if ranks.empty:
        return ""
    p, gap = league["friedman_p"].max(), league["critical_difference"].max()
    test = f"Friedman's test, {stats.p_value(p)}"
    if p >= stats.ALPHA:
        return f" Ranked set by set on {score}, they do not clearly differ ({test})."
    behind = int((ranks - ranks.iloc[0] > gap).sum())
    leaders = list(ranks.index[ranks == ranks.iloc[0]])
    lead = f"{listing(leaders, 4)} {'leads' if len(leaders) == 1 else 'lead'}"
    return (
        f" Ranked set by set on {score}, they differ ({test}): {lead} with a mean rank of "
        f"{ranks.iloc[0]:.1f}, clearly ahead of {behind or 'none'} of the other "
        f"{len(ranks) - len(leaders)}."
    )


def files(name: str, leagues: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return the CSV files of a league, which is given for each group by the group's name."""
    tables = {f"tables/{name}.csv": leagues["all"].reset_index()}
    if apart := {group: league for group, league in leagues.items() if group != "all"}:
        tables[f"tables/{name}_by_group.csv"] = pd.concat(apart, names=["group"]).reset_index()
    return tables
