"""Reporting on a folder of results, as a whole or one part at a time."""

from pathlib import Path

from kmexp.core.engine.threads import using
from kmexp.errors import unknown_name
from kmexp.report.blocks import Document, Section
from kmexp.report.contents import build
from kmexp.report.document import compose
from kmexp.report.fit.clusters_file import CLUSTERS, cluster_columns
from kmexp.report.fit.verdict import noun_for
from kmexp.report.output import PAGE, document_files, section_files, write_files
from kmexp.selection.choice import Choice
from kmexp.study.results import Results
from kmexp.study.saved_profile import read_profile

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
    return write_document(folder, report(folder, threads=threads), format)


def report(folder: str | Path, *, threads: int | None = None) -> Document:
    """The whole report on a folder, not yet written."""
    results = Results.open(folder)
    with using(threads):
        if not isinstance(results.choice, Choice):
            return compose(results)
        from kmexp.report.fit.page import fit_document

        profile = read_profile(results)
    document = fit_document(results.choice, profile)
    # A fit writes this file, and its user may edit it. Only a format 1 folder began without it.
    if not (results.folder / CLUSTERS).exists():
        first_section = next(iter(document.sections.values()))
        first_section.files[CLUSTERS] = cluster_columns(results.choice, profile)
    return document


def write_document(folder: str | Path, document: Document, format: str = "png") -> Path:
    """Write what `report` gave into its folder, and return report.html's path."""
    write_files(Path(folder), document_files(document, format))
    return Path(folder, PAGE)


def write_section(folder: str | Path, section: Section, format: str = "png") -> list[Path]:
    """Write the files of what `anova`, `claims` or `plot` gave, and return their paths."""
    return write_files(Path(folder), section_files(section, format))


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
        if figure == "clusters" and isinstance(results.choice, Choice):
            from kmexp.report.fit.pictures import all_pictures

            noun, suffix = noun_for(results.choice), f"-k{results.choice.k}"
            return Section(blocks=[*all_pictures(read_profile(results), noun, suffix)])
        return build(_FIGURES[figure], results)
