"""A results folder: who may write to it, and which of its files are kmexp's own.

A study grows in a subfolder, and takes the place of earlier results only when it is finished.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from kmexp.errors import KmexpError
from kmexp.files import TEMPORARY_SUFFIX, write_text
from kmexp.study.files.journal import JOURNAL
from kmexp.study.files.manifest import (
    MANIFEST,
    Manifest,
    file_checksum,
    read_manifest,
    write_manifest,
)

UNFINISHED = "kmexp-unfinished"
_LOCK = ".kmexp-lock"
_OWN = ".kmexp-files"  # every file that kmexp has written, one a line


@contextmanager
def claimed(folder: Path, manifest: Manifest, force: bool) -> Iterator[Path]:
    """Lock the folder, and yield the place where this study grows, with any progress so far."""
    if folder.exists() and not folder.is_dir():
        raise KmexpError(f"{folder} is a file, not a folder. Choose another --out.")
    if not force:
        _require_free(folder, manifest)  # before the lock, so that a refusal leaves no trace
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise KmexpError(
            f"Another kmexp is writing to {folder}. Wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise _unwritable(folder, error) from error
    try:
        if not force:
            _require_free(folder, manifest)
        staging = folder / UNFINISHED
        begun = _readable(staging)
        if begun is None or replace(begun, files={}) != manifest:
            if staging.exists():
                shutil.rmtree(staging)
            write_manifest(staging, manifest)
        yield staging
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        lock.release()


def _unwritable(folder: Path, error: OSError) -> KmexpError:
    return KmexpError(
        f"Cannot write to {folder}: {error.strerror or error}. Mend that and repeat the command, "
        "which keeps any fits already saved, or choose another --out."
    )


def _require_free(folder: Path, manifest: Manifest) -> None:
    cure = "Choose another --out, or pass --force"
    # An unfinished study is the later one, and whoever began it agreed to replace the other.
    place = next((p for p in (folder / UNFINISHED, folder) if (p / MANIFEST).exists()), None)
    if place is None:
        ours = {_LOCK, _OWN, UNFINISHED}
        if others := sorted(path.name for path in folder.glob("*") if path.name not in ours):
            raise KmexpError(
                f"{folder} holds files that are not kmexp's, such as {others[0]}. "
                f"{cure} to write beside them."
            )
        return
    if (held := _readable(place)) is None:
        raise KmexpError(
            f"{place / MANIFEST} is damaged, from a newer kmexp or not kmexp's at all. {cure}."
        )
    if held.identity != manifest.identity and not held.command == manifest.command == "fit":
        state = "a different study" if place == folder else "a different, unfinished study"
        raise KmexpError(
            f"{folder} holds {state}: {_difference(held, manifest)}. {cure} to replace it."
        )


def _difference(held: Manifest, wanted: Manifest) -> str:
    if held.command != wanted.command:
        return f"it was made by `kmexp {held.command}`"
    old, new = held.config, wanted.config
    if keys := [key for key in new.__struct_fields__ if getattr(old, key) != getattr(new, key)]:
        return f"its config differs in {', '.join(keys)}"
    changed = [name for name, facts in wanted.data.items() if held.data.get(name) != facts]
    return f"the data of {', '.join(changed)} have changed"


def _readable(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except (FileNotFoundError, NotADirectoryError, KmexpError):
        return None


def publish(folder: Path, manifest: Manifest) -> None:
    """Put the finished study in the place of the earlier one, and of what was made from that."""
    staging = folder / UNFINISHED
    names = sorted(
        path.name
        for path in staging.iterdir()
        if path.name not in (JOURNAL, MANIFEST) and path.suffix != TEMPORARY_SUFFIX
    )
    manifest = replace(manifest, files={name: file_checksum(staging / name) for name in names})
    earlier = _readable(folder)
    outdated = earlier is None or replace(earlier, versions=manifest.versions) != manifest
    # All that needs room on the disk comes before anything is removed.
    write_manifest(staging, manifest)
    names.append(MANIFEST)  # last, as it declares the rest complete
    record(folder, names)
    (folder / MANIFEST).unlink(missing_ok=True)
    for name in own_files(folder) if outdated else ():
        (folder / name).unlink(missing_ok=True)
        if (parent := (folder / name).parent) != folder:
            with suppress(OSError):  # it holds other files
                parent.rmdir()
    for name in names:
        (staging / name).replace(folder / name)
    if outdated:
        _list_own(folder, set(names))
    shutil.rmtree(staging)


def record(folder: Path, names: list[str]) -> None:
    """List files as kmexp's own before writing them. Another's file of such a name moves aside."""
    own = own_files(folder)
    for path in (folder / name for name in names if name not in own):
        if path.exists():
            spares = (path.with_stem(f"{path.stem}.saved-{number}") for number in count(1))
            spare = path.rename(next(spare for spare in spares if not spare.exists()))
            print(f"{path} was not written by kmexp, and is now {spare.name}.", file=sys.stderr)
    _list_own(folder, own | set(names))


def own_files(folder: Path) -> set[str]:
    listed = folder / _OWN
    names = set(listed.read_text("utf-8", "replace").splitlines() if listed.exists() else ())
    if manifest := _readable(folder):  # a copy of the folder may have missed the hidden list
        names |= {MANIFEST, *manifest.files}
    return {name for name in names if folder.resolve() in (folder / name).resolve().parents}


def _list_own(folder: Path, names: set[str]) -> None:
    write_text(folder / _OWN, "".join(f"{name}\n" for name in sorted(names)))
