"""`kmexp fit`."""

import json

import click

from kmexp.cli.startup import lasting_imports
from kmexp.cli.table_options import table_entry, table_options


@click.command()
@table_options
@click.option("-k", metavar="K", help="3, 2..10 or 2,3.  [default: 2..10]")
@click.option("--labels", metavar="COLUMN", help="True classes, only to compare the result with.")
@click.option("--init", metavar="I", help="refined (default), random, uniform, kmeans++ or maxmin.")
@click.option("--center", metavar="C", help="auto (default), mean or median.")
@click.option("--runs", metavar="N", type=int, help="Runs per k.  [default: 3 if refined, else 10]")
@click.option("--seed", metavar="S", type=int, help="The seed of every draw.  [default: 0]")
@click.option("--out", metavar="DIR", help="Write here.  [default: results/<file's name>]")
@click.option("--force", is_flag=True, help="Replace a study, or write beside other files.")
def fit(
    file: str,
    columns: str | None,
    scale: str,
    decimal: str | None,
    metric: str,
    as_json: bool,
    k: str | None,
    labels: str | None,
    out: str | None,
    force: bool,
    **settings: str | int | None,
) -> None:
    """Cluster a table, recommend k, and write labels.csv and a report.

    FILE is a table (CSV, TSV, text, xlsx, npy or Parquet) or a name from `kmexp fetch --list`.
    Running it again replaces its earlier output, and touches no other file.

    \b
    Examples:
      kmexp fit customers.csv
      kmexp fit customers.xlsx -k 2..6 --columns age,income --scale standard
    """
    with lasting_imports():
        from kmexp.api.reports import write_report
        from kmexp.study.files.manifest import LABELS
        from kmexp.study.fit import fit_table
        from kmexp.study.fit_summary import fit_json, fit_text
        from kmexp.wording import printable

    entry = table_entry(file, columns, labels, scale, decimal)
    grid = {**settings, "metrics": metric, "k": None if k is None else k.split(",")}
    results = fit_table(entry, grid, out, force, progress=True)
    choice, config = results.choice, results.config
    assert choice is not None
    click.echo(json.dumps(fit_json(choice, config)) if as_json else fit_text(choice, config))
    if as_json:
        for sentence in (*choice.notes, *choice.warnings):
            click.echo(printable(sentence), err=True)
    click.echo(
        f"\nWrote {results.folder / LABELS} and {write_report(results.folder)}.", err=as_json
    )
