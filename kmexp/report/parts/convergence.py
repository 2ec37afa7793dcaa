"""The objective after each iteration, as a sum of distances and as a sum of squares."""

from functools import partial

import pandas as pd

from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.curves import convergence
from kmexp.report.runs import best_runs, describe, factors, varied
from kmexp.study.results import Results

_COLUMNS = 3
_MOST_SETTINGS = 12
_MOST_RUNS = 30


def section(results: Results) -> Section:
    """Draw the curves of each setting's runs, or of the run that a fit has chosen."""
    if results.trace is None:
        raise NotApplicable("The study kept no trace. Run it with trace = true in its config.")
    runs, choice = results.runs, results.choice
    if choice is None:
        kept = best_runs(runs)
    else:
        kept = runs[(runs["k"] == choice.k) & (runs["run"] == choice.run)]
    part = Section()
    if len(kept) > _MOST_SETTINGS:
        part.blocks.append(
            f"These are the first {_MOST_SETTINGS} settings; trace.csv has them all."
        )
        kept = kept[:_MOST_SETTINGS]
    keys = factors(results.runs)
    by_setting = results.trace.groupby(keys, sort=False)
    for page, start in enumerate(range(0, len(kept), _COLUMNS), 1):
        traces = {
            describe(results, row): _best_first(by_setting.get_group(tuple(row[keys])), row)
            for _, row in kept[start : start + _COLUMNS].iterrows()
        }
        caption = (
            "The error after each iteration, as the sum of distances to the centers in the run's "
            "metric, and as the sum of squared Euclidean distances."
        )
        if "refined" in set(kept["init"]):
            caption += (
                " A refined start does its work before the first iteration, so its lines are "
                "nearly flat; a random one shows the whole descent."
            )
        name = f"convergence-{page}" if page > 1 else "convergence"
        part.blocks.append(Picture(name, caption, partial(convergence, traces)))
    columns = [
        *(f for f in varied(kept) if f != "k"),
        "k",
        "run",
        "iterations",
        "stop",
        "cost",
        "sse",
    ]
    shown = kept[columns].rename(columns={"cost": "sum of distances", "sse": "sum of squares"})
    part.blocks.append(ReportTable("Where the best runs end.", shown))
    return part


def _best_first(trace: pd.DataFrame, best: pd.Series) -> list[pd.DataFrame]:
    others = trace[(trace["run"] != best["run"]) & (trace["run"] <= _MOST_RUNS)]
    return [trace[trace["run"] == best["run"]], *(run for _, run in others.groupby("run"))]
