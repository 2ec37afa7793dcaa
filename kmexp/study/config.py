"""What a study is to do, as read from a TOML file or a dict and checked."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from kmexp.core.geometry.metrics import METRICS
from kmexp.core.indices import INDICES
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.starts import STARTS
from kmexp.data.catalogue.sets import CATALOGUE, GROUPS
from kmexp.data.scaling import SCALES
from kmexp.errors import KmexpError, unknown_name
from kmexp.limits import MAX_FITS, check_limit
from kmexp.study.k_values import check_k
from kmexp.study.own_functions.entry import OwnFunction, is_own, parse_own
from kmexp.study.records import AGREEMENT, OUTCOME, Setting

_PACKAGE = Path(__file__).resolve().parents[1]
_AXES = ("datasets", "metrics", "k", "init", "center", "restarts")
_LISTS = (*_AXES, "indices", "columns", "exclude", "missing")
# The columns of runs.csv and of reports' tables, and the built-in indices and starts.
_TAKEN = {*Setting._fields, "run", *OUTCOME, *AGREEMENT, "note", "true_k", *INDICES, *STARTS}


class DatasetEntry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A data set: the table at `path`, or else the catalogue's set of that `name`."""

    name: str = ""
    path: str | None = None
    columns: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    labels: str | None = None
    scale: str = "none"
    decimal: str | None = None
    exclude: tuple[str, ...] = ()
    missing: tuple[int | float | str, ...] | None = None

    @property
    def as_published(self) -> bool:
        """Whether this is a set from the catalogue, with nothing changed."""
        return self == DatasetEntry(self.name)


class IndexFacts(NamedTuple):
    """What a report needs to know of an index, whether it is built in or the user's own."""

    name: str
    title: str
    higher_is_better: bool


class Config(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The keys of a config, which docs/config.md explains."""

    datasets: tuple[DatasetEntry, ...]
    metrics: tuple[str, ...] = ("euclidean",)
    k: tuple[int | str, ...]
    runs: Annotated[int, Meta(ge=1)] = 10
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
    init: tuple[str, ...] = ("refined",)
    center: tuple[str, ...] = ("auto",)
    restarts: tuple[Annotated[int, Meta(ge=1, le=10**6)], ...] | None = None
    indices: tuple[str, ...] = ("dunn",)
    max_iter: Annotated[int, Meta(ge=1, le=10**7)] = 1000
    sample: Annotated[int, Meta(ge=100)] | None = None
    centroids: bool = True
    trace: bool = False
    functions: tuple[OwnFunction, ...] = ()  # not a key: the user's own, among `indices` and `init`

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns of the result files that tell one setting from another."""
        return tuple(key for key in Setting._fields if key != "restarts" or self.restarts)

    @property
    def own_starts(self) -> list[str]:
        """The entries of `init` that are the user's own functions."""
        return [own.name for own in self.functions if own.better is None]

    @property
    def own_indices(self) -> list[str]:
        """The entries of `indices` that are the user's own functions."""
        return [own.name for own in self.functions if own.better is not None]

    def index(self, name: str) -> IndexFacts:
        """The title and the direction of one of `indices`."""
        for own in self.functions:
            if own.name == name:
                return IndexFacts(name, name, own.better == "higher")
        return IndexFacts(name, INDICES[name].title, INDICES[name].higher_is_better)


def find_config(name: str | Path) -> Path:
    """The file of that path, or else the built-in config of that name."""
    if not isinstance(name, str | PathLike):
        raise KmexpError(f"A config is a dict, a path or a name, not a {type(name).__name__}.")
    if Path(name).is_file():
        return Path(name)
    # A wheel holds the configs inside the package, and a checkout holds them beside it.
    folder = next(f for f in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if f.is_dir())
    built_in = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if str(name) not in built_in:
        hint = unknown_name("built-in config", Path(name).stem, built_in)
        raise KmexpError(f"There is no file {name}. {str(hint).partition('. ')[2]}")
    return built_in[str(name)]


def read_config(path: Path) -> Config:
    """Read and check a TOML file."""
    try:
        return parse_config(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent)
    except UnicodeDecodeError as error:
        raise KmexpError(f"{path}: It is not UTF-8 text. Save the config as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise KmexpError(
            f"{path}: It is not valid TOML: {error}. Write each setting as key = value, with "
            'names in quotes: metrics = ["euclidean"].'
        ) from error
    except KmexpError as error:
        raise KmexpError(f"{path}: {error}") from error


def parse_config(settings: Mapping[str, Any], base: Path = Path()) -> Config:
    """Check a config's keys and values. Its tables and modules are looked for in `base`."""
    settings = _tidied(settings, [key for key in Config.__struct_fields__ if key != "functions"])
    for key, example in ("datasets", '["g1"]'), ("k", "[2, 3]"):
        if key not in settings:
            raise KmexpError(f"The key {key!r} is missing. Add a line such as {key} = {example}.")
    settings["datasets"] = [_dataset_fields(entry, base) for entry in settings["datasets"]]
    functions = []
    for key in "indices", "init":
        for at, entry in enumerate(settings.get(key, ())):
            if is_own(entry):
                functions.append(parse_own(entry, key, base))
                settings[key][at] = functions[-1].name
    try:
        config = msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        raise KmexpError(f"The value of {place} is wrong. {problem}.") from error
    config = replace(config, datasets=_without_groups(config.datasets), functions=tuple(functions))
    _check(config)
    return config


def _tidied(settings: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """The settings as TOML would give them, with a list wherever one value stood for a list."""
    _require_known("key", settings, known)
    plain = {key: _plain(value) for key, value in settings.items() if value is not None}
    return {
        key: [value] if key in _LISTS and not isinstance(value, list) else value
        for key, value in plain.items()
    }


def _plain(value: Any) -> Any:
    """Turn the ranges, tuples and NumPy values that a dict may hold into lists and numbers."""
    if isinstance(value, range):
        check_limit(len(value), MAX_FITS, f"values in {value}")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def _dataset_fields(entry: Any, base: Path) -> dict[str, Any]:
    if not isinstance(entry, dict):
        entry = {"path" if isinstance(entry, PathLike) else "name": entry}
    fields = _tidied(entry, DatasetEntry.__struct_fields__)
    if isinstance(fields.get("path"), str | PathLike):
        path = base / fields["path"]
        return {"name": Path(path.name.removesuffix(".gz")).stem, **fields, "path": fspath(path)}
    return fields


def _without_groups(entries: tuple[DatasetEntry, ...]) -> tuple[DatasetEntry, ...]:
    """Put its sets in the place of each group, but for those that have an entry of their own."""
    named = {entry.name for entry in entries if entry.path is None}
    sets: list[DatasetEntry] = []
    for entry in entries:
        if entry.path is None and entry.name in GROUPS:
            members = [
                replace(entry, name=name) for name in GROUPS[entry.name] if name not in named
            ]
            sets += [member for member in members if member not in sets]
        else:
            sets.append(entry)
    return tuple(sets)


def _check(config: Config) -> None:
    for entry in config.datasets:
        _check_dataset(entry)
    own = [function.name for function in config.functions]
    for function in config.functions:
        if function.name in _TAKEN or own.count(function.name) > 1:
            raise KmexpError(
                f"The {function.label} cannot be called {function.name!r}, as that name is taken. "
                'Give it another: { function = ..., name = "another" }.'
            )
    _require_known("metric", config.metrics, METRICS)
    _require_known("init", config.init, [*STARTS, *config.own_starts])
    _require_known("center", config.center, ["auto", *CENTERS])
    _require_known("index", config.indices, [*INDICES, *config.own_indices])
    check_k(config.k)

    lists = {key: getattr(config, key) for key in (*_AXES, "indices")}
    lists["datasets"] = tuple(entry.name for entry in config.datasets)
    for key, values in lists.items():
        if values == () and key in _AXES:
            raise KmexpError(f"{key} is empty. List at least one.")
        if repeated := [value for value, count in Counter(values).items() if count > 1]:
            cure = ", or give each table a name of its own" if key == "datasets" else ""
            raise KmexpError(f"{key} lists {repeated[0]!r} more than once. Keep one{cure}.")


def _check_dataset(entry: DatasetEntry) -> None:
    _require_known("scale", [entry.scale], SCALES)
    if entry.path is not None:
        if not entry.name.strip():
            raise KmexpError(f"The table {entry.path!r} has an empty name. Give it one.")
    elif entry.name not in CATALOGUE:
        raise KmexpError(
            f"{unknown_name('data set', entry.name, [*GROUPS, *CATALOGUE])} "
            'A table of your own is written { path = "mine.csv" }.'
        )
    elif entry.labels or entry.decimal or entry.missing:
        raise KmexpError(
            f"{entry.name} comes from the catalogue, complete and with its true classes. "
            "Leave out labels, decimal and missing."
        )


def _require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
