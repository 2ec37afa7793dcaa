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
    """Test `column`, and repeat the tests of k and the metric `without_metric`.

    The default column is the main index. A study with no index tests the ARI, or else the SSE.
    """
    outcome, runs = _chosen(results, column)
    factors, paired_runs = varied(runs), runs
    notes: list[Block] = []
    if "k" in factors and runs.groupby("k")["dataset"].nunique().min() < runs["dataset"].nunique():
        factors.remove("k")
        paired_runs = models.averaged_over_k(runs, outcome.name)
        notes.append("k is not tested: its values differ by data set, so their effects mix.")
    tested = [factor for factor in factors if factor != "dataset"]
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
        grid = models.complete_grid(paired_runs, outcome.name)
    except NotApplicable as reason:
        notes.append(f"The repeated-measures model and the pairs are left out. {reason}")
    else:
        rows += models.factorial(grid)
        pairs = models.pairs(grid)
        if grid.values.size < len(paired_runs):
            notes.append("The paired tests use only the runs that have a value in every setting.")
    table = pd.DataFrame(rows).assign(index=outcome.name).reindex(columns=list(wording.COLUMNS))
    suffix = _suffix(results, outcome.name) if column else ""
    part = Section(
        wording.findings(table, runs, outcome, factors),
        [*wording.one_factor_tables(table, outcome.title), *notes],
        {f"anova{suffix}.csv": table},
    )
    if pairs is not None:
        part.blocks += wording.paired_tables(table, pairs)
        part.files[f"tables/pairs{suffix}.csv"] = pairs
    return part


def _chosen(results: Results, column: str | None) -> tuple[IndexFacts, pd.DataFrame]:
    """Return what is tested, and the runs that have a value of it."""
    if column is None and results.indices:
        return scored(results)
    known = outcomes(results)
    column = next(iter(known)) if column is None else column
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
