"""Does k move the index, and does the metric? The paper's Table I, then stricter tests."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats
from kmexp.report import stats
from kmexp.report.blocks import Block, NotApplicable, ReportTable, Section
from kmexp.report.runs import FACTORS, scored, varied
from kmexp.study.results import Results
from kmexp.wording import counted, listing

COLUMNS = {
    "index": None,
    "rows": "runs",
    "model": "model",
    "term": "term",
    "ss": "SS",
    "df": "df",
    "ss_error": "SS error",
    "df_error": "df error",
    "statistic": "F",
    "p": "p",
    "eta_squared": "η²",
    "eta_low": "η² from",
    "eta_high": "η² to",
}
_ROBUST = ("Welch", "Kruskal–Wallis")
_ALL_PAIRS_UP_TO = 8  # levels; past that, only neighbours are compared

Row = dict[str, Any]


def section(results: Results) -> Section:
    index, runs = scored(results)
    factors = varied(runs)
    tested = [factor for factor in factors if factor != "dataset"]
    details: list[Block] = []
    if "k" in tested and runs.groupby("k")["dataset"].nunique().min() < runs["dataset"].nunique():
        tested.remove("k")
        details.append("k is not tested: its values differ by data set, so their effects mix.")
    if not tested:
        only_one = f"{index.title} has values at only one k, metric and start."
        raise NotApplicable(details[0] if details else only_one)
    samples = {"all": runs}
    if "canberra" in set(runs["metric"]) and "metric" in factors:
        samples["without canberra"] = runs[runs["metric"] != "canberra"]
    rows = [
        {"rows": name, "term": factor, **row}
        for factor in tested
        for name, sample in samples.items()
        if name == "all" or factor in ("k", "metric")
        for row in _one_factor(_comparable(sample, factor), factor, index.name)
    ]
    if not rows:
        raise NotApplicable(
            f"{index.title} does not vary between runs; the tests need runs that do."
        )
    part = Section()
    try:
        cube, levels = _complete_grid(runs, index.name)
    except NotApplicable as reason:
        details.append(f"The factorial model and the pairwise comparisons are left out. {reason}")
    else:
        tests = stats.blocked_factorial(cube, list(levels))
        rows += [_row(test, rows="all", model="factorial", term=t) for t, test in tests.items()]
        part.files["tables/pairs.csv"] = pairs = _pairs(cube, levels)
        if cube.size < len(runs):
            details.append(
                f"The last two tables use the {cube.size:,} fits that fill a whole grid."
            )
    table = pd.DataFrame(rows).assign(index=index.name).reindex(columns=list(COLUMNS))
    part.files["anova.csv"] = table
    part.findings = _findings(table, index.title)
    part.blocks = _one_way_tables(table, index.title) + details
    if "tables/pairs.csv" in part.files:
        part.blocks += _blocked_tables(table, pairs)
    return part


def _row(test: stats.FTest, **names: str) -> Row:
    low, high = test.eta_interval()
    values = ("ss", "df", "ss_error", "df_error", "statistic", "p", "eta_squared")
    return {**names, **{v: getattr(test, v) for v in values}, "eta_low": low, "eta_high": high}


def _comparable(runs: pd.DataFrame, factor: str) -> pd.DataFrame:
    """The start `truth` runs only at the true k, so its effect would mix with that of k."""
    from_truth = runs["init"] == "truth"
    if from_truth.all() or not from_truth.any():
        return runs
    if factor != "init":
        return runs[~from_truth]
    return runs[from_truth.groupby([runs["dataset"], runs["k"]]).transform("any")]


def _one_factor(runs: pd.DataFrame, factor: str, index: str) -> list[Row]:
    groups = [values.to_numpy() for _, values in runs.groupby(factor, sort=False)[index]]
    classic = stats.one_way(groups)
    if not classic.defined:
        return []
    rows = [_row(classic, model="one-way")]
    if factor == "k":
        line = stats.trend(runs["k"].to_numpy(dtype=float), runs[index].to_numpy())
        rows.append(_row(line, model="trend"))
    return [
        *rows,
        {"model": "Welch", **stats.welch(groups)},
        {"model": "Kruskal–Wallis", **stats.kruskal(groups)},
    ]


def _complete_grid(runs: pd.DataFrame, index: str) -> tuple[Floats, dict[str, pd.Index]]:
    """The index with an axis for each factor that varies and a last one for the run."""
    runs = runs[runs["init"] != "truth"]  # it exists only at the true k, and ignores the seed
    coded = {factor: pd.factorize(runs[factor]) for factor in [*varied(runs), "run"]}
    levels = {factor: names for factor, (_, names) in coded.items() if factor != "run"}
    if not set(levels) - {"dataset"}:
        raise NotApplicable("They need random starts at several values of k or in several metrics.")
    if len(runs.drop_duplicates(list(FACTORS))) < np.prod(
        [len(names) for names in levels.values()]
    ):
        raise NotApplicable("They need a value for every combination of the grid's settings.")
    cube = np.full([len(names) for _, names in coded.values()], np.nan)
    cube[tuple(codes for codes, _ in coded.values())] = runs[index]
    cube = cube[..., ~np.isnan(cube).any(axis=tuple(range(len(levels))))]
    if cube.shape[-1] < 2:
        raise NotApplicable("They need two or more runs that have a value in every setting.")
    return cube, levels


def _pairs(cube: Floats, levels: dict[str, pd.Index]) -> pd.DataFrame:
    tables = []
    for axis, (factor, names) in enumerate(levels.items()):
        if factor == "dataset":
            continue
        means = cube.mean(axis=tuple(set(range(len(levels))) - {axis}))
        numbers = range(len(names))
        pairs = list(
            combinations(numbers, 2) if len(names) <= _ALL_PAIRS_UP_TO else pairwise(numbers)
        )
        named = [(factor, str(names[a]), str(names[b])) for a, b in pairs]
        labels = pd.DataFrame(named, columns=["factor", "first", "second"])
        tables.append(labels.join(stats.paired_comparisons(means, pairs)))
    return pd.concat(tables, ignore_index=True)


def _findings(table: pd.DataFrame, title: str) -> list[str]:
    sentences = []
    for term, tests in table[table["model"] != "factorial"].groupby("term", sort=False):
        subject = {"k": "k", "init": "the start"}.get(str(term), f"the {term}")
        text = ""
        for rows, own in tests.groupby("rows", sort=False):
            test = own.iloc[0]
            significant = test["p"] < stats.ALPHA
            if rows == "all":
                text += (
                    f"{title} {'depends' if significant else 'does not clearly depend'} on "
                    f"{subject}, which explains {test['eta_squared']:.1%} of its variance: "
                    f"F({test['df']:.0f}, {test['df_error']:.0f}) = {test['statistic']:.2f}, "
                )
            else:
                text += f" Without Canberra it explains {test['eta_squared']:.1%}: "
            text += _p(test["p"])
            robust = own[own["model"].isin(_ROBUST)].dropna(subset="p")
            dissent = robust[(robust["p"] < stats.ALPHA) != significant]
            others = [f"{row['model']} gives {_p(row['p'])}" for _, row in dissent.iterrows()]
            text += f", though {listing(others)}." if others else "."
        sentences.append(text)
    return sentences


def _p(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def _shown(table: pd.DataFrame, *hidden: str) -> pd.DataFrame:
    return table.drop(columns=["index", *hidden]).rename(columns=COLUMNS)


def _one_way_tables(table: pd.DataFrame, title: str) -> list[Block]:
    classic = table[table["model"].isin(["one-way", "trend"])]
    robust = table[table["model"].isin(_ROBUST)]
    of_k = classic["term"] == "k"
    tables = [
        ReportTable(
            f"{title} by k, as a factor (one-way) and as a straight line (trend): the paper's "
            "Table I. η² is the share of variance explained, with its 95% interval.",
            _shown(classic[of_k], "term"),
        ),
        ReportTable(
            f"One-way ANOVA of {title} by the other settings.", _shown(classic[~of_k], "model")
        ),
        ReportTable(
            "Tests that do not assume equal variances (Welch's F, which needs variance in every "
            "group) or normal errors (Kruskal–Wallis's H).",
            _shown(robust, "ss", "ss_error", "eta_low", "eta_high").rename(columns={"F": "F or H"}),
            folded="Welch and Kruskal–Wallis tests",
        ),
    ]
    return [shown for shown in tables if len(shown.content)]


def _blocked_tables(table: pd.DataFrame, pairs: pd.DataFrame) -> list[Block]:
    factorial = table[table["model"] == "factorial"]
    error = factorial.iloc[0]
    return [
        ReportTable(
            "The tests above ignore that all settings share each run's seed. This factorial model "
            f"treats the run as a block. Its error has SS {error['ss_error']:.4g} on "
            f"{counted(int(error['df_error']), 'degree')} of freedom, and η² is partial.",
            _shown(factorial, "rows", "model", "ss_error", "df_error"),
            folded="Factorial model",
        ),
        ReportTable(
            "Differences in the mean, first minus second, paired by run. The 95% intervals "
            "(Bonferroni) and p (Holm) are corrected within each factor. d_z is the difference in "
            "standard deviations.",
            pairs.rename(columns={"low": "from", "high": "to", "p_holm": "p"}),
            folded="Pairwise comparisons",
        ),
    ]
