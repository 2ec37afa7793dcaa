"""Which parts a study's report has, and in what order."""

from importlib import import_module

from kmexp.report import paper
from kmexp.report.blocks import Section
from kmexp.report.paper.grid import papers_grid
from kmexp.study.results import Results

# Each part's module and heading, in the report's order.
_PARTS = {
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


def parts_of(results: Results) -> dict[str, str]:
    """Return the names and headings of the parts that belong in this study's report."""
    unrelated = () if papers_grid(results) else paper.OWN_PARTS
    return {name: heading for name, heading in _PARTS.items() if name not in unrelated}


def build(name: str, results: Results, **options: str) -> Section:
    """Build one part. It is imported only now, as SciPy and Matplotlib take a second each."""
    papers = name in paper.OWN_PARTS or (name in paper.EXTENDED_PARTS and papers_grid(results))
    module = import_module(f"kmexp.report.{'paper' if papers else 'parts'}.{name}")
    section: Section = module.section(results, **options)
    return section
