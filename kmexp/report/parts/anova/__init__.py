"""Which settings move an index, or any other column of the runs?"""

import re

import pandas as pd

from kmexp.errors import unknown_name
from kmexp.report.blocks import Block, NotApplicable, Section
from kmexp.report.parts.anova import models, wording
from kmexp.report.runs import outcomes, scored, varied
from kmexp.study.config import IndexFacts
from kmexp.study.results import Results


def section(
    results: Results, column: str | None = None, without_metric: str | None = None
) -> Section:
    """Test `column`, by default the main index. Some tests are repeated `without_metric`."""
    outcome, runs = _chosen(results, column)
    tested = [factor for factor in varied(runs) if factor != "dataset"]
    notes: list[Block] = []
    if "k" in tested and runs.groupby("k")["dataset"].nunique().min() < runs["dataset"].nunique():
        tested.remove("k")
        notes.append("k is not tested: its values differ by data set, so their effects mix.")
    if not tested:
        only_one = f"{outcome.title} has values at only one k, metric and start."
        raise NotApplicable(notes[0] if notes else only_one)
    samples = {"all": runs}
    if without_metric:
        samples[f"without {without_metric}"] = runs[runs["metric"] != without_metric]
    rows = [
        {"rows": name, "term": factor, **row}
        for factor in tested
        for name, sample in samples.items()
        if name == "all" or factor in ("k", "metric")
        for row in models.one_factor(sample, factor, outcome.name)
    ]
    if not rows:
        raise NotApplicable(
            f"{outcome.title} does not vary between runs, and the tests need runs that do."
        )
    pairs = None
    try:
        grid = models.complete_grid(runs, outcome.name)
    except NotApplicable as reason:
        notes.append(f"The repeated-measures model and the pairs are left out. {reason}")
    else:
        rows += models.factorial(grid)
        pairs = models.pairs(grid)
        if grid.values.size < len(runs):
            notes.append(f"The paired tests use the {grid.values.size:,} fits that fill a grid.")
    table = pd.DataFrame(rows).assign(index=outcome.name).reindex(columns=list(wording.COLUMNS))
    suffix = _suffix(results, outcome.name) if column else ""
    part = Section(
        wording.findings(table, runs, outcome),
        [*wording.one_factor_tables(table, outcome.title), *notes],
        {f"anova{suffix}.csv": table},
    )
    if pairs is not None:
        part.blocks += wording.paired_tables(table, pairs)
        part.files[f"tables/pairs{suffix}.csv"] = pairs
    return part


def _chosen(results: Results, column: str | None) -> tuple[IndexFacts, pd.DataFrame]:
    """Return what is tested, and the runs that have a value of it."""
    if column is None:
        return scored(results)
    known = outcomes(results)
    if column not in known:
        raise unknown_name("column to test", column, known)
    if (runs := results.runs.dropna(subset=column)).empty:
        raise NotApplicable(f"No run has a value of {column}.")
    return known[column], runs


def _suffix(results: Results, column: str) -> str:
    """Name the files after a chosen column, so that they do not replace those of the report."""
    if re.fullmatch(r"\w{1,60}", column, re.ASCII):
        return f"-{column}"
    return f"-column-{list(results.runs).index(column) + 1}"
