"""How well Dunn tells right runs from wrong ones, by data set and metric."""

import pandas as pd

from kmexp.core.engine.arrays import Floats
from kmexp.report.blocks import ReportTable, Section
from kmexp.report.paper.grid import KS, METRICS, SETS, TRUE_K, Grid
from kmexp.report.stats import auc
from kmexp.report.text import MISSING
from kmexp.wording import listing

_ALL = "all"


def section(grid: Grid) -> Section:
    """Compare right and wrong runs across a whole set, as the paper does, and within a metric."""
    rows, true_k = [], KS.index(TRUE_K)
    for name, dunn, missed in zip(SETS, grid.dunn, grid.centroid_index, strict=True):
        rows.append(_row(name, _ALL, dunn, missed))
        rows += [
            _row(name, metric, dunn[place, true_k], missed[place, true_k])
            for place, metric in enumerate(METRICS)
        ]
    table = pd.DataFrame(rows, columns=["dataset", "metric", "right", "runs", "auc"])
    cells = [
        f"{row.auc:.2f} ({row.right:,})" if pd.notna(row.auc) else MISSING
        for row in table.itertuples()
    ]
    shown = table.assign(cell=cells).pivot(index="dataset", columns="metric", values="cell")
    shown = shown[[_ALL, *METRICS]].rename(columns={_ALL: "all runs"}).rename_axis("data set")
    caption = (
        "The AUC is the chance that a right run has a higher Dunn than a wrong one: 1 is perfect "
        "and 0.5 is guessing. The first column compares all of a set's runs, as the paper does, "
        "and the others one metric's runs at k = 15. The number of right runs is in brackets."
    )
    return Section(
        _findings(table.dropna()),
        [ReportTable(caption, shown.reset_index())],
        {"tables/placement.csv": table},
    )


def _row(name: str, metric: str, dunn: Floats, missed: Floats) -> tuple[str, str, int, int, float]:
    right = missed == 0
    return name, metric, int(right.sum()), right.size, auc(dunn[right], dunn[~right])


def _findings(table: pd.DataFrame) -> list[str]:
    across, within = table[table["metric"] == _ALL], table[table["metric"] != _ALL]
    if across.empty:
        return []
    chances = listing(f"{row.auc:.2f} on {row.dataset}" for row in across.itertuples())
    text = (
        "The chance that Dunn ranks a run with every center right above one without is "
        f"{chances}, where 0.5 is guessing."
    )
    if within.empty or within["right"].median() < 5:
        few = listing(across["right"])
        return [f"{text} These figures rest on only {few} right runs."]
    ranges = []
    for name, own in within.groupby("dataset"):
        low, high = own.sort_values("auc").iloc[0], own["auc"].max()
        ranges.append(f"{low['auc']:.2f} ({low['metric']}) to {high:.2f} on {name}")
    return [f"{text} Within one metric at k = 15 it goes from {listing(ranges)}."]
