"""The argument and options with which `fit` and `score` name a table."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])

_OPTIONS = (
    click.argument("file"),
    click.option("--columns", metavar="A,B", help="The features.  [default: all measurements]"),
    click.option(
        "--scale", metavar="S", default="none", help="none (default), standard or minmax."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."),
    click.option(
        "--metric",
        metavar="M",
        default="euclidean",
        help="euclidean (default), manhattan, chebyshev, canberra, cosine, pearson or spearman.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


def table_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def table_entry(
    file: str, columns: str | None, labels: str | None, scale: str, decimal: str | None
) -> dict[str, Any]:
    """The table as an entry of a config's `datasets`. A file wins over a catalogue name."""
    import csv
    from pathlib import Path

    from kmexp.data.catalogue.sets import CATALOGUE

    # Read as a line of CSV, so that a name with a comma can be given in quotes.
    names = (
        next(csv.reader([" ".join(columns.split())], skipinitialspace=True)) if columns else None
    )
    entry = {"columns": names, "labels": labels, "scale": scale, "decimal": decimal}
    if file in CATALOGUE and not Path(file).is_file():
        return {"name": file, **entry, "labels": None if labels == "class" else labels}
    return {"path": file, **entry}
