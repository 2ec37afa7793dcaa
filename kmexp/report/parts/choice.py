"""Why `kmexp fit` recommends its k: the indices' votes, and stability under resampling."""

import pandas as pd

from kmexp.core.indices import INDICES
from kmexp.report.blocks import Picture, ReportTable, Section
from kmexp.report.figures.curves import over_k
from kmexp.study.choice import Choice
from kmexp.study.results import Results
from kmexp.wording import counted, listing


def section(results: Results) -> Section:
    choice = results.choice
    assert choice is not None
    part = Section([*choice.warnings], [_about_the_table(choice), *choice.notes])
    table = pd.DataFrame(
        [
            {INDICES[name].title: value for name, value in candidate.indices.items()}
            | {"Stability": candidate.stability, "Sum of squared distances": candidate.sse}
            for candidate in choice.candidates
        ],
        index=pd.Index([candidate.k for candidate in choice.candidates], name="k"),
        dtype=float,
    )
    caption = (
        "The best run at each k. Stability is the mean agreement (ARI) with fits to resamples of "
        "the rows, where 1 is full agreement. A dash is an undefined value."
    )
    if choice.estimated:
        estimated = listing(INDICES[name].title for name in choice.estimated)
        caption += f" Estimated on a seeded sample of {results.config.sample:,} rows: {estimated}."
    if len(table) > 1:
        part.findings.insert(
            0, _recommendation(choice, results.true_k(results.config.datasets[0].name))
        )
        part.blocks.append(_curves(table, choice))
    folded = "Every k" if len(table) > 25 else ""
    part.blocks.append(ReportTable(caption, table.reset_index(), folded))
    return part


def _about_the_table(choice: Choice) -> str:
    features = f"{counted(len(choice.features), 'feature')}: {listing(choice.features)}"
    rows = f"{choice.rows_used:,} of {choice.rows_given:,} rows"
    return f"The fit uses {rows}, and {features}. Scaling: {choice.scale}."


def _recommendation(choice: Choice, true_k: int | None) -> str:
    sentence = f"The recommended k is {choice.k}, by {INDICES[choice.decided_by].title}."
    if choice.votes:
        votes = listing(f"{INDICES[name].title} for {k}" for name, k in choice.votes.items())
        sentence += f" The indices vote: {votes}."
    if choice.chosen.stability is not None:
        sentence += f" Its stability under resampling is {choice.chosen.stability:.2f} out of 1."
    if true_k is not None:
        sentence += f" The true classes, which had no say in this, number {true_k}."
    return sentence


def _curves(table: pd.DataFrame, choice: Choice) -> Picture:
    titles = {
        index.title: f"{index.title}{', estimated' * (name in choice.estimated)}\n"
        f"({'higher' if index.higher_is_better else 'lower'} is better)"
        for name, index in INDICES.items()
    }
    titles["Stability"] = "Stability\n(higher is better)"
    curves = {str(t): c for t, c in table.dropna(axis=1, how="all").rename(columns=titles).items()}
    votes = {titles[INDICES[name].title]: k for name, k in choice.votes.items()}
    caption = "Each index over k, for the best run at each."
    return Picture("choice", caption, lambda: over_k(curves, votes, choice.k))
