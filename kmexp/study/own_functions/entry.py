"""A user's own function as a config names it. Nothing here imports or runs the function."""

import logging
import re
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from kmexp.core.engine.user_functions import name_of
from kmexp.errors import KmexpError, unknown_name

_NAME = r"[^\W\d]\w*"
_REFERENCE = re.compile(rf"{_NAME}(\.{_NAME})*:{_NAME}(\.{_NAME})*")
_KEYS = {"indices": ("function", "name", "better"), "init": ("function", "name")}

_log = logging.getLogger(__name__)


class OwnFunction(Struct, frozen=True, omit_defaults=True):
    """An index or a start that the user wrote."""

    name: str  # its column, or its value of `init`, in the result files
    reference: str | None  # "module:function", or None if a callable was given
    better: Literal["higher", "lower"] | None = None  # None for a start
    checksum: str | None = None  # of the code that the reference led to, once a study has read it
    origin: Any = None  # the config's folder, or the callable; a results folder holds neither

    @property
    def label(self) -> str:
        """How messages speak of it."""
        return f"{'start' if self.better is None else 'index'} {self.reference or self.name}"


def is_own(entry: object) -> bool:
    """Whether an entry of `indices` or `init` stands for a function rather than a built-in."""
    return callable(entry) or isinstance(entry, dict) or (isinstance(entry, str) and ":" in entry)


def parse_own(entry: Any, key: str, base: Path) -> OwnFunction:
    """Check an entry of the config's `key`, which is "indices" or "init"."""
    fields = entry if isinstance(entry, dict) else {"function": entry}
    for field in fields:
        if field not in _KEYS[key]:
            raise unknown_name(f"key in {key}", field, _KEYS[key])
    function = fields.get("function")
    if callable(function):
        reference, origin, own_name = None, function, name_of(function).strip("<>")
    elif isinstance(function, str) and _REFERENCE.fullmatch(function):
        reference, origin, own_name = function, base, re.split("[:.]", function)[-1]
    else:
        raise KmexpError(
            f"Cannot read {function!r} in {key} as a function. For the function f in mine.py "
            'beside the config, write { function = "mine:f" }.'
        )
    name = fields.get("name", own_name)
    if not (isinstance(name, str) and name.isidentifier()):
        raise KmexpError(f"{name!r} in {key} is no name. Use letters, digits and underscores.")
    better = _direction(name, fields.get("better")) if key == "indices" else None
    return OwnFunction(name, reference, better, origin=origin)


def _direction(name: str, better: object) -> Literal["higher", "lower"]:
    if better is None:
        _log.warning('Higher values of %s count as better. If not, add better = "lower".', name)
    elif str(better) not in ("higher", "lower"):
        raise KmexpError(
            f'For the index {name}, better must be "higher" or "lower", not {better!r}.'
        )
    return "lower" if better == "lower" else "higher"
