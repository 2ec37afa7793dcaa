"""study.json: which study a folder holds, and the checksums of its files."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec
from msgspec import Struct

from kmexp.errors import KmexpError
from kmexp.files import write_text
from kmexp.study.config import Config

FORMAT = 1
MANIFEST = "study.json"
RUNS, CENTROIDS, TRACE = "runs.csv", "centroids.csv", "trace.csv"
POINTS, CHOICE, LABELS = "points.npz", "choice.json", "labels.csv"


class DataFacts(Struct, frozen=True, omit_defaults=True):
    """A data set as it is clustered."""

    checksum: str
    rows: int
    features: tuple[str, ...]
    true_k: int | None
    scaling: tuple[list[float], list[float]] | None = None  # each feature's offset and spread


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: str  # "run" or "fit"
    config: Config  # a table's path is cut to its file name
    data: dict[str, DataFacts]
    versions: dict[str, str]
    files: dict[str, str] = {}  # checksums, once the study is finished

    @property
    def identity(self) -> tuple[str, Config, dict[str, DataFacts]]:
        return self.command, self.config, self.data


class _AnyFormat(Struct):
    format: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    content = path.read_bytes()
    try:
        if (found := msgspec.json.decode(content, type=_AnyFormat).format) > FORMAT:
            raise KmexpError(
                f"{folder} holds results in format {found}, and this kmexp reads format {FORMAT}. "
                "Upgrade kmexp."
            )
        manifest = msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(path, str(error)) from error
    fields = json.loads(content)
    if fields.pop("checksum", None) != _checksum(fields):
        raise damaged(path, "it fails its checksum")
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    fields = msgspec.to_builtins(manifest)
    write_json(folder / MANIFEST, {**fields, "checksum": _checksum(fields)})


def _checksum(fields: object) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def write_json(path: Path, value: object) -> None:
    write_text(path, msgspec.json.format(msgspec.json.encode(value)).decode() + "\n")


def damaged(path: Path, symptom: str) -> KmexpError:
    return KmexpError(
        f"{path} is damaged or was edited ({symptom}). Restore it, or run the study again."
    )


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def versions() -> dict[str, str]:
    """Of the software that computes results."""
    libraries = {name: version(name) for name in ("kmexp", "numpy", "numba")}
    return {**libraries, "python": platform.python_version()}
