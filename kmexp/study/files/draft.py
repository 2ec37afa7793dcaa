"""Writing results. They grow in a subfolder, and replace earlier ones only when they are whole."""

import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError
from kmexp.study.files.folder import UNFINISHED, check_folder, locked, made_for_use
from kmexp.study.files.journal import Journal, open_journal
from kmexp.study.files.manifest import POINTS, Manifest, manifest_if_readable, write_manifest
from kmexp.study.files.moves import PLAN, undo_moves
from kmexp.study.files.replacement import replace_results
from kmexp.study.files.run_tables import RunTables
from kmexp.study.records import Run
from kmexp.wording import option

_log = logging.getLogger(__name__)


class Draft:
    """Results that are being written. Any file that is put in `folder` becomes one of them."""

    def __init__(self, folder: Path, manifest: Manifest, journal: Journal) -> None:
        self.folder, self._manifest, self._journal = folder, manifest, journal

    @property
    def fits(self) -> int:
        """How many fits are saved, with those from before an interruption."""
        return self._journal.fits

    def add(self, runs: Sequence[Run]) -> None:
        """Append runs to runs.csv, and to the other CSV files that the config asks for."""
        self._journal.append(runs)

    def keep_points(self, datasets: dict[str, Dataset]) -> None:
        """Copy the clustered points of these data sets, so that the folder opens without them."""
        arrays: dict[str, Any] = {}
        for name, dataset in datasets.items():
            number = list(self._manifest.data).index(name)
            arrays[f"points{number}"] = dataset.points
            if dataset.classes is not None:
                arrays[f"classes{number}"] = dataset.classes
        if arrays:
            np.savez(self.folder / POINTS, **arrays)


@contextmanager
def drafting(
    folder: Path, manifest: Manifest, *, force: bool = False, inputs: Iterable[Path] = ()
) -> Iterator[Draft]:
    """Yield a draft of the results, which take their place in `folder` if the block succeeds.

    If the block fails, any earlier results stay whole. The draft of a study is then kept, and the
    next call for that study resumes it. `force` and `inputs` are as for `check_folder`.
    """
    study = manifest if manifest.command == "run" else None
    try:
        # The first check comes before the lock, so that a refusal leaves no trace.
        check_folder(folder, study, force=force, inputs=inputs)
        with made_for_use(folder), locked(folder):
            undo_moves(folder)
            check_folder(folder, study, force=force)
            with _kept_if_resumable(folder, manifest, resumable=study is not None) as draft:
                yield draft
    except OSError as error:
        raise _unwritable(folder, error, resumable=study is not None) from error


@contextmanager
def _kept_if_resumable(folder: Path, manifest: Manifest, resumable: bool) -> Iterator[Draft]:
    place = folder / UNFINISHED
    begun = manifest_if_readable(place)
    if not (resumable and begun is not None and begun.is_continued_by(manifest)):
        if resumable and begun is not None and begun.config == manifest.config:
            _log.warning("Starting over, as the saved fits come from other code or other data.")
        if place.exists():
            shutil.rmtree(place)
        write_manifest(place, manifest)
    journal = None
    try:
        with open_journal(place, RunTables(manifest)) as journal:
            yield Draft(place, manifest, journal)
        replace_results(folder, manifest)
    except BaseException:
        # A draft that has nothing to resume would only stand in the way of the next attempt.
        has_fits = resumable and (journal is None or journal.fits > 0)
        if not has_fits and not (folder / PLAN).exists():
            shutil.rmtree(place, ignore_errors=True)
        raise


def _unwritable(folder: Path, error: OSError, resumable: bool) -> KmexpError:
    """The error for a failed write. It names the user's file, and not its copy in the draft."""
    paths = [Path(name) for name in (error.filename, error.filename2) if name]
    place = next((path for path in paths if UNFINISHED not in path.parts), folder)
    resumes = "; the study goes on from the fits already saved" if resumable else ""
    return KmexpError(
        f"Cannot write to {place}: {error.strerror or error}. Any earlier results are unchanged. "
        f"Close any program that has it open, or mend the fault, and try again{resumes}. "
        f"Or choose another {option('out')}."
    )
