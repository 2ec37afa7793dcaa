"""`kmexp run`."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

import click

from kmexp.cli.console import progress_bar
from kmexp.cli.options import jobs_option
from kmexp.cli.startup import lasting_imports


@click.command()
@click.option(
    "--config",
    metavar="FILE|NAME",
    required=True,
    help="A TOML file, or the name of a built-in config, such as paper or demo.",
)
@click.option("--out", metavar="DIR", help="Write here.  [default: results/<config's name>]")
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")
@click.option(
    "--force", is_flag=True, help="Replace a different study, or write beside other files."
)
def run(
    config: str, out: str | None, threads: int | None, scheduler: str | None, force: bool
) -> None:
    """Run every fit of a study and write its result files.

    After an interruption, the same command resumes.

    \b
    Examples:
      kmexp run --config demo
      kmexp run --config configs/paper.toml --out results/again --jobs 2
    """
    with lasting_imports():
        from kmexp.report.run_summary import run_summary
        from kmexp.study.runner import run_study

    try:
        with _without_dask_tracebacks(), progress_bar("fits") as progress:
            folder = run_study(config, out, threads, scheduler, force, progress)
    except KeyboardInterrupt:
        click.echo("\nInterrupted. Finished fits are saved: the same command resumes.", err=True)
        raise SystemExit(130) from None
    click.echo(run_summary(folder))
    click.echo(f"\nNext: kmexp report {shlex.quote(folder.as_posix())}")


@contextmanager
def _without_dask_tracebacks() -> Iterator[None]:
    """Hide the traceback that Dask logs on losing the scheduler. The command reports that."""

    def is_plain(record: logging.LogRecord) -> bool:
        return record.exc_info is None

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)
