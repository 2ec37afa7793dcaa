"""The paper's Figure 4: the index by data set, metric and k."""

from functools import partial

import pandas as pd

from kmexp.core.indices import Index
from kmexp.report.blocks import Picture, ReportTable, Section
from kmexp.report.figures.boxes import box_plots
from kmexp.report.runs import scored, varied
from kmexp.study.results import Results
from kmexp.wording import listing

_SETS_PER_FIGURE = 12


def section(results: Results) -> Section:
    index, runs = scored(results)
    true_k = {name: results.true_k(name) for name in runs["dataset"].unique()}
    page = pd.factorize(runs["dataset"])[0] // _SETS_PER_FIGURE
    factors = varied(runs)
    along = "init" if "init" in factors and "k" not in factors else "k"
    split = [factor for factor in ("init", "center") if factor in factors and factor != along]
    groups = runs.assign(page=page).groupby([*split, "page"], sort=False)
    part = Section()
    for number, (_, rows) in enumerate(groups, 1):
        init, center = listing(rows["init"].unique()), listing(rows["center"].unique())
        caption = (
            f"{index.title} by data set, metric and {along}, from {init} starts with {center} "
            f"centers; {'higher' if index.higher_is_better else 'lower'} is better. A box holds "
            "the middle half of the runs, its line is the median, and dots lie over 1.5 box "
            "lengths beyond it."
        )
        draw = partial(box_plots, rows, along, index.name, index.title, true_k)
        part.blocks.append(
            Picture(f"boxplots-{number}" if number > 1 else "boxplots", caption, draw)
        )
    if "k" in factors:
        several = runs[runs.groupby("dataset")["k"].transform("nunique") > 1]
        peaks = _peaks(several, index).assign(**{"true k": lambda t: t["data set"].map(true_k)})
        peaks = peaks.dropna(axis=1, how="all")
        part.blocks.append(
            ReportTable(f"The k with the best mean {index.title} over all runs.", peaks)
        )
        part.findings = _findings(peaks, index)
    return part


def _peaks(runs: pd.DataFrame, index: Index) -> pd.DataFrame:
    means = runs.groupby(["dataset", "k"], sort=False)[index.name].mean()
    by_set = means.groupby("dataset", sort=False)
    best = means[by_set.idxmax() if index.higher_is_better else by_set.idxmin()]
    return best.reset_index().set_axis(["data set", "best k", f"mean {index.title}"], axis=1)


def _findings(peaks: pd.DataFrame, index: Index) -> list[str]:
    places = listing(
        f"{k} on {name}" for name, k in zip(peaks["data set"], peaks["best k"], strict=True)
    )
    sentence = f"Mean {index.title} is best at k = {places}."
    if "true k" in peaks:
        right, known = (peaks["best k"] == peaks["true k"]).sum(), peaks["true k"].count()
        only = f"The true k is {peaks['true k'].max():.0f}."
        sentence += (
            f" That is the true k on {right} of {known} sets." if len(peaks) > 1 else f" {only}"
        )
    return [sentence]
