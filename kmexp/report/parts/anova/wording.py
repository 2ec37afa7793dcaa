"""The sentences and tables that present an analysis of variance."""

from functools import partial

import pandas as pd

from kmexp.report.blocks import Block, ReportTable
from kmexp.report.parts.anova.models import comparable
from kmexp.report.reversals import disagreement, reversals
from kmexp.report.runs import FACTORS, level
from kmexp.report.stats import ALPHA, p_value
from kmexp.report.text import numbers
from kmexp.study.config import IndexFacts
from kmexp.wording import listing

# The columns of anova.csv, with their headings on the page.
COLUMNS = {
    "index": "index",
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
    "p_corrected": "p corrected",
}
_ROBUST = ("Welch", "Kruskal–Wallis")


def findings(
    table: pd.DataFrame, runs: pd.DataFrame, outcome: IndexFacts, factors: list[str]
) -> list[str]:
    """Write a few sentences on each factor that was tested, and check them across `factors`."""
    tests = table.dropna(subset="p")
    sentences = []
    for factor in tests.loc[tests["model"] == "one-way", "term"].unique():
        own = tests[tests["term"] == factor]
        clear, text = _effect(own[own["rows"] == "all"], factor, outcome.title)
        for rows, subset in own[own["rows"] != "all"].groupby("rows"):
            first = subset.iloc[0]
            text += (
                f" {str(rows).title()} it explains {first['eta_squared']:.1%} "
                f"({p_value(first['p'])}{_dissent(_p_by_model(subset), first['p'])})."
            )
        interactions = {other: _interaction(tests, factor, other) for other in factors}
        del interactions[factor]
        order = _order(comparable(runs, factor), factor, outcome, interactions, clear)
        sentences.append(text + order)
    return sentences


def _effect(tests: pd.DataFrame, factor: str, title: str) -> tuple[bool, str]:
    """Say whether a factor has a clear effect. A paired test decides, as settings share seeds."""
    one_way, others = tests.iloc[0], _p_by_model(tests)
    p = one_way["p"]
    evidence = (
        f"one-way F({one_way['df']:.0f}, {one_way['df_error']:.0f}) = "
        f"{one_way['statistic']:.2f}, {p_value(p)}"
    )
    for paired in tests[tests["model"] == "factorial"].to_dict("records"):
        if (paired["p"] < ALPHA) != (p < ALPHA):
            others = {}  # They are checks on the one-way test, which is overruled.
        p, others["its correction for sphericity"] = paired["p"], paired["p_corrected"]
        evidence += f"; with the runs paired, {p_value(p)}"
    return p < ALPHA, (
        f"{title} {'depends' if p < ALPHA else 'does not clearly depend'} on "
        f"{FACTORS[factor].subject}, which explains {one_way['eta_squared']:.1%} of its variance "
        f"({evidence}{_dissent(others, p)})."
    )


def _p_by_model(tests: pd.DataFrame) -> dict[str, float]:
    robust = tests[tests["model"].isin(_ROBUST)]
    return dict(zip(robust["model"], robust["p"], strict=True))


def _dissent(others: dict[str, float], p: float) -> str:
    """Name the other tests that come to the opposite conclusion."""
    differing = [
        f"{name} gives {p_value(own)}"
        for name, own in others.items()
        if pd.notna(own) and (own < ALPHA) != (p < ALPHA)
    ]
    return f", though {listing(differing)}" if differing else ""


def _interaction(tests: pd.DataFrame, factor: str, other: str) -> float:
    """Return p of two factors' interaction, or NaN if it was not tested."""
    terms = f"{factor} × {other}", f"{other} × {factor}"
    return float(tests.loc[tests["term"].isin(terms), "p"].max())


def _order(
    runs: pd.DataFrame,
    factor: str,
    outcome: IndexFacts,
    interactions: dict[str, float],
    clear: bool,
) -> str:
    """Name the best level and its exceptions, unless chance may explain them all."""
    pooled = runs.groupby(factor, sort=False)[outcome.name].mean()
    best = pooled.index[pooled == (pooled.max() if outcome.higher_is_better else pooled.min())]
    name, exceptions, doubtful, scaling = partial(level, factor), "", [], []
    for other, p in interactions.items():
        by_part = runs.pivot_table(outcome.name, other, factor, sort=False)
        cases = reversals(by_part, pooled, outcome.higher_is_better, about=best)
        if cases and p >= ALPHA:
            doubtful.append(FACTORS[other].plural)
        elif cases:
            exceptions += disagreement(other, cases, name, lambda *both: numbers(both, 3))
        elif p < ALPHA:
            scaling.append(FACTORS[other].subject)
    if scaling:
        exceptions += f" The size of the effect depends on {listing(scaling)}."
    if not (clear or exceptions):
        return ""
    if doubtful and not exceptions:
        exceptions = f" The order changes between {listing(doubtful)}, but that may be chance."
    return f" Its mean is best for {listing(map(name, best), 4)}.{exceptions}"


def one_factor_tables(table: pd.DataFrame, title: str) -> list[Block]:
    """Show the tests that take all runs as independent."""
    classic = table[table["model"].isin(["one-way", "trend"])].drop(columns="p_corrected")
    robust = table[table["model"].isin(_ROBUST)].drop(columns="p_corrected")
    return [
        ReportTable(
            f"{title} by one setting at a time, as a factor (one-way) and for k also as a straight "
            "line (trend). η² is the share of variance explained, with its 95% interval.",
            _shown(classic),
        ),
        ReportTable(
            "Tests that do not assume equal variances (Welch's F, which needs variance in every "
            "group) or normal errors (Kruskal–Wallis's H).",
            _shown(robust, "ss", "ss_error", "eta_low", "eta_high").rename(columns={"F": "F or H"}),
            folded="Welch and Kruskal–Wallis tests",
        ),
    ]


def paired_tables(table: pd.DataFrame, pairs: pd.DataFrame) -> list[Block]:
    """Show the tests that pair the runs by their seeds."""
    return [
        ReportTable(
            "The tests above ignore that all settings share each run's seed. This factorial model "
            "takes the runs as repeated measures, and tests each term against its own interaction "
            "with the run. Its η² is partial, and the correction is Greenhouse and Geisser's.",
            _shown(table[table["model"] == "factorial"], "model"),
            folded="Repeated measures",
        ),
        ReportTable(
            "Differences in the mean, first minus second, paired by run. The 95% intervals "
            "(Bonferroni) and p (Holm) are corrected within each factor. d_z is the difference in "
            "standard deviations. The last column says where it has the other sign.",
            pairs.rename(columns={"low": "from", "high": "to", "p_holm": "p"}),
            folded="Pairwise comparisons",
        ),
    ]


def _shown(table: pd.DataFrame, *hidden: str) -> pd.DataFrame:
    alike = ["rows"] if table["rows"].nunique() == 1 else []
    return table.drop(columns=["index", *alike, *hidden]).rename(columns=COLUMNS)
