"""Reporting on a folder of results, as a whole or one part at a time."""

from pathlib import Path

from kmexp.core.engine.threads import using
from kmexp.errors import unknown_name
from kmexp.report.blocks import Document, Section
from kmexp.report.document import compose
from kmexp.report.output import write_document
from kmexp.report.parts import build
from kmexp.study.results import Results

# Each kind of figure, and the part of the report that draws it.
_FIGURES = {
    "boxplots": "boxplots",
    "clusters": "best_and_worst",
    "voronoi": "voronoi",
    "convergence": "convergence",
}


def write_report(folder: str | Path, *, format: str = "png", threads: int | None = None) -> Path:
    """Write report.html, report.md and every table and figure, and return report.html's path.

    Parameters
    ----------
    folder : str or Path
        A folder that `run_study` or `Clustering.save` has written, or their commands.
    format : {"png", "svg", "pdf"}
        With "svg" or "pdf", every figure is also written as a vector, beside the PNG file that
        the pages show.
    threads : int, optional
        The most threads to use. By default, all that the process may.
    """
    return write_document(Path(folder), report(folder, threads=threads), format)


def report(folder: str | Path, *, threads: int | None = None) -> Document:
    """The whole report on a folder, not yet written."""
    with using(threads):
        return compose(Results.open(folder))


def anova(folder: str | Path, *, column: str | None = None) -> Section:
    """The analysis of variance of a column of runs.csv, by default the study's main index.

    Like `claims` and `plot`, this raises NotApplicable if the study cannot give that part.
    """
    return build("anova", Results.open(folder), **({} if column is None else {"column": column}))


def claims(folder: str | Path) -> Section:
    """The verdict on each of the paper's claims, from a study of the paper's grid."""
    return build("claims", Results.open(folder))


def plot(figure: str, folder: str | Path, *, threads: int | None = None) -> Section:
    """One kind of figure: "boxplots", "clusters", "voronoi" or "convergence"."""
    if figure not in _FIGURES:
        raise unknown_name("figure", figure, _FIGURES)
    results = Results.open(folder)
    with using(threads):
        if figure == "clusters" and results.choice:
            return build("clusterings", results)
        return build(_FIGURES[figure], results)
