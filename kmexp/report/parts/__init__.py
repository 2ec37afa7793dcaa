"""The report's parts. Each module has `section(results)`, which may raise NotApplicable."""

from importlib import import_module

from kmexp.report.blocks import Section
from kmexp.study.results import Results

# Module and heading, in the report's order.
PARTS = {
    "claims": "The paper's claims",
    "index_league": "Which index finds the true k?",
    "boxplots": "The index by data set, metric and k",
    "anova": "Analysis of variance",
    "clusterings": "The clusters found",
    "best_and_worst": "Best, worst and visual best",
    "start_league": "Which start and metric find the true centers?",
    "convergence": "Convergence",
    "voronoi": "The metrics' cells",
}


def build(name: str, results: Results, **options: str) -> Section:
    """Parts are imported when wanted: SciPy's statistics and Matplotlib take a second each."""
    section: Section = import_module(f"{__name__}.{name}").section(results, **options)
    return section
