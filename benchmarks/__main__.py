"""Print the benchmark tables as Markdown."""

import os
import platform
from importlib.metadata import version

import click

from benchmarks import commands, interfaces, library, many_features, quality, reading, survey
from kmexp.core.engine.threads import cores

RACES = {
    "fit": commands.fit,
    "reading": reading.reading,
    "interfaces": interfaces.interfaces,
    "study": commands.study,
    "embeddings": many_features.embeddings,
    "noise": many_features.noise,
    "threads": many_features.crowding,
    "kmeans": library.kmeans,
    "metrics": library.metrics,
    "refined": library.refined,
    "indices": library.indices,
    "scaling": library.scaling,
}
SURVEYS = {
    "answers": quality.answers,
    "verdicts": quality.verdicts,
    "awkward": survey.awkward_inputs,
}
PACKAGES = "numba", "numpy", "scikit-learn", "faiss-cpu", "genieclust", "bkmeans"


def print_table(rows):
    for number, row in enumerate(rows):
        if number == 0:
            click.echo(f"\n| {' | '.join(row)} |\n{'|---' * len(row)}|")
        click.echo(f"| {' | '.join(row.values())} |")


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice([*RACES, *SURVEYS]))
def main(groups):
    """Run the named GROUPS, by default all. Nothing else should be running."""
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    click.echo(f"{cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    click.echo(packages)
    if forced := os.environ.get("OPENBLAS_CORETYPE"):
        click.echo(f"OPENBLAS_CORETYPE={forced} may slow the peers. Unset it.", err=True)
    groups = groups or [*RACES, *SURVEYS]
    print_table(row for name in groups if name in RACES for row in RACES[name]())
    for name in groups:
        if name in SURVEYS:
            print_table(SURVEYS[name]())


main()
