"""What a study is to do, as read from a TOML file and checked."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kmexp.core.geometry.metrics import METRICS
from kmexp.core.indices import INDICES, Index
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.starts import STARTS
from kmexp.data.catalogue.sets import CATALOGUE
from kmexp.data.scaling import SCALES
from kmexp.errors import KmexpError, unknown_name
from kmexp.limits import MAX_FITS, check_limit

_PACKAGE = Path(__file__).resolve().parents[1]
_BOUND = r"\s*(-?\d{1,18}|truth(?:\s*[-+]\s*\d{1,18})?)\s*"
_K_RANGE = re.compile(rf"{_BOUND}(?:\.\.{_BOUND})?")
_LISTS = ("datasets", "metrics", "k", "init", "center", "indices", "columns")


class DatasetEntry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A data set: the table at `path`, or else the catalogue's set of that `name`."""

    name: str = ""
    path: str | None = None
    columns: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    labels: str | None = None
    scale: str = "none"
    decimal: str | None = None

    @property
    def as_published(self) -> bool:
        """Whether this is a set from the catalogue, with nothing changed."""
        return self == DatasetEntry(self.name)


class Config(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    datasets: tuple[DatasetEntry, ...]
    metrics: tuple[str, ...] = ("euclidean",)
    k: tuple[int | str, ...]  # numbers, and ranges such as "2..10" or "truth-2..truth+2"
    runs: Annotated[int, Meta(ge=1)] = 10
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
    init: tuple[str, ...] = ("refined",)
    center: tuple[str, ...] = ("auto",)
    indices: tuple[str, ...] = ("dunn",)
    max_iter: Annotated[int, Meta(ge=1, le=10**7)] = 1000
    sample: Annotated[int, Meta(ge=100)] | None = None  # rows on which to estimate slow indices
    centroids: bool = True
    trace: bool = False

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns of the result files that tell one setting from another."""
        return "dataset", "metric", "k", "init", "center"

    def index(self, name: str) -> Index:
        """One of `indices`, with its title and its direction."""
        return INDICES[name]


def find_config(name: str | Path) -> Path:
    """The file of that path, or else the built-in config of that name."""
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


def parse_config(settings: dict[str, Any], base: Path = Path()) -> Config:
    """Check the settings. The paths among them are relative to `base`."""
    settings = _tidied(settings, Config)
    for key, example in ("datasets", '["g1"]'), ("k", "[2, 3]"):
        if key not in settings:
            raise KmexpError(f"The key {key!r} is missing. Add a line such as {key} = {example}.")
    settings["datasets"] = [_source(entry, base) for entry in settings["datasets"]]
    try:
        config = msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        raise KmexpError(f"The value of {place} is wrong. {problem}.") from error
    _check(config)
    return config


def values_of_k(entries: Iterable[int | str], true_k: int | None) -> tuple[int, ...]:
    """The values that a config's `k` stands for. Those counted from the truth start at 1."""
    values: dict[int, None] = {}
    for entry in entries:
        low, high = (_value(bound, true_k) for bound in _bounds(entry))
        if low > high:
            raise KmexpError(f"The range of k {entry!r} is empty. Put the smaller end first.")
        if (high if "truth" in str(entry) else low) < 1:
            raise KmexpError(f"k must be 1 or more, not {entry}.")
        check_limit(len(values) + high - low + 1, MAX_FITS, "values of k")
        values.update(dict.fromkeys(range(max(low, 1), high + 1)))
    return tuple(values)


def _bounds(entry: int | str) -> tuple[str, str]:
    if not (match := _K_RANGE.fullmatch(str(entry))):
        raise KmexpError(f"Cannot read {entry!r} as k. Give a number, or a range such as 2..10.")
    return match[1], match[2] or match[1]


def _value(bound: str, true_k: int | None) -> int:
    if not bound.startswith("truth"):
        return int(bound)
    if true_k is None:
        raise KmexpError(
            "k is counted from the truth, but no true classes are known. Give numbers."
        )
    return true_k + int("".join(bound.removeprefix("truth").split()) or 0)


def _tidied(settings: dict[str, Any], kind: type[Struct]) -> dict[str, Any]:
    """With only known keys, and a list wherever one value stood for a list of one."""
    _require_known("key", settings, kind.__struct_fields__)
    return {
        key: [value] if key in _LISTS and not isinstance(value, list | tuple) else value
        for key, value in settings.items()
        if value is not None
    }


def _source(entry: Any, base: Path) -> Any:
    if not isinstance(entry, dict):
        return {"name": entry}
    entry = _tidied(entry, DatasetEntry)
    if isinstance(entry.get("path"), str):
        path = base / entry["path"]
        return {"name": Path(path.name.removesuffix(".gz")).stem, **entry, "path": str(path)}
    return entry


def _check(config: Config) -> None:
    for source in config.datasets:
        _check_source(source)
    _require_known("metric", config.metrics, METRICS)
    _require_known("init", config.init, STARTS)
    _require_known("center", config.center, ["auto", *CENTERS])
    _require_known("index", config.indices, INDICES)
    values_of_k([entry for entry in config.k if "truth" not in "".join(_bounds(entry))], None)

    axes = {key: getattr(config, key) for key in _LISTS if hasattr(config, key)}
    axes["datasets"] = [source.name for source in config.datasets]
    for key, values in axes.items():
        if not values and key != "indices":
            raise KmexpError(f"{key} is empty. List at least one.")
        if repeated := [value for value, count in Counter(values).items() if count > 1]:
            cure = ", or give each table a name of its own" if key == "datasets" else ""
            raise KmexpError(f"{key} lists {repeated[0]!r} more than once. Keep one{cure}.")


def _check_source(source: DatasetEntry) -> None:
    _require_known("scale", [source.scale], SCALES)
    if source.path is not None:
        if not source.name.strip():
            raise KmexpError(f"The table {source.path!r} has an empty name. Give it one.")
    elif source.name not in CATALOGUE:
        raise KmexpError(
            f"{unknown_name('data set', source.name, CATALOGUE)} "
            'A table of your own is written { path = "mine.csv" }.'
        )
    elif source.labels or source.decimal:
        raise KmexpError(
            f"{source.name} comes from the catalogue, with its true classes in the column 'class'. "
            "Leave out labels and decimal."
        )


def _require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
