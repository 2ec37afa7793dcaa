"""Saying in one line what went wrong in a user's code, and where."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kmexp.errors import KmexpError


def is_users_file(file: str) -> bool:
    """Whether a source file belongs neither to Python, to an installed package nor to kmexp."""
    places = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    places.append(Path(__file__).parents[2])
    return not file.startswith("<frozen") and not any(map(Path(file).is_relative_to, places))


def place_in_users_code(error: BaseException | None) -> str:
    """The last line of the user's that an error passed, as " (mine.py, line 4)", or else ""."""
    for frame in reversed(traceback.extract_tb(error.__traceback__ if error else None)):
        if is_users_file(frame.filename):
            return f" ({Path(frame.filename).name}, line {frame.lineno})"
    return ""


@contextmanager
def loading(label: str) -> Iterator[None]:
    """Turn whatever goes wrong while a function is imported into one message."""
    try:
        yield
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, KmexpError) else f"{type(error).__name__}: "
        cause = " ".join(f"{kind}{error}".split()).rstrip(".:") + place_in_users_code(error)
        raise KmexpError(f"Cannot load the {label}: {cause}.") from error
