"""`kmexp score`."""

import json

import click

from kmexp.cli.startup import lasting_imports
from kmexp.cli.table_options import table_options


@click.command()
@table_options(scale="none")
@click.option("--labels", metavar="COLUMN", required=True, help="Each row's cluster, in any words.")
@click.option(
    "--index",
    "indices",
    metavar="I",
    multiple=True,
    default=("dunn", "silhouette", "davies_bouldin", "calinski_harabasz"),
    show_default=True,
    help="An index to compute; gdi11 to gdi63 also exist. Repeat for several.",
)
@click.option("--sample", metavar="N", type=int, help="Estimate pairwise indices on N rows.")
def score(
    file: str,
    columns: list[str] | None,
    scale: str,
    decimal: str | None,
    metric: str,
    as_json: bool,
    labels: str,
    indices: tuple[str, ...],
    sample: int | None,
    **later: object,
) -> None:
    """Score a clustering that is a column of a table.

    Values are exact unless --sample is given. An exact silhouette looks at every pair of rows.

    \b
    Examples:
      kmexp score results/customers/labels.csv --labels cluster
      kmexp score iris --labels class --index dunn --metric manhattan --json
    """
    with lasting_imports():
        from kmexp.data.catalogue.sets import CATALOGUE
        from kmexp.study.score import score_table
        from kmexp.wording import printable

    place = {"name": file} if file in CATALOGUE else {"path": file, "labels": labels}
    entry = {**place, "columns": columns, "scale": scale, "decimal": decimal}
    scores = score_table(entry, metric, indices, sample)
    for note in scores.notes:
        click.echo(printable(note), err=True)
    if as_json:
        click.echo(json.dumps(scores.values))
        return
    for index, value in scores.values.items():
        click.echo(f"{index:<18} {'undefined' if value is None else f'{value:.10g}'}")
