"""A results folder: whether a study may be written to it, and the lock that keeps others out."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kmexp.errors import KmexpError
from kmexp.files import TEMPORARY_SUFFIX
from kmexp.study.files.manifest import MANIFEST, Manifest, manifest_if_readable
from kmexp.study.files.moves import PLAN, undo_moves
from kmexp.study.files.ownership import OWN_FILES, own_files
from kmexp.wording import listing, option

UNFINISHED = "kmexp-unfinished"  # the subfolder in which a study grows
_LOCK = ".kmexp-lock"
# File managers and other tools leave these in folders unasked.
_CLUTTER = {".ds_store", ".localized", "icon\r", ".directory", ".gitkeep", ".ipynb_checkpoints"}
_CLUTTER |= {"thumbs.db", "ehthumbs.db", "desktop.ini"}


def is_clutter(path: Path) -> bool:
    """Whether a file is neither a result nor the user's work, as .DS_Store and the lock are."""
    return (
        path.name.casefold() in {*_CLUTTER, _LOCK, OWN_FILES, UNFINISHED}
        or path.name.startswith("._")
        or path.suffix == TEMPORARY_SUFFIX
    )


@contextmanager
def made_for_use(folder: Path) -> Iterator[None]:
    """Make the folder and its parents, and remove them again if the block puts nothing there."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            if made and {path.name for path in folder.iterdir()} <= {_LOCK}:
                (folder / _LOCK).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()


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


def check_folder(
    folder: Path, study: Manifest | None, *, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a folder that results may not be written to. Nothing is left behind in it.

    `study` is None for a fit, which may replace any other fit. With `force`, the folder may hold
    another study or other files. `inputs` are files that the results must never replace.
    """
    cure = f"Choose another {option('out')}."
    if folder.exists() and not folder.is_dir():
        raise KmexpError(f"{folder} is a file, not a folder. {cure}")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise KmexpError(f"Cannot write to {folder}: {nearest} is no writable folder. {cure}")
    recover(folder)
    replaced = {(folder / name).resolve() for name in own_files(folder)}
    for path in inputs:
        if path.resolve() in replaced:
            raise KmexpError(f"The results would replace {path}. {cure}")
    if not force:
        _require_free(folder, study)


def _require_free(folder: Path, study: Manifest | None) -> None:
    cure = f"Choose another {option('out')}, or pass {option('force', True)}"
    # An unfinished study is the later one, and whoever began it agreed to replace the other.
    place = next((p for p in (folder / UNFINISHED, folder) if (p / MANIFEST).exists()), None)
    if place is None:
        if others := sorted(path for path in folder.glob("*") if not is_clutter(path)):
            raise KmexpError(
                f"{folder} holds files that are not kmexp's, such as {others[0].name}. "
                f"{cure} to write beside them."
            )
    elif (held := manifest_if_readable(place)) is None:
        raise KmexpError(
            f"{place / MANIFEST} is damaged, from a newer kmexp or not kmexp's at all. {cure}."
        )
    elif difference := _difference(held, study):
        state = "a different study" if place == folder else "a different, unfinished study"
        raise KmexpError(f"{folder} holds {state}: {difference}. {cure} to replace it.")


def _difference(held: Manifest, wanted: Manifest | None) -> str | None:
    """What makes the study in the folder another one, or None if it may be replaced."""
    if held.command != ("fit" if wanted is None else "run"):
        return f"it was made by `kmexp {held.command}`"
    if wanted is None:
        return None
    old, new = held.config, wanted.config
    checksums = {own.reference: own.checksum for own in old.functions}
    for own in new.functions:
        if checksums.get(own.reference, own.checksum) != own.checksum:
            return f"the code of the {own.label} has changed"
    if keys := [key for key in new.__struct_fields__ if getattr(old, key) != getattr(new, key)]:
        return f"its config differs in {listing(keys)}"
    if changed := [name for name, facts in wanted.data.items() if held.data[name] != facts]:
        return f"the data of {listing(changed)} have changed"
    return None
