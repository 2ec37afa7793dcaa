"""The analysis of variance as the paper has it: Table I, with and without Canberra."""

from kmexp.report.blocks import Section
from kmexp.report.parts import anova
from kmexp.study.results import Results


def section(results: Results, column: str | None = None) -> Section:
    """Repeat the general part's tests of k and of the metric without Canberra."""
    part = anova.section(results, column, without_metric="canberra")
    if column in (None, "dunn"):
        part.blocks.insert(
            0,
            "The paper's Table I is the test of Dunn by k, with and without Canberra. The paper "
            "calls it both a one-way ANOVA and a correlation, so the trend is given too.",
        )
    return part
