"""Putting finished results in the place of earlier ones, with nothing lost on the way."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from kmexp.core.engine.threads import spread
from kmexp.study.files.folder import UNFINISHED, is_clutter
from kmexp.study.files.journal import JOURNAL
from kmexp.study.files.manifest import (
    EDITABLE,
    MANIFEST,
    Manifest,
    file_checksum,
    manifest_if_readable,
    write_manifest,
)
from kmexp.study.files.moves import move_all
from kmexp.study.files.ownership import OWN_FILES, list_own_files, own_files, spare_name
from kmexp.wording import counted, listing

_EARLIER = f"{UNFINISHED}/earlier"  # where replaced files wait until the new ones are in place

_log = logging.getLogger(__name__)


def replace_results(folder: Path, manifest: Manifest) -> None:
    """Move the finished draft into the folder, all of it or none. The caller holds the lock.

    Reports go with the results that they were made from, so they stay only if those are the same.
    """
    draft = folder / UNFINISHED
    manifest = replace(manifest, files=_checksums(draft) | manifest.files)
    earlier, own = manifest_if_readable(folder), own_files(folder)
    unchanged = earlier is not None and earlier.has_results_of(manifest)
    kept = own if unchanged else set()
    write_manifest(draft, manifest)
    list_own_files(draft, {*kept, *manifest.files, MANIFEST})

    # The manifest declares the rest complete, so it is the first to leave and the last to arrive.
    arriving = [*manifest.files, OWN_FILES, MANIFEST]
    affected = dict.fromkeys([*reversed(arriving), *sorted(own - kept)])
    leaving = [name for name in affected if (folder / name).exists()]
    reasons = {name: _reason_to_keep(folder, name, own, earlier) for name in leaving}
    spares = {name: spare_name(folder, name) for name in leaving if reasons[name]}
    # Windows refuses even this if a file is open in another program, and then nothing has moved.
    for name in leaving:
        (folder / name).replace(folder / name)
    move_all(
        folder,
        [(name, spares.get(name, f"{_EARLIER}/{name}")) for name in leaving]
        + [(f"{UNFINISHED}/{name}", name) for name in arriving],
    )

    shutil.rmtree(draft, ignore_errors=True)
    for parent in {(folder / name).parent for name in leaving} - {folder}:
        with suppress(OSError):  # it holds other files
            parent.rmdir()
    for name, spare in spares.items():
        _log.warning("%s %s, and is now %s.", folder / name, reasons[name], spare)
    if earlier is not None and earlier.command == manifest.command == "fit":
        _tell_of_other_data(folder, earlier, manifest)


def _checksums(draft: Path) -> dict[str, str]:
    """The checksum of each result file in the draft."""
    names = [
        path.name
        for path in sorted(draft.iterdir())
        if path.is_file() and path.name not in (JOURNAL, MANIFEST) and not is_clutter(path)
    ]
    return dict(zip(names, spread(lambda name: file_checksum(draft / name), names), strict=True))


def _reason_to_keep(folder: Path, name: str, own: set[str], earlier: Manifest | None) -> str | None:
    """Why a file that is in the way must be set aside, or None if it may be removed."""
    if name not in {*own, OWN_FILES} or not (folder / name).is_file():
        return "was not written by kmexp"
    if earlier is not None and name in earlier.files:
        return "was edited" if file_checksum(folder / name) != earlier.files[name] else None
    return "may have been edited" if name in EDITABLE else None


def _tell_of_other_data(folder: Path, earlier: Manifest, later: Manifest) -> None:
    entry = earlier.config.datasets[0]
    (before,), (now,) = earlier.data.values(), later.data.values()
    # Other options can take other values from the same file.
    is_same_file = now.file_checksum is not None and now.file_checksum == before.file_checksum
    if before.checksum != now.checksum and not is_same_file:
        _log.warning(
            "Replaced the earlier fit in %s, which was of other data: %s, with %s of %s.",
            folder,
            entry.path or entry.name,
            counted(before.rows, "row"),
            listing(before.features, most=6),
        )
