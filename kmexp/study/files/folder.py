"""A results folder: whether a study may be written to it, and the lock that keeps others out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kmexp.errors import KmexpError
from kmexp.files import TEMPORARY_SUFFIX
from kmexp.study.files.manifest import MANIFEST, Manifest, manifest_if_readable
from kmexp.study.files.moves import PLAN, undo_moves
from kmexp.study.files.ownership import OWN_FILES
from kmexp.wording import listing, option

UNFINISHED = "kmexp-unfinished"  # the subfolder in which a study grows
_LOCK = ".kmexp-lock"
# File managers leave these in any folder that they show.
_CLUTTER = {".ds_store", ".localized", "icon\r", "thumbs.db", "ehthumbs.db", "desktop.ini"}
_CLUTTER |= {".directory", ".gitkeep", ".ipynb_checkpoints"}


def is_clutter(path: Path) -> bool:
    """Whether a file is one that other programs leave behind unasked, such as .DS_Store."""
    return path.name.casefold() in _CLUTTER or path.name.startswith("._")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep every other kmexp from writing to the folder."""
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise KmexpError(f"Another kmexp is writing to {folder}. Wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()


def recover(folder: Path) -> None:
    """Bring the earlier results back whole, if a kmexp was killed while it was replacing them."""
    if (folder / PLAN).exists():
        with locked(folder):
            undo_moves(folder)


def require_free(folder: Path, manifest: Manifest) -> None:
    """Refuse a folder that holds anything but this same study. A fit may replace any fit."""
    cure = f"Choose another {option('out')}, or pass {option('force', True)}"
    # An unfinished study is the later one, and whoever began it agreed to replace the other.
    place = next((p for p in (folder / UNFINISHED, folder) if (p / MANIFEST).exists()), None)
    if place is None:
        if others := sorted(filter(_is_users, folder.glob("*"))):
            raise KmexpError(
                f"{folder} holds files that are not kmexp's, such as {others[0].name}. "
                f"{cure} to write beside them."
            )
    elif (held := manifest_if_readable(place)) is None:
        raise KmexpError(
            f"{place / MANIFEST} is damaged, from a newer kmexp or not kmexp's at all. {cure}."
        )
    elif difference := _difference(held, manifest):
        state = "a different study" if place == folder else "a different, unfinished study"
        raise KmexpError(f"{folder} holds {state}: {difference}. {cure} to replace it.")


def _is_users(path: Path) -> bool:
    ours = path.name in (_LOCK, OWN_FILES, UNFINISHED) or path.suffix == TEMPORARY_SUFFIX
    return not ours and not is_clutter(path)


def _difference(held: Manifest, wanted: Manifest) -> str | None:
    """What makes the study in the folder another one, or None if it may be replaced."""
    if held.command != wanted.command:
        return f"it was made by `kmexp {held.command}`"
    if wanted.command == "fit":
        return None
    old, new = held.config, wanted.config
    if keys := [key for key in new.__struct_fields__ if getattr(old, key) != getattr(new, key)]:
        return f"its config differs in {listing(keys)}"
    if changed := [name for name, facts in wanted.data.items() if held.data[name] != facts]:
        return f"the data of {listing(changed)} have changed"
    return None
