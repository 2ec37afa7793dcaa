"""Box plots of the main index, and the k at which its mean is best."""

from functools import partial

import pandas as pd

from kmexp.report.blocks import Picture, ReportTable, Section
from kmexp.report.figures.boxes import box_plots
from kmexp.report.reversals import reversals
from kmexp.report.runs import FACTORS, scored, varied, where, without_truth
from kmexp.study.config import IndexFacts
from kmexp.study.results import Results
from kmexp.wording import listing

_SETS_PER_FIGURE = 12
_MOST_SETS_NAMED = 8


def section(results: Results) -> Section:
    """Draw the main index of every setting, and say at which k it is best on each set."""
    index, runs = scored(results)
    true_k = {name: results.true_k(name) for name in runs["dataset"].unique()}
    settings = varied(runs)
    along = next((factor for factor in ("k", "init", "restarts") if factor in settings), "k")
    split = [factor for factor in settings if factor not in (along, "metric", "dataset")]
    page = pd.factorize(runs["dataset"])[0] // _SETS_PER_FIGURE
    part = Section()
    for number, (_, rows) in enumerate(runs.groupby([*split, page], sort=False), 1):
        fixed = [f for f in ("init", "center", "restarts") if f in rows and f != along]
        caption = (
            f"{index.title} by data set, metric and {along}, "
            f"{', '.join(where(factor, rows[factor].unique()) for factor in fixed)}. "
            f"{'Higher' if index.higher_is_better else 'Lower'} is better. A box holds the middle "
            "half of the runs, its line is the median, and dots lie over 1.5 box lengths beyond it."
        )
        draw = partial(box_plots, rows, along, index.name, index.title, true_k)
        name = f"boxplots-{number}" if number > 1 else "boxplots"
        part.blocks.append(Picture(name, caption, draw))
    runs = without_truth(runs)
    if len(several := runs[runs.groupby("dataset")["k"].transform("nunique") > 1]):
        peaks = _peaks(several, index, true_k)
        part.findings.append(_finding(peaks, index))
        shown = peaks[["data set", "best k", "mean", "true k", "exceptions"]]
        caption = f"The k with the best mean {index.title}, and the settings with another best k."
        folded = "The best k of each set" if len(peaks) > _MOST_SETS_NAMED else ""
        part.blocks.append(ReportTable(caption, shown.dropna(axis=1, how="all"), folded))
    return part


def _peaks(runs: pd.DataFrame, index: IndexFacts, true_k: dict[str, int | None]) -> pd.DataFrame:
    others = [factor for factor in varied(runs) if factor not in ("k", "dataset")]
    rows = []
    for name, own in runs.groupby("dataset", sort=False):
        means = own.groupby("k", sort=False)[index.name].mean()
        best = means.idxmax() if index.higher_is_better else means.idxmin()
        cases = [
            (factor, case)
            for factor in others
            for case in reversals(
                own.pivot_table(index.name, factor, "k", sort=False),
                means,
                index.higher_is_better,
                about=[best],
            )
        ]
        exceptions = ", ".join(f"{c.winner} {where(factor, [c.part])}" for factor, c in cases)
        rows.append(
            {
                "data set": name,
                "best k": best,
                "mean": means.get(best),
                "true k": true_k[str(name)],
                "exceptions": exceptions or None,
                "disagreeing": [factor for factor, _ in cases],
            }
        )
    return pd.DataFrame(rows).astype({"true k": "Int64"})


def _finding(peaks: pd.DataFrame, index: IndexFacts) -> str:
    places = (f"{k} on {name}" for name, k in peaks[["data set", "best k"]].to_numpy())
    text = f"Mean {index.title} is best at k = {listing(places, _MOST_SETS_NAMED)}."
    if known := peaks["true k"].count():
        right = (peaks["best k"] == peaks["true k"]).sum()
        text += (
            f" That is the true k on {right} of {known} sets."
            if len(peaks) > 1
            else f" The true k is {peaks['true k'].max()}."
        )
    for factor, rows in peaks.explode("disagreeing").groupby("disagreeing", sort=False):
        sets = listing(rows["data set"].unique(), _MOST_SETS_NAMED)
        text += f" The {FACTORS[str(factor)].plural} disagree on the best k of {sets}."
    return text
