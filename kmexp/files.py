"""Paths, the system's refusals, and writing a file so that it is either whole or untouched."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from kmexp.errors import KmexpError

TEMPORARY_SUFFIX = ".kmexp-tmp"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write. It takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with the same line ends on every system."""
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path lies below a folder, once links and `..` are followed."""
    return folder.resolve() in path.resolve().parents


def as_path(folder: object) -> Path:
    """A folder that was given as text or as a path."""
    if not isinstance(folder, str | PathLike):
        raise KmexpError(f"A folder is named by a path, not by a {type(folder).__name__}.")
    return Path(folder)


@contextmanager
def reporting_refusals() -> Iterator[None]:
    """Turn the system's refusal of a file in the block into a KmexpError that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader, such as `head`, has left, which is nobody's mistake.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise KmexpError(f"{place}{error.strerror or error}.") from error
