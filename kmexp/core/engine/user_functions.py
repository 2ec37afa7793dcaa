"""Calls a start or an index that the user wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kmexp.errors import KmexpError


def name_of(function: Callable[..., object]) -> str:
    """Return the name of a function, of a `functools.partial` of one, or of an object's class."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def call_users(function: Callable[..., Any], what: str, *arguments: object) -> Any:
    """Call `function` with its arrays read-only. If it fails, raise an error that names `what`."""
    try:
        return function(*map(_read_only, arguments))
    except MemoryError:
        raise
    except Exception as error:
        raise KmexpError(f"{what} failed with {type(error).__name__}: {error}") from error


def _read_only(argument: object) -> object:
    """Make an array read-only. Other fits share it, so a write would change their results."""
    if isinstance(argument, np.ndarray):
        argument = argument.view()
        argument.flags.writeable = False
    return argument
