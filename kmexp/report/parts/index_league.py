"""Which index picks the true k, and which ranks the runs as the true classes do?"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from kmexp.report import ranking
from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.leagues import index_league
from kmexp.report.reversals import counts, disagreement, reversals
from kmexp.report.runs import best_runs, factors, varied, with_true_k
from kmexp.report.stats import rank_correlation, with_shares
from kmexp.study.config import IndexFacts
from kmexp.study.results import Results
from kmexp.wording import counted, listing

_METHOD = (
    "A case is a data set with one choice of every setting but k. In each case, an index picks "
    "the k whose best run it scores best. The mean rank orders the indices within each set by the "
    "ARI of their picks. ρ is an index's rank correlation with ARI over a case's runs, signed so "
    "that 1 is ideal and averaged over the cases."
)
_HEADINGS = {"mean_rank": "mean rank", "ari": "mean ARI", "rho_ari": "ρ with ARI"}


def section(results: Results) -> Section:
    """Let each index pick k in every case, and compare the indices across the data sets."""
    if len(results.indices) < 2:
        raise NotApplicable("It needs two or more indices.")
    runs = with_true_k(results)
    picks = _picks(runs, results.indices.values())
    if picks.empty:
        raise NotApplicable("It needs several values of k, with the true k among them.")
    titles = {name: index.title for name, index in results.indices.items()}
    groups = ranking.groups(runs[runs["dataset"].isin(picks["dataset"])])
    part = Section(blocks=[f"{_METHOD} {ranking.FAIRNESS}" if groups[1:] else _METHOD])
    leagues, shown = {}, {}
    for group in groups:
        own = picks[picks["dataset"].isin(group.sets)]
        own = own.assign(right=(own["picked_k"] == own["true_k"]).fillna(False).astype(int))
        leagues[group.name] = _league(own)
        league = leagues[group.name].rename(index=titles)
        if group.name != "all" or len(groups) == 1:
            shown[group.title] = league
            part.findings.append(_finding(group, league, own.replace({"index": titles})))
        table = league[["right", "cases", *_HEADINGS]].dropna(axis=1, how="all").round(2)
        table = table.rename(columns=_HEADINGS).reset_index()
        folded = f"The indices on {group.title}" if group.name != groups[:2][-1].name else ""
        part.blocks.append(ReportTable(f"The indices on {group.title}.", table, folded))
    caption = "The indices, best first."
    if len(groups[0].sets) > 1:
        caption += " Mean ranks in the grey band are not clearly behind the best (Nemenyi's test)."
    part.blocks.insert(1, Picture("indices", caption, partial(index_league, shown)))
    part.files = {"tables/index_picks.csv": picks, **ranking.files("indices", leagues)}
    return part


def _picks(runs: pd.DataFrame, indices: Iterable[IndexFacts]) -> pd.DataFrame:
    case = [factor for factor in factors(runs) if factor != "k"]
    rows = []
    for (*settings, true_k), best in best_runs(runs).groupby([*case, "true_k"], sort=False):
        if len(best) < 2 or true_k not in set(best["k"]):
            continue
        own, best = runs[(runs[case] == settings).all(axis=1)], best.set_index("k")
        for index in indices:
            sign = 1 if index.higher_is_better else -1
            scores = sign * best[index.name].dropna()
            picked = scores.idxmax() if len(scores) else np.nan
            rho = rank_correlation(sign * own[index.name].to_numpy(), own["ari"].to_numpy())
            rows.append((*settings, index.name, true_k, picked, rho, best["ari"].get(picked)))
    columns = [*case, "index", "true_k", "picked_k", "rho_ari", "ari"]
    picks = pd.DataFrame(rows, columns=columns)
    return picks.astype({"true_k": "int64", "picked_k": "Int64", "ari": "float64"})


def _league(picks: pd.DataFrame) -> pd.DataFrame:
    league = picks.groupby("index", sort=False).agg(
        right=("right", "sum"),
        cases=("right", "size"),
        rho_ari=("rho_ari", "mean"),
        ari=("ari", "mean"),
    )
    scores = picks.groupby(["dataset", "index"], sort=False)["ari"].mean().unstack()
    league = with_shares(league, "right", "cases").join(ranking.mean_ranks(scores))
    order = ["right", "mean_rank", "rho_ari"]
    return league.sort_values(order, ascending=[False, True, False], kind="stable")


def _finding(group: ranking.Group, league: pd.DataFrame, picks: pd.DataFrame) -> str:
    most, cases = league["right"].max(), counted(league["cases"].max(), "case")
    leaders = list(league.index[league["right"] == most])
    if not most:
        text = f"On {group.title}, no index picks the true k, in {cases}."
    elif league["cases"].max() == 1:
        text = f"On {group.title}, the true k is picked by {listing(leaders, 4)}."
    else:
        text = (
            f"On {group.title}, the true k is picked most often by {listing(leaders, 4)}: in "
            f"{most} of {cases}."
        )
        if "Dunn" in league.index and "Dunn" not in leaders:
            text += f" Dunn picks it in {league['right']['Dunn']}."
    for factor in varied(picks):
        by_part = picks.pivot_table("right", factor, "index", "sum", sort=False)
        cases_against = reversals(by_part, league["share"], about=leaders[:1])
        text += disagreement(factor, cases_against, str, partial(counts, "right pick"))
    return text + ranking.rank_finding(league, "the ARI of their picks")
