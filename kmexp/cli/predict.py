"""`kmexp predict`."""

import sys
from pathlib import Path

import click

from kmexp.cli.options import decimal_option, jobs_option
from kmexp.cli.startup import lasting_imports


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("file")
@click.option("--out", metavar="FILE", default="-", help="Write here.  [default: standard output]")
@decimal_option
@jobs_option
def predict(folder: Path, file: str, out: str, decimal: str | None, threads: int | None) -> None:
    """Give new rows the clusters of an earlier fit.

    DIR is the folder that `kmexp fit` wrote. FILE is any table with the columns that the fit used.
    Its rows are written as CSV, with `cluster`, `distance_to_center` and `far_from_clusters` added.
    Notes on blanks, unseen categories and far rows go to standard error.

    \b
    Example:
      kmexp predict results/customers february.csv --out february-clusters.csv
    """
    with lasting_imports():
        from kmexp.api.predicting import predict_file

    target = sys.stdout.buffer if out == "-" else Path(out)
    predict_file(folder, file, target, decimal=decimal, threads=threads)
    sys.stdout.flush()  # click ends quietly on a closed pipe, and Python at its exit does not
    if out != "-":
        click.echo(f"Wrote {out}.", err=True)
