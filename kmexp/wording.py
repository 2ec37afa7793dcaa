"""Pieces of the sentences that every layer writes for users."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar


def as_keyword(name: str, value: object = None) -> str:
    """An option as it is written in Python or in a config: `columns=` or `decimal=','`."""
    return f"`{name}=`" if value is None else f"`{name}={value!r}`"


# The command line sets this, so that its users read about flags.
option_style: ContextVar[Callable[[str, object], str]] = ContextVar("style", default=as_keyword)


def option(name: str, value: object = None) -> str:
    """An option, with or without a value, as the current user would type it."""
    return option_style.get()(name, value)


def listing(items: Iterable[object], most: int = 20) -> str:
    """Items as in a sentence: "a", "a and b", "a, b and c", or "a, b and 9 more"."""
    *others, last = map(str, items)
    if len(others) >= most:
        others, last = others[: most - 1], f"{len(others) + 2 - most:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    """A count and its noun: "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """The text without line breaks, or codes that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
