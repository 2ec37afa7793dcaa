"""Reporting on a folder of results, as a whole or one part at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from kmexp.core.engine.threads import using
from kmexp.errors import unknown_name
from kmexp.limits import reporting_memory
from kmexp.report.blocks import Document, Section
from kmexp.report.contents import build
from kmexp.report.document import compose
from kmexp.report.fit.clusters_file import CLUSTERS, cluster_columns
from kmexp.report.fit.verdict import noun_for
from kmexp.report.output import PAGE, document_files, section_files, write_files
from kmexp.selection.choice import Choice
from kmexp.study.results import Results
from kmexp.study.saved_profile import read_profile

Folder = str | PathLike[str]

# Each kind of figure, and the part of the report that draws it.
_FIGURES = {
    "boxplots": "boxplots",
    "clusters": "best_and_worst",
    "voronoi": "voronoi",
    "convergence": "convergence",
}


def write_report(folder: Folder, *, format: str = "png", threads: int | None = None) -> Path:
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


def report(folder: Folder, *, threads: int | None = None) -> Document:
    """Compose the whole report on a study or a fit. Nothing is drawn or written yet."""
    with _opened(folder, threads) as results:
        return compose(results) if results.choice is None else _fit_report(results, results.choice)


def anova(folder: Folder, *, column: str | None = None, threads: int | None = None) -> Section:
    """Analyse the variance of a column of runs.csv, by default the study's main index.

    Like `claims` and `plot`, this raises NotApplicable if the study cannot give that part.
    """
    with _opened(folder, threads) as results:
        return build("anova", results, **({} if column is None else {"column": column}))


def claims(folder: Folder, *, threads: int | None = None) -> Section:
    """Judge each of the paper's claims, from a study of the paper's grid."""
    with _opened(folder, threads) as results:
        return build("claims", results)


def plot(figure: str, folder: Folder, *, threads: int | None = None) -> Section:
    """Compose one kind of figure: "boxplots", "clusters", "voronoi" or "convergence"."""
    if figure not in _FIGURES:
        raise unknown_name("figure", figure, _FIGURES)
    with _opened(folder, threads) as results:
        if figure == "clusters" and (choice := results.choice):
            from kmexp.report.fit.pictures import all_pictures

            pictures = all_pictures(read_profile(results), noun_for(choice), f"-k{choice.k}")
            return Section(blocks=[*pictures])
        return build(_FIGURES[figure], results)


def write_document(folder: Folder, document: Document, format: str = "png") -> Path:
    """Write what `report` gave into its folder, and return report.html's path."""
    with reporting_memory():
        write_files(Path(folder), document_files(document, format))
    return Path(folder, PAGE)


def write_section(folder: Folder, section: Section, format: str = "png") -> list[Path]:
    """Write the files of what `anova`, `claims` or `plot` gave, and return their paths."""
    return write_files(Path(folder), section_files(section, format))


@contextmanager
def _opened(folder: Folder, threads: int | None) -> Iterator[Results]:
    with using(threads), reporting_memory():
        yield Results.open(folder)


def _fit_report(results: Results, choice: Choice) -> Document:
    from kmexp.report.fit.page import fit_document  # `anova` and `claims` need no Matplotlib

    profile = read_profile(results)
    document = fit_document(choice, profile)
    # The user may have edited this file, so it is written only where there is none.
    if not (results.folder / CLUSTERS).exists():
        first_section = next(iter(document.sections.values()))
        first_section.files[CLUSTERS] = cluster_columns(choice, profile)
    return document
