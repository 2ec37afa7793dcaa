"""Which index picks the true k, and which ranks the runs as the true classes do?"""

import numpy as np
import pandas as pd

from kmexp.core.indices import INDICES
from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.leagues import index_league
from kmexp.report.runs import FACTORS, best_runs, with_true_k
from kmexp.report.stats import rank_correlation, with_shares
from kmexp.study.results import Results
from kmexp.wording import counted, listing

_CASE = [factor for factor in FACTORS if factor != "k"]


def section(results: Results) -> Section:
    if len(results.config.indices) < 2:
        raise NotApplicable("It needs two or more indices.")
    picks = _picks(with_true_k(results), results.config.indices)
    if picks.empty:
        raise NotApplicable("It needs several values of k, with the true k among them.")
    league = (
        picks.assign(right=picks["picked_k"] == picks["true_k"])
        .groupby("index", sort=False)
        .agg(right=("right", "sum"), cases=("right", "size"), rho_ari=("rho_ari", "mean"))
        .sort_values(["right", "rho_ari"], ascending=False, kind="stable")
        .reset_index()
    )
    league = with_shares(league, "right", "cases")
    titled = league.assign(index=[INDICES[name].title for name in league["index"]])
    method = (
        "In each case (a data set, metric and start) an index picks the k whose best run it scores "
        "best. ρ is its rank correlation with ARI over all of the case's runs, averaged over cases "
        "and signed so that 1 is ideal."
    )
    shown = titled[["index", "right", "cases", "rho_ari"]].rename(columns={"rho_ari": "ρ with ARI"})
    return Section(
        _findings(titled),
        [
            Picture("indices", "The indices, best first.", lambda: index_league(titled)),
            ReportTable(method, shown.round(2)),
        ],
        {"tables/indices.csv": league, "tables/index_picks.csv": picks},
    )


def _picks(runs: pd.DataFrame, indices: tuple[str, ...]) -> pd.DataFrame:
    rows = []
    for case, own in runs.groupby(_CASE, sort=False):
        best = best_runs(own).set_index("k")
        true_k = int(own["true_k"].iloc[0])
        if len(best) < 2 or true_k not in best.index:
            continue
        for name in indices:
            sign = 1 if INDICES[name].higher_is_better else -1
            scores = sign * best[name].dropna()
            picked = scores.idxmax() if len(scores) else np.nan
            rho = rank_correlation(sign * own[name].to_numpy(), own["ari"].to_numpy())
            rows.append((*case, name, true_k, picked, rho))
    columns = [*_CASE, "index", "true_k", "picked_k", "rho_ari"]
    return pd.DataFrame(rows, columns=columns).astype({"picked_k": "Int64"})


def _findings(league: pd.DataFrame) -> list[str]:
    most, cases = league["right"].max(), counted(league["cases"].max(), "case")
    leaders = list(league.loc[league["right"] == most, "index"])
    sentence = f"The true k is picked most often by {listing(leaders, 4)}: in {most} of {cases}."
    if not most:
        sentence = f"No index picks the true k, in {cases}."
    for right in league.loc[(league["index"] == "Dunn") & (league["right"] < most), "right"]:
        sentence += f" Dunn picks it in {right}."
    if league["rho_ari"].notna().any():
        closest = league.nlargest(1, "rho_ari").iloc[0]
        sentence += (
            f" {closest['index']} ranks the runs most as ARI does (ρ = {closest['rho_ari']:.2f})."
        )
    return [sentence]
