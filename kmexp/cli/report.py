"""The commands that read a folder of results: report, anova, claims and plot."""

from collections.abc import Callable
from pathlib import Path

import click

from kmexp.cli.options import jobs_option
from kmexp.cli.startup import lasting_imports
from kmexp.report.blocks import NotApplicable, Section
from kmexp.report.terminal import terminal

_folder = click.argument(
    "folder", metavar="[DIR]", type=click.Path(path_type=Path), default="results/paper"
)
_format = click.option(
    "--format",
    "file_format",
    type=click.Choice(["png", "svg", "pdf"]),
    default="png",
    show_default=True,
    help="The kind of file for each figure.",
)


@click.command()
@_folder
@_format
@jobs_option
def report(folder: Path, file_format: str, threads: int | None) -> None:
    """Write every table and figure, report.html and report.md.

    DIR is the folder of a study or a fit, by default results/paper. A part that does not apply is
    left out, and the report says why. Vector figures are written beside the PNG files that the
    pages show.

    \b
    Examples:
      kmexp report results/demo
      kmexp report --format pdf
    """
    with lasting_imports():
        from kmexp.api import reports

        document = reports.report(folder, threads=threads)  # this imports each part
    path = reports.write_document(folder, document, file_format)
    click.echo(terminal(document.findings or document.opening))
    click.echo(f"\nWrote {path} and {path.with_suffix('.md')}.")


@click.command()
@_folder
@click.option(
    "--column",
    metavar="NAME",
    help="The column of runs.csv to test, such as ari.  [default: Dunn, else the first index]",
)
@jobs_option
def anova(folder: Path, column: str | None, threads: int | None) -> None:
    """Test whether k, the metric and the start move a score.

    Prints one-way tests and then stricter ones, and writes anova.csv, or with --column NAME
    anova-NAME.csv. DIR is a study's folder, by default results/paper, where the first table is the
    paper's Table I.

    \b
    Examples:
      kmexp anova results/demo
      kmexp anova results/demo --column ari
    """
    with lasting_imports():
        from kmexp.api import reports

    _show("anova", lambda: reports.anova(folder, column=column, threads=threads), folder)


@click.command()
@_folder
@jobs_option
def claims(folder: Path, threads: int | None) -> None:
    """Judge each of the paper's claims by its rule.

    Writes claims.csv. DIR must hold the paper's grid, as the default, results/paper, does. With
    20 runs or more, every ten are one repeat of the paper, and each claim gets the share of
    repeats in which it holds.

    \b
    Example:
      kmexp claims results/replication
    """
    with lasting_imports():
        from kmexp.api import reports

    _show("claims", lambda: reports.claims(folder, threads=threads), folder)


@click.command()
@click.argument("figure", type=click.Choice(["boxplots", "clusters", "voronoi", "convergence"]))
@_folder
@_format
@jobs_option
def plot(figure: str, folder: Path, file_format: str, threads: int | None) -> None:
    """Draw one kind of figure into DIR/figures.

    DIR is the folder of a study or a fit, by default results/paper.

    \b
    boxplots     the index by data set, metric and k
    clusters     each set's best, worst and visual best run; after `fit`, the clustering
    voronoi      the same sites under each metric
    convergence  the error after each iteration

    \b
    Example:
      kmexp plot boxplots results/demo --format pdf
    """
    with lasting_imports():
        from kmexp.api import reports

    _show(figure, lambda: reports.plot(figure, folder, threads=threads), folder, file_format)


def _show(name: str, build: Callable[[], Section], folder: Path, file_format: str = "png") -> None:
    """Print one part of the report and write its files, or say why it does not apply."""
    from kmexp.api.reports import write_section

    try:
        with lasting_imports():
            section = build()
    except NotApplicable as reason:
        click.echo(terminal([f"Left out: {name}. {reason}"]))
        return
    paths = write_section(folder, section, file_format)
    if text := terminal([*section.findings, *section.blocks]):
        click.echo(f"{text}\n")
    for path in paths:
        click.echo(f"Wrote {path}")
