"""`kmexp fit`."""

import json
from typing import Any

import click

from kmexp.cli.options import table_options
from kmexp.cli.startup import lasting_imports
from kmexp.wording import printable


@click.command()
@table_options(scale="auto")
@click.option("-k", metavar="K", help="3, 2..10 or 2,3.  [default: chosen, with no fixed range]")
@click.option("--labels", metavar="COLUMN", help="True classes, only to compare the result with.")
@click.option(
    "--init",
    metavar="I",
    default="refined",
    help="refined (default), random, uniform, kmeans++ or maxmin.",
)
@click.option("--center", metavar="C", default="auto", help="auto (default), mean or median.")
@click.option("--runs", metavar="N", type=int, help="The runs to try at each k; the best is kept.")
@click.option("--seed", metavar="S", default=0, show_default=True, help="The seed of every draw.")
@click.option("--out", metavar="DIR", help="Write here.  [default: results/<file's name>]")
@click.option("--force", is_flag=True, help="Replace a study, or write beside other files.")
def fit(file: str, out: str | None, force: bool, as_json: bool, **options: Any) -> None:
    """Cluster a table, choosing its scale and k, and write labels.csv and a report.

    FILE is a table (CSV, TSV, text, ARFF, xlsx, npy or Parquet) or a name from `kmexp fetch
    --list`. Running it again replaces its earlier output, and touches no other file.

    \b
    Examples:
      kmexp fit customers.csv
      kmexp fit customers.xlsx -k 2..6 --columns age,income --scale standard
    """
    with lasting_imports():
        from kmexp.api import fitting
        from kmexp.report.output import PAGE
        from kmexp.study.files.manifest import LABELS

    folder = fitting.folder_for(file, out, force)
    found = fitting.fit(file, **options)
    found.save(folder, force=force, threads=options["threads"])
    click.echo(json.dumps(found.to_dict()) if as_json else f"{found}\n")
    if as_json:
        for sentence in (*found.notes, *found.warnings):
            click.echo(printable(sentence), err=True)
    click.echo(f"Wrote {folder / LABELS} and {folder / PAGE}.", err=as_json)
