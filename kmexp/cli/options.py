"""The options that several commands share."""

import csv
from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])

decimal_option = click.option(
    "--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."
)
jobs_option = click.option(
    "--jobs",
    "threads",
    metavar="N",
    type=click.IntRange(min=1),
    help="The most cores to use.  [default: all]",
)


def table_options(scale: str) -> Callable[[Command], Command]:
    """Add FILE and the options that `fit` and `score` share. `scale` is the default scaling."""
    scales = "none (default)" if scale == "none" else f"{scale} (default), none"
    options = (
        click.argument("file"),
        click.option(
            "--columns",
            metavar="A,B",
            multiple=True,
            callback=lambda context, parameter, lists: _names(lists) or None,
            help="The features.  [default: all measurements]",
        ),
        click.option(
            "--exclude",
            metavar="A,B",
            multiple=True,
            callback=lambda context, parameter, lists: _names(lists),
            help="Columns that are not to be features.",
        ),
        click.option(
            "--scale", metavar="S", default=scale, help=f"{scales}, standard, minmax or log."
        ),
        click.option(
            "--missing",
            metavar="CODE",
            multiple=True,
            callback=lambda context, parameter, codes: _codes(codes),
            help="A code for a missing value, or none.  [default: codes such as 9999 are found]",
        ),
        decimal_option,
        click.option(
            "--metric",
            metavar="M",
            default="euclidean",
            help="euclidean (default), manhattan, chebyshev, canberra, cosine, pearson, spearman.",
        ),
        jobs_option,
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    )

    def add_to(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add_to


def _names(lists: tuple[str, ...]) -> list[str]:
    """Split each list as a line of CSV, so that a name with a comma can be given in quotes."""
    lines = (" ".join(names.split()) for names in lists)
    return [name for line in csv.reader(lines, skipinitialspace=True) for name in line if name]


def _codes(codes: tuple[str, ...]) -> str | list[str] | None:
    names = _names(codes)
    return names[0] if len(names) == 1 else names or None
