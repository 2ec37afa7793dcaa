"""The `kmexp` command. Subcommands import what they need when called, so `--help` is instant."""

from typing import Any

import click

from kmexp.cli.console import speaking_for
from kmexp.cli.fetch import fetch
from kmexp.cli.fit import fit
from kmexp.cli.predict import predict
from kmexp.cli.report import anova, claims, plot, report
from kmexp.cli.run import run
from kmexp.cli.score import score
from kmexp.errors import KmexpError
from kmexp.files import reporting_refusals
from kmexp.limits import reporting_memory


class _Commands(click.Group):
    """Turns users' mistakes and the system's refusals into one message, with no traceback."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            ctx.with_resource(speaking_for(command))
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with reporting_refusals(), reporting_memory():
                return super().invoke(ctx)
        except KmexpError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kmexp")
def main() -> None:
    """Evaluate k-means: run a study, test its claims, or cluster your own table.

    \b
    Examples:
      kmexp run --config demo && kmexp report results/demo
      kmexp fit customers.csv
    """


main.add_command(fetch)
main.add_command(run)
main.add_command(report)
main.add_command(anova)
main.add_command(claims)
main.add_command(plot)
main.add_command(fit)
main.add_command(predict)
main.add_command(score)
