"""Which start and metric find the true centers, and how often?"""

import pandas as pd

from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.leagues import share_grid
from kmexp.report.runs import varied, with_true_k
from kmexp.report.stats import with_shares
from kmexp.report.text import percent, shares_as_text
from kmexp.study.results import Results
from kmexp.wording import listing

_METHOD = ["init", "metric", "center"]


def section(results: Results) -> Section:
    runs = with_true_k(results)
    runs = runs[runs["k"] == runs["true_k"]]
    if runs.empty:
        raise NotApplicable("The true k is not among the study's values of k.")
    settings = [setting for setting in _METHOD if setting in varied(runs)]
    if not settings:
        raise NotApplicable("It needs two or more starts, metrics or kinds of center.")
    runs = runs.assign(found=runs["centroid_index"] == 0)
    league = _tally(runs, _METHOD).sort_values(["share", "ari"], ascending=False, kind="stable")
    by_set = _tally(runs, [*_METHOD, "dataset"])
    names = league[settings].agg(", ".join, axis=1)
    grid = by_set.pivot(index=_METHOD, columns="dataset", values="share")
    grid = grid.loc[pd.MultiIndex.from_frame(league[_METHOD]), runs["dataset"].unique()]
    grid = grid.set_axis(list(names))
    shown = league[[*settings, "found", "runs"]].copy()
    shown["share (95% interval)"] = shares_as_text(league)
    shown["mean centroid index"] = league["centroid_index"].round(2)
    shown["mean ARI"] = league["ari"].round(3)
    return Section(
        [_finding(league.set_axis(list(names)))],
        [
            Picture(
                "starts",
                "The share of runs at the true k with centroid index 0, best first.",
                lambda: share_grid(grid, "Runs that find every true center"),
            ),
            ReportTable("The same over all data sets, with Wilson intervals.", shown),
        ],
        {"tables/starts.csv": league, "tables/starts_by_set.csv": by_set},
    )


def _tally(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    table = runs.groupby(keys, sort=False).agg(
        found=("found", "sum"),
        runs=("found", "size"),
        centroid_index=("centroid_index", "mean"),
        ari=("ari", "mean"),
    )
    return with_shares(table.reset_index(), "found", "runs")


def _finding(league: pd.DataFrame) -> str:
    if (league["init"] != "truth").any():
        league = league[league["init"] != "truth"]  # it is given the answer
    shares = league["share"]
    lead = "At the true k, every true center is found in"
    if shares.min() == shares.max():
        return f"{lead} {percent(shares.max())} of the runs, for each method compared."
    best, worst = (
        listing("“" + shares.index[shares == share] + "”", most=3)
        for share in (shares.max(), shares.min())
    )
    high, low = percent(shares.max()), percent(shares.min())
    return f"{lead} {high} of the runs of {best}, down to {low} for {worst}."
