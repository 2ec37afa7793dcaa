"""The paper's claims on trial: once, or in every repeat of its grid that the study holds."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kmexp.core.indices import Partition
from kmexp.errors import KmexpError
from kmexp.report.blocks import Block, NotApplicable, Picture, ReportTable, Section
from kmexp.report.paper import placement
from kmexp.report.paper.grid import RUNS, Grid, papers_grid, visual_best
from kmexp.report.paper.rules import CLAIMS, Claim
from kmexp.report.stats import with_shares
from kmexp.report.text import shares_as_text
from kmexp.study.results import Results
from kmexp.wording import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEEDS = (
    "The claims need the paper's grid: s1 to s4 as published, its four metrics, k = 9, 12, 15, 18 "
    "and 21, ten or more runs from random starts, mean centers, and the dunn index."
)
_TERMS = (
    "S1 to S4 each have 15 true clusters, which overlap more from one set to the next. The "
    "centroid index counts the clusters that a run misplaces, and a run is right if it misplaces "
    "none. The visual best is the run whose centers lie closest to the true ones."
)
_FAIRNESS = (
    "The author's seeds are not known, so a claim that fails here may well describe his own runs. "
    "The rules are ours. Those of claims 8, 9, 12 and 13 were fixed before they were first run, "
    "and that of claim 10 was changed after its outcome was known."
)
_VERDICTS = {True: "holds", False: "fails", None: "untested"}


def section(results: Results) -> Section:
    """Judge every claim, and show how well Dunn tells right runs from wrong ones."""
    if (grid := papers_grid(results)) is None:
        raise NotApplicable(_NEEDS)
    part = Section(blocks=[_TERMS, _FAIRNESS])
    try:
        space, _, fit = visual_best(results)
        grid = replace(grid, recomputed=Partition(space, fit.labels).score("dunn"))
    except KmexpError as error:
        part.blocks.append(f"Claim 11 is untested, as it needs the points of S1. {error}")
    table, detection = verdicts(grid), placement.section(grid)
    repeats = grid.runs // RUNS
    part.findings = [*_findings(table, repeats), *detection.findings]
    part.blocks += [*(_many(table, repeats) if repeats > 1 else _once(table)), *detection.blocks]
    part.files = {"claims.csv": table, **detection.files}
    return part


def verdicts(grid: Grid) -> pd.DataFrame:
    """Return the rows of claims.csv."""
    repeats = grid.repeats()
    table = pd.DataFrame(_tried(claim, grid, repeats) for claim in CLAIMS)
    counts = with_shares(table[["held", "repeats"]], "held", "repeats")
    counts.insert(0, "verdict", [_verdict(row) for row in counts.to_dict("records")])
    return pd.concat([table.loc[:, :"evidence"], counts, table.loc[:, "rests_on":]], axis=1)


def _tried(claim: Claim, grid: Grid, repeats: list[Grid]) -> dict[str, Any]:
    outcomes = [claim.judge(repeat) for repeat in repeats]
    pooled = None if claim.about_ten_runs else claim.judge(grid)
    return {
        "claim": claim.number,
        "statement": claim.statement,
        "rule": claim.rule,
        "evidence": outcomes[0].evidence,
        "held": sum(outcome.holds is True for outcome in outcomes),
        "repeats": sum(outcome.holds is not None for outcome in outcomes),
        "rests_on": _decisive_runs(claim, repeats[0]),
        "pooled_verdict": _VERDICTS[pooled.holds] if pooled else "",
        "pooled_evidence": pooled.evidence if pooled else "",
    }


def _decisive_runs(claim: Claim, repeat: Grid) -> str:
    """Name each run without which the verdict would be another."""
    holds = claim.judge(repeat).holds
    runs = [
        run + 1
        for run in range(RUNS)
        if claim.judge(repeat.only(np.delete(np.arange(RUNS), run))).holds != holds
    ]
    return f"run{'s' * (len(runs) > 1)} {listing(runs)}" if runs else ""


def _verdict(row: dict[Any, Any]) -> str:
    if not row["repeats"]:
        return _VERDICTS[None]
    if row["repeats"] > 1 and row["low"] <= 0.5 <= row["high"]:
        return "undecided"
    return ("usually " if 0 < row["share"] < 1 else "") + _VERDICTS[row["share"] > 0.5]


def _titles(table: pd.DataFrame) -> pd.Series:
    return (table["claim"] + ". " + table["statement"]).rename("claim")


def _once(table: pd.DataFrame) -> list[Block]:
    shown = table[["verdict", "rests_on", "rule", "evidence"]].rename(
        columns={"rests_on": "rests on"}
    )
    caption = (
        "Each verdict follows from its rule and our 800 fits. It rests on a run if it changes "
        "when that one of the ten is left out."
    )
    return [ReportTable(caption, pd.concat([_titles(table), shown], axis=1))]


def _many(table: pd.DataFrame, repeats: int) -> list[Block]:
    tested = table[table["repeats"] > 0]
    shown = {
        "claim": _titles(table),
        "verdict": table["verdict"],
        "held in": pd.Series(shares_as_text(tested), tested.index),
        "of": table["repeats"],
        "rule": table["rule"],
        "all runs as one": table["pooled_verdict"],
        "evidence": table["pooled_evidence"].where(
            table["pooled_verdict"] != "", "in the first repeat, " + table["evidence"]
        ),
    }
    caption = (
        f"Each rule is applied to each of {repeats} repeats of the paper's {RUNS} runs that can "
        "test it, and then to all runs as one study. A claim is undecided if the 95% Wilson "
        "interval of its share includes one half."
    )
    about = f"The share of {repeats} repeats of the paper in which each claim holds."
    return [
        Picture("claims", about, lambda: _share_bars(tested)),
        ReportTable(caption, pd.DataFrame(shown)),
    ]


def _share_bars(table: pd.DataFrame) -> "Figure":
    from kmexp.report.figures.leagues import share_bars  # One repeat needs no Matplotlib.

    return share_bars(list(_titles(table)), table, "Holds")


def _findings(table: pd.DataFrame, repeats: int) -> list[str]:
    tested = table[table["repeats"] > 0]
    holding, failing, undecided = (
        tested.loc[tested["verdict"].str.endswith(verdict), "claim"]
        for verdict in ("holds", "fails", "undecided")
    )
    scope = f"In most of {repeats} repeats" if repeats > 1 else "In these runs"
    text = (
        "Michael Gircys's “K-means Clustering Evaluation” scores k-means by the Dunn index: the "
        f"least distance between two clusters over the greatest within one. {scope}, "
        f"{len(holding)} of {len(tested)} checks of its claims hold."
    )
    for lead, claims in ("These fail", failing), ("These are undecided", undecided):
        if len(claims):
            text += f" {lead}: {listing(claims)}."
    if repeats == 1 and len(fragile := tested.loc[tested["rests_on"] != "", "claim"]):
        text += f" Leaving out one run of the ten changes the verdict on {listing(fragile)}."
    printed = tested.loc[tested["claim"] == "11a", "evidence"]
    return [text, *(f"For the Dunn index of the author's example on S1, {e}." for e in printed)]
