"""Which start, metric and number of restarts find the true centers, and how often?"""

from functools import partial

import pandas as pd

from kmexp.report import ranking
from kmexp.report.blocks import Block, NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.leagues import share_grid
from kmexp.report.reversals import counts, disagreement, reversals
from kmexp.report.runs import level, varied, with_true_k, without_truth
from kmexp.report.stats import with_shares
from kmexp.report.text import percent, shares_as_text
from kmexp.study.results import Results
from kmexp.wording import listing

_SETTINGS = ("init", "metric", "center", "restarts")
_SETS_PER_FIGURE = 16
_MOST_METHODS_NAMED = 6


def section(results: Results) -> Section:
    """Compare the methods at the true k. A method is one choice of the settings that vary."""
    runs = with_true_k(results)
    runs = runs[runs["k"] == runs["true_k"]]
    if runs.empty:
        raise NotApplicable("The true k is not among the study's values of k.")
    if not (settings := [setting for setting in _SETTINGS if setting in varied(runs)]):
        raise NotApplicable("It needs two or more starts, metrics, centers or counts of restarts.")
    keys = [setting for setting in _SETTINGS if setting in runs]
    groups = ranking.groups(runs)
    by_set = _tally(runs, [*keys, "dataset"]).reset_index()
    named_by_set = _named(by_set, settings)
    part, leagues = Section(), {}
    for group in groups:
        own = by_set[by_set["dataset"].isin(group.sets)]
        # The start `truth` is given the answer, so it takes no part in the contest.
        scores = -without_truth(own).pivot(index="dataset", columns=keys, values="centroid_index")
        league = _tally(runs[runs["dataset"].isin(group.sets)], keys)
        league = league.join(ranking.mean_ranks(scores))
        leagues[group.name] = league.sort_values(["share", "ari"], ascending=False, kind="stable")
        league = _named(leagues[group.name].reset_index(), settings)
        if group.name != "all" or len(groups) == 1:
            part.findings += _findings(group, league, named_by_set.loc[own.index])
            part.blocks += _pictures(group, league, named_by_set, len(part.blocks))
    for group in groups:
        folded = f"The methods on {group.title}" if group.name != groups[:2][-1].name else ""
        part.blocks.append(_table(group, leagues[group.name].reset_index(), settings, folded))
    part.files = {**ranking.files("starts", leagues), "tables/starts_by_set.csv": by_set}
    return part


def _tally(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    missed = runs["centroid_index"]
    runs = runs.assign(found=missed == 0, misplaced=missed / runs["true_k"])
    table = runs.groupby(keys, sort=False).agg(
        found=("found", "sum"),
        runs=("found", "size"),
        centroid_index=("centroid_index", "mean"),
        ari=("ari", "mean"),
    )
    misplaced = runs.groupby(keys, sort=False)["misplaced"].mean()
    return with_shares(table, "found", "runs").join(misplaced)


def _named(table: pd.DataFrame, settings: list[str]) -> pd.DataFrame:
    """Add the column `method`, which words the settings that vary."""
    names = [", ".join(level(s, row[s]) for s in settings) for row in table.to_dict("records")]
    return table.assign(method=names)


def _pictures(
    group: ranking.Group, league: pd.DataFrame, by_set: pd.DataFrame, earlier: int
) -> list[Block]:
    shares = by_set.pivot(index="method", columns="dataset", values="share").loc[league["method"]]
    caption = f"The share of runs at the true k that misplace no cluster, on {group.title}."
    pictures: list[Block] = []
    for number, first in enumerate(range(0, len(group.sets), _SETS_PER_FIGURE), earlier + 1):
        page = shares[group.sets[first : first + _SETS_PER_FIGURE]]
        draw = partial(share_grid, page, "Runs that find every true center")
        pictures.append(Picture(f"starts-{number}" if number > 1 else "starts", caption, draw))
    return pictures


def _table(
    group: ranking.Group, league: pd.DataFrame, settings: list[str], folded: str
) -> ReportTable:
    shown = league[[*settings, "found", "runs"]].copy()
    shown["share (95% interval)"] = shares_as_text(league)
    shown["clusters misplaced"] = league["misplaced"].map(_share_misplaced)
    shown["mean centroid index"] = league["centroid_index"].round(2)
    shown["mean rank"] = league["mean_rank"].round(2)
    shown["mean ARI"] = league["ari"].round(3)
    caption = (
        f"The methods on {group.title}. The centroid index counts the clusters that a run "
        "misplaces, and the mean rank orders the methods by it within each set."
    )
    if group.name == "fair":
        caption += f" {ranking.FAIRNESS}"
    return ReportTable(caption, shown.dropna(axis=1, how="all"), folded)


def _share_misplaced(share: float) -> str:
    return percent(share) if 0 < share < 0.001 else f"{share:.1%}"


def _findings(group: ranking.Group, league: pd.DataFrame, by_set: pd.DataFrame) -> list[str]:
    league = without_truth(league).set_index("method").rename(index=_quoted)
    by_set = by_set.assign(method=by_set["method"].map(_quoted)).set_index(["dataset", "method"])
    findings = [_found_finding(group, league["share"], by_set["found"].unstack())]
    if league["misplaced"].any():
        misplaced = _misplaced_finding(league["misplaced"], by_set["misplaced"].unstack())
        findings.append(misplaced + ranking.rank_finding(league, "that share"))
    return findings


def _quoted(method: str) -> str:
    """Keep a method of several settings together in a sentence."""
    return f"“{method}”" if "," in method else method


def _found_finding(group: ranking.Group, shares: pd.Series, by_set: pd.DataFrame) -> str:
    found = f"At the true k on {group.title}, every true center is found in {percent(shares.max())}"
    best, worst = (list(shares.index[shares == share]) for share in (shares.max(), shares.min()))
    if best == worst:
        found += " of the runs of each method."
    else:
        found += (
            f" of the runs of {listing(best, 3)}, down to {percent(shares.min())} for "
            f"{listing(worst, 3)}."
        )
    cases = reversals(by_set, shares, about=best + worst)
    return found + disagreement("dataset", cases, str, partial(counts, "run"))


def _misplaced_finding(shares: pd.Series, by_set: pd.DataFrame) -> str:
    named = shares.sort_values(ascending=False, kind="stable")
    each = [f"{_share_misplaced(share)} for {name}" for name, share in named.items()]
    amounts = f"is {listing(each)}"
    if named.nunique() == 1:
        amounts = f"is {_share_misplaced(named.max())} for each method"
    elif len(named) > _MOST_METHODS_NAMED:
        named, amounts = named.iloc[[0, -1]], f"falls from {each[0]} to {each[-1]}"
    cases = reversals(by_set, shares, higher_is_better=False, about=named.index)
    text = f"The share of clusters misplaced {amounts}."
    return text + disagreement("dataset", cases, str, lambda *both: map(_share_misplaced, both))
