"""`kmexp fetch`."""

import click


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--list", "list_only", is_flag=True, help="Show the catalogue and fetch nothing.")
@click.option(
    "--mirror",
    metavar="DIR|URL",
    help="Take files from here and nowhere else.  [default: $KMEXP_MIRROR]",
)
@click.option(
    "--data-dir", metavar="DIR", help="Keep files here.  [default: $KMEXP_DATA_DIR, or data]"
)
def fetch(
    names: tuple[str, ...], list_only: bool, mirror: str | None, data_dir: str | None
) -> None:
    """Download data sets and check them. The default is s1 s2 s3 s4.

    A NAME is a set, or one of the groups sipu, fcps, graves, other, uci, wut and all.

    \b
    Examples:
      kmexp fetch
      kmexp fetch iris wine --mirror ~/kmexp-files
      kmexp fetch fcps
      kmexp fetch --list
    """
    from kmexp.data.catalogue.sets import CATALOGUE, expand, load, status

    for name in expand(names or (["all"] if list_only else ["s1", "s2", "s3", "s4"])):
        state, entry = status(name, data_dir), CATALOGUE[name]
        if state == "absent" and not list_only:
            load(name, mirror=mirror, data_dir=data_dir)
            state = "fetched"
        shape = f"{entry.points:,} x {len(entry.features)}, {entry.classes} classes"
        click.echo(f"{name:<16} {state:<8} {entry.group:<6} {shape}: {entry.character}")
