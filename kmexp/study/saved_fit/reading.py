"""Reading the folder of a fit, in any format."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from kmexp.core.engine.arrays import Ints
from kmexp.errors import KmexpError
from kmexp.selection.choice import Choice
from kmexp.selection.profile import Profile
from kmexp.study.files.draft import drafting
from kmexp.study.files.manifest import LABELS, Manifest
from kmexp.study.results import Results
from kmexp.study.saved_fit import format1
from kmexp.study.saved_fit.predictor import Predictor, read_model
from kmexp.study.saved_fit.writing import LABEL_ARRAY
from kmexp.study.saved_profile import read_profile


@dataclass(frozen=True, eq=False)
class LoadedFit:
    """A fit that was read from a folder. It holds the files, so it outlives that folder."""

    choice: Choice
    profile: Profile
    predictor: Predictor
    labels: Ints  # the cluster of each of the user's rows, or −1
    manifest: Manifest
    files: dict[str, bytes]

    def write(self, folder: Path, more: Mapping[str, bytes], force: bool) -> None:
        """Put the result files in the folder, all or none, with `more` files by their names."""
        files = {**self.files, **more}
        checksums = {}
        if LABELS in files:  # The copy keeps its first checksum, so an edit still counts as one.
            checksums[LABELS] = self.manifest.files.get(LABELS, "")
        else:  # The user's rows are gone, and only their clusters are left.
            cells = ("cluster", *('""' if label < 0 else label for label in self.labels.tolist()))
            files[LABELS] = "".join(f"{cell}\n" for cell in cells).encode()
        with drafting(folder, replace(self.manifest, files=checksums), force=force) as draft:
            for name, content in files.items():
                (draft.folder / name).write_bytes(content)


def read_fit(folder: Path) -> LoadedFit:
    """The whole of the fit in a folder."""
    results, choice = _open(folder)
    if results.manifest.format == 1:
        choice, labels = format1.with_labels(results, choice)
    else:
        labels = np.load(folder / LABEL_ARRAY).astype(np.intp)
    # Only the folder's own files are taken, whatever paths its manifest may name.
    paths = [path for path in folder.iterdir() if path.name in results.manifest.files]
    files = {path.name: path.read_bytes() for path in paths}
    predictor = _predictor(results, choice)
    return LoadedFit(choice, read_profile(results), predictor, labels, results.manifest, files)


def read_predictor(folder: Path) -> Predictor:
    """Only what new rows need of the fit in a folder."""
    return _predictor(*_open(folder))


def _open(folder: Path) -> tuple[Results, Choice]:
    results = Results.open(folder)
    if results.choice is None:
        raise KmexpError(
            f"{folder} holds a study of many runs, and no chosen clustering. Name a folder that "
            "`kmexp fit` or `Clustering.save` has written."
        )
    return results, results.choice


def _predictor(results: Results, choice: Choice) -> Predictor:
    if results.manifest.format == 1:
        return format1.predictor(results, choice)
    return read_model(results.folder)
