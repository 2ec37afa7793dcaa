"""What commands show beside their results: the library's notices, flags and progress."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from kmexp.wording import as_keyword, option_style, printable

_FLAGS = {"threads": "jobs"}  # keywords whose flag has another name
_OF_FETCH = {"mirror": "kmexp fetch --mirror", "data_dir": "kmexp fetch --data-dir"}


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage()), err=True)


@contextmanager
def speaking_for(command: click.Command) -> Iterator[None]:
    """Show the library's notices, and have its messages name this command's flags."""
    flags = {flag.lstrip("-"): flag for parameter in command.params for flag in parameter.opts}

    def as_flag(name: str, value: object) -> str:
        if (flag := flags.get(_FLAGS.get(name, name).replace("_", "-"))) is None:
            return _OF_FETCH.get(name) or as_keyword(name, value)  # or a key of a config
        return flag if value is None or value is True else f"{flag} {value}"

    # A redirected stream may have an encoding that lacks η or a user's letters.
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("kmexp"), _ToStandardError()
    level, token = logger.level, option_style.set(as_flag)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        option_style.reset(token)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and the total. Only a terminal gets a bar."""
    bars: list[Any] = []

    def show(done: int, total: int) -> None:
        if not bars:
            from tqdm import tqdm

            bars.append(stack.enter_context(tqdm(total=total, initial=done, unit=f" {unit}")))
        bars[0].update(done - bars[0].n)

    with ExitStack() as stack:
        yield show if sys.stderr.isatty() else lambda done, total: None
