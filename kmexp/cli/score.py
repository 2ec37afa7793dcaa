"""`kmexp score`."""

import json
from typing import Any

import click

from kmexp.cli.options import table_options
from kmexp.cli.startup import lasting_imports
from kmexp.wording import printable


@click.command()
@click.option(
    "--labels",
    metavar="COLUMN",
    required=True,
    multiple=True,
    help="Each row's cluster, in numbers or words. Repeat it to compare several clusterings.",
)
@click.option("--truth", metavar="COLUMN", help="True classes to compare each clustering with.")
@click.option(
    "--noise",
    metavar="LABEL|none",
    default="-1",
    show_default=True,
    help="The label of rows that are in no cluster. They are left out.",
)
@click.option(
    "--index",
    "indices",
    metavar="I",
    multiple=True,
    default=("dunn", "silhouette", "davies_bouldin", "calinski_harabasz"),
    show_default=True,
    help="An index to compute; gdi11 to gdi63 also exist. Repeat it for several.",
)
@click.option("--sample", metavar="N", type=int, help="Estimate pairwise indices on N rows.")
@table_options(scale="none")
def score(file: str, as_json: bool, **options: Any) -> None:
    """Score or compare clusterings that are columns of a table.

    Values are exact unless --sample is given. An exact silhouette looks at every pair of rows.

    \b
    Examples:
      kmexp score results/customers/labels.csv --labels cluster --scale standard
      kmexp score compared.csv --labels kmeans --labels dbscan --truth species
      kmexp score iris --labels class --index dunn --metric manhattan --json
    """
    with lasting_imports():
        from kmexp.api.scoring import score_table
        from kmexp.report.scores import score_text

    scores = score_table(file, **options)
    for note in scores.notes:
        click.echo(printable(note), err=True)
    # The JSON has no place for the comparisons between clusterings, so they go beside the notes.
    if not as_json or scores.agreements:
        click.echo(score_text(scores), err=as_json)
    if as_json:
        click.echo(json.dumps(scores.as_json()))
