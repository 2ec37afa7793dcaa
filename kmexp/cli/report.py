"""The commands that read a finished study: report, anova, claims and plot."""

from pathlib import Path

import click

from kmexp.cli.startup import lasting_imports

_folder = click.argument(
    "folder", metavar="[DIR]", type=click.Path(path_type=Path), default="results/paper"
)


@click.command()
@_folder
def report(folder: Path) -> None:
    """Write every table and figure, report.html and report.md.

    DIR is a study's folder, by default results/paper. A part that does not apply to the study is
    left out, and the report says why.

    \b
    Example:
      kmexp report results/demo
    """
    with lasting_imports():
        from kmexp.report.document import compose, publish
        from kmexp.report.text import terminal
        from kmexp.study.results import Results

        results = Results.open(folder)
        document = compose(results)  # imports each part
    path = publish(results, document)
    click.echo(terminal(document.findings or [document.about]))
    click.echo(f"\nWrote {path} and {path.with_suffix('.md')}.")


@click.command()
@_folder
def anova(folder: Path) -> None:
    """Test whether k, the metric and the start move the index.

    Prints the paper's Table I and then stricter tests, and writes anova.csv. DIR is a study's
    folder, by default results/paper.

    \b
    Example:
      kmexp anova results/demo
    """
    _show("anova", folder)


@click.command()
@_folder
def claims(folder: Path) -> None:
    """Judge each of the paper's claims by its rule.

    Writes claims.csv. DIR must hold the paper's grid, as the default, results/paper, does. With
    20 runs or more, every ten are one repeat of the paper, and each claim gets the share of
    repeats in which it holds.

    \b
    Example:
      kmexp claims results/replication
    """
    _show("claims", folder)


@click.command()
@click.argument("figure", type=click.Choice(["boxplots", "clusters", "voronoi", "convergence"]))
@_folder
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["png", "svg", "pdf"]),
    default="png",
    show_default=True,
    help="The kind of file to write.",
)
def plot(figure: str, folder: Path, file_format: str) -> None:
    """Draw one kind of figure into DIR/figures.

    DIR is a study's folder, by default results/paper.

    \b
    boxplots     the index by data set, metric and k
    clusters     each set's best, worst and visual best run; after `fit`, the clustering
    voronoi      the same sites under each metric
    convergence  the error after each iteration

    \b
    Example:
      kmexp plot boxplots results/demo --format pdf
    """
    _show(figure, folder, file_format)


def _show(name: str, folder: Path, file_format: str = "png") -> None:
    with lasting_imports():
        from kmexp.report.blocks import NotApplicable
        from kmexp.report.output import write_figures, write_tables
        from kmexp.report.parts import build
        from kmexp.report.text import terminal
        from kmexp.study.results import Results

        results = Results.open(folder)
        part = {"clusters": "clusterings" if results.choice else "best_and_worst"}.get(name, name)
        try:
            section = build(part, results)
        except NotApplicable as reason:
            click.echo(terminal([f"Left out: {name}. {reason}"]))
            return
    paths = write_tables(results, section) + write_figures(results, section, file_format)
    if text := terminal([*section.findings, *section.blocks]):
        click.echo(f"{text}\n")
    for path in paths:
        click.echo(f"Wrote {path}")
