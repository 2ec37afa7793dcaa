"""The paper's claims on trial: once, or in every repeat of its grid that the study holds."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats
from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import fit_kmeans
from kmexp.errors import KmexpError
from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.paper.rules import CLAIMS, KS, METRICS, RUNS, SETS, Claim, Repeat
from kmexp.report.stats import with_shares
from kmexp.report.text import shares_as_text
from kmexp.study.results import Results
from kmexp.wording import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID = (
    "The claims need the paper's grid: s1 to s4 as published, its four metrics, k = 9, 12, 15, 18 "
    "and 21, ten or more runs from random starts, mean centers, and the dunn index."
)


def section(results: Results) -> Section:
    dunn, centroid_index = _papers_grid(results)
    part = Section(blocks=["The paper is Michael Gircys's “K-means Clustering Evaluation”."])
    claims = list(CLAIMS)
    try:
        recomputed = _from_true_centers(results)
    except KmexpError as error:
        recomputed = np.nan
        claims = [claim for claim in claims if not claim.number.startswith("11")]
        part.blocks.append(f"Claim 11 is left out, as it needs the points of S1. {error}")
    repeats = [
        Repeat(
            dunn[..., start : start + RUNS], centroid_index[..., start : start + RUNS], recomputed
        )
        for start in range(0, dunn.shape[-1], RUNS)
    ]
    table = with_shares(pd.DataFrame(_tried(c, repeats) for c in claims), "held", "repeats")
    table.insert(4, "verdict", [_verdict(row) for row in table.to_dict("records")])
    part.files["claims.csv"] = table
    part.findings = _findings(table, len(repeats))
    titles = table["claim"] + ". " + table["statement"]
    shown = table[["verdict", "rule", "evidence"]]
    if len(repeats) == 1:
        caption = "Each verdict follows from its rule and our 800 fits on the paper's grid."
    else:
        caption = (
            f"Each rule is applied to {len(repeats)} repeats of the paper's {RUNS} runs. A claim "
            "is undecided if the 95% Wilson interval of its share includes one half."
        )
        shown = shown.rename(columns={"evidence": "evidence in the first repeat"})
        shown.insert(1, "held in", shares_as_text(table))
        part.blocks.append(
            Picture(
                "claims",
                f"The share of {len(repeats)} repeats of the paper in which each claim holds.",
                lambda: _share_bars(list(titles), table),
            )
        )
    part.blocks.append(ReportTable(caption, pd.concat([titles.rename("claim"), shown], axis=1)))
    return part


def _papers_grid(results: Results) -> tuple[Floats, Floats]:
    """Dunn and the centroid index by set, metric, k and run, for as many whole repeats as exist."""
    runs = results.runs
    published = {source.name for source in results.config.datasets if source.as_published}
    count = runs["run"].max() // RUNS * RUNS
    if not (count and published >= set(SETS) and "dunn" in runs):
        raise NotApplicable(_GRID)
    axes = {"dataset": SETS, "metric": METRICS, "k": KS, "run": range(1, count + 1)}
    papers = runs[(runs["init"] == "random") & (runs["center"] == "mean")].set_index(list(axes))
    grid = papers.reindex(pd.MultiIndex.from_product(list(axes.values())))
    values = grid[["dunn", "centroid_index"]].to_numpy(dtype=float).T
    if np.isnan(values).any():
        raise NotApplicable(_GRID)
    dunn, centroid_index = values.reshape(2, *map(len, axes.values()))
    return dunn, centroid_index


def _from_true_centers(results: Results) -> float:
    """The paper's visual best: Canberra on S1, with every center in its right place."""
    s1 = results.dataset("s1")
    assert s1.classes is not None
    space = Space(s1.points, "canberra")
    truth = Truth(space, s1.classes)
    fit = fit_kmeans(space, truth.k, init=truth.centers, center="mean")
    return Partition(space, fit.labels).score("dunn")


def _tried(claim: Claim, repeats: list[Repeat]) -> dict[str, Any]:
    outcomes = [claim.judge(repeat) for repeat in repeats]
    return {
        "claim": claim.number,
        "statement": claim.statement,
        "rule": claim.rule,
        "evidence": outcomes[0][1],
        "held": sum(holds for holds, _ in outcomes),
        "repeats": len(repeats),
    }


def _verdict(row: dict[Any, Any]) -> str:
    if row["repeats"] > 1 and row["low"] <= 0.5 <= row["high"]:
        return "undecided"
    usually = "usually " if 0 < row["share"] < 1 else ""
    return f"{usually}{'holds' if row['share'] > 0.5 else 'fails'}"


def _findings(table: pd.DataFrame, repeats: int) -> list[str]:
    failed = table[table["verdict"].str.endswith("fails")]
    undecided = table[table["verdict"] == "undecided"]
    held = len(table) - len(failed) - len(undecided)
    usually = "usually or always " if repeats > 1 else ""
    scope = f"Over {repeats} repeats of the paper" if repeats > 1 else "In these runs"
    sentence = f"{scope}, {held} of the {len(table)} checks of the paper's claims {usually}hold."
    for lead, rows in (f"These {usually}fail", failed), ("These are undecided", undecided):
        if len(rows):
            sentence += f" {lead}: {listing(rows['claim'] + ' (“' + rows['statement'] + '”)')}."
    printed = table.loc[table["claim"] == "11a", "evidence"]
    return [sentence, *(f"For the Dunn index of S1's visual best, {text}." for text in printed)]


def _share_bars(titles: list[str], table: pd.DataFrame) -> "Figure":
    from kmexp.report.figures.leagues import share_bars  # one repeat needs no Matplotlib

    return share_bars(titles, table, "Holds")
