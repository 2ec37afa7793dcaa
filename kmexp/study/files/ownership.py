"""Which files in a results folder are kmexp's own. They are the only ones that it ever removes."""

import logging
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from kmexp.files import is_inside, write_text
from kmexp.study.files.manifest import MANIFEST, manifest_if_readable

OWN_FILES = ".kmexp-files"  # the name of every file that kmexp has written, one on each line

_log = logging.getLogger(__name__)


def own_files(folder: Path) -> set[str]:
    """The paths, relative to the folder, of the files that kmexp has written there."""
    listed = folder / OWN_FILES
    names = set(listed.read_text("utf-8", "replace").splitlines() if listed.exists() else ())
    if manifest := manifest_if_readable(folder):  # a copy may have missed the hidden list
        names |= {MANIFEST, *manifest.files}
    return {name for name in names if is_inside(folder / name, folder)}


def list_own_files(folder: Path, names: Iterable[str]) -> None:
    """Write the list of kmexp's own files, in the place of any earlier list."""
    write_text(folder / OWN_FILES, "".join(f"{name}\n" for name in sorted(names)))


def record(folder: Path, names: list[str]) -> None:
    """List files as kmexp's own before writing them. A user's file of such a name is set aside."""
    own = own_files(folder)
    for name in names:
        if name not in own and (folder / name).exists():
            spare = spare_name(folder, name)
            (folder / name).rename(folder / spare)
            _log.warning("%s was not written by kmexp, and is now %s.", folder / name, spare)
    list_own_files(folder, own | set(names))


def spare_name(folder: Path, name: str) -> str:
    """A free name under which to set a file aside, such as labels.saved-1.csv."""
    path = Path(name)
    spares = (path.with_stem(f"{path.stem}.saved-{number}") for number in count(1))
    return next(spare for spare in spares if not (folder / spare).exists()).as_posix()
