"""study.json: which study a folder holds, and the checksums of its files."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kmexp.data.scaling import Scaling
from kmexp.errors import KmexpError
from kmexp.files import write_text
from kmexp.study.config import Config

FORMAT = 2  # it only adds to format 1, whose folders are read with the defaults below
MANIFEST = "study.json"
RUNS, CENTROIDS, TRACE, STARTS = "runs.csv", "centroids.csv", "trace.csv", "starts.csv"
POINTS, CHOICE, LABELS = "points.npz", "choice.json", "labels.csv"
EDITABLE = (LABELS, "clusters.csv")  # the user's to change or take away; nothing reads them back


class DataFacts(Struct, frozen=True, omit_defaults=True):
    """What a folder records of a data set."""

    checksum: str  # of the values before any scaling
    rows: int
    features: tuple[str, ...]
    true_k: int | None
    scaling: tuple[list[float], list[float]] | None = None  # each feature's offset and spread
    knees: list[float] | None = None  # of a `Scaling` that takes logarithms
    file_checksum: str | None = None  # of the file that a fit read

    def scaled_by(self, scaling: Scaling) -> "DataFacts":
        """These facts, for points that were clustered after this scaling."""
        knees = None if scaling.knees is None else scaling.knees.tolist()
        return replace(
            self, scaling=(scaling.offset.tolist(), scaling.spread.tolist()), knees=knees
        )

    def as_scaling(self) -> Scaling:
        """The scaling that these facts record. If they record none, it changes nothing."""
        width = len(self.features)
        offset, spread = self.scaling or ([0.0] * width, [1.0] * width)
        knees = None if self.knees is None else np.array(self.knees)
        return Scaling(np.array(offset), np.array(spread), knees)


@cache
def library_versions() -> dict[str, str]:
    """The versions of the software that computes results."""
    libraries = {name: version(name) for name in ("kmexp", "numpy", "numba")}
    return {**libraries, "python": platform.python_version()}


class Manifest(Struct, frozen=True, kw_only=True):
    """The content of study.json."""

    format: int = FORMAT
    command: str  # "run" or "fit"
    config: Config  # a table's path is cut to its file name
    data: dict[str, DataFacts]
    versions: dict[str, str] = msgspec.field(default_factory=library_versions)
    # The checksum of each Python callable's pickle. That can change though the code is the same, so
    # it decides only whether to resume, as the versions do.
    callables: dict[str, str] = {}
    files: dict[str, str] = {}  # checksums, once the study is finished

    def is_continued_by(self, other: "Manifest") -> bool:
        """Whether the fits of `other` may be added to those already saved for this study."""
        same_code = self.versions == other.versions and self.callables == other.callables
        return same_code and self._study == other._study

    def has_results_of(self, other: "Manifest") -> bool:
        """Whether both are the same study, with the same result files."""
        return self._study == other._study and self.files == other.files

    @property
    def _study(self) -> tuple[str, Config, dict[str, DataFacts]]:
        return self.command, self.config, self.data


class _AnyFormat(Struct):
    format: int


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's study.json. Raises `KmexpError` if it is damaged or in a newer format."""
    path = folder / MANIFEST
    content = path.read_bytes()
    try:
        if (found := msgspec.json.decode(content, type=_AnyFormat).format) > FORMAT:
            raise KmexpError(
                f"{folder} holds results in format {found}, and this kmexp reads only up to "
                f"format {FORMAT}. Upgrade kmexp."
            )
        manifest = msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(path, str(error)) from error
    fields = json.loads(content)
    if fields.pop("checksum", None) != _checksum(fields):
        raise damaged(path, "it fails its checksum")
    return manifest


def manifest_if_readable(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it is absent, damaged or in a newer format."""
    try:
        return read_manifest(folder)
    except (FileNotFoundError, NotADirectoryError, KmexpError):
        return None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a folder's study.json, with a checksum of its own content."""
    fields = msgspec.to_builtins(manifest)
    write_json(folder / MANIFEST, {**fields, "checksum": _checksum(fields)})


def _checksum(fields: object) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def write_json(path: Path, value: object) -> None:
    """Write a value as indented JSON."""
    write_text(path, msgspec.json.format(msgspec.json.encode(value)).decode() + "\n")


def damaged(path: Path, symptom: str) -> KmexpError:
    """The error for a result file that is not as kmexp wrote it."""
    return KmexpError(
        f"{path} is damaged or was edited ({symptom}). Restore it, or run the study again."
    )


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def values_checksum(points: NDArray[np.floating], classes: NDArray[np.intp] | None = None) -> str:
    """A checksum of the values alone, which does not depend on how their file was saved."""
    digest = hashlib.sha256(np.ascontiguousarray(points, "<f8").data)
    if classes is not None:
        digest.update(classes.astype("<i8").data)
    return digest.hexdigest()
