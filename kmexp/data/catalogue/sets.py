"""The named data sets, each with its true classes, and the groups that they form."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kmexp.data.catalogue.origins import Origin, PointsAndClasses, origins_of
from kmexp.data.catalogue.store import Store, Unavailable
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError, unknown_name
from kmexp.wording import option

_FEATURE_NAMES = {
    "iris": ("sepal length", "sepal width", "petal length", "petal width"),
    "dogs": ("height", "tail length", "leg length", "nose circumference"),
    "wine": (
        *("alcohol", "malic acid", "ash", "alkalinity of ash", "magnesium", "total phenols"),
        *("flavanoids", "nonflavanoid phenols", "proanthocyanins", "colour intensity", "hue"),
        *("OD280/OD315", "proline"),
    ),
}


@dataclass(frozen=True)
class Entry:
    """What is known of a data set before it is fetched. All of its origins hold the same values."""

    group: str  # This is empty for a set that belongs to no collection.
    points: int
    features: tuple[str, ...]
    classes: int
    character: str
    origins: tuple[Origin, ...]


def _entry(row: dict[str, str]) -> Entry:
    name, group, width = row["name"], row["group"], int(row["features"])
    unnamed = "xyz"[:width] if width <= 3 else (f"feature {i + 1}" for i in range(width))
    return Entry(
        group=group,
        points=int(row["points"]),
        features=_FEATURE_NAMES.get(name, tuple(unnamed)),
        classes=int(row["classes"]),
        character=row["character"],
        origins=origins_of(name, group),
    )


with Path(__file__).with_name("sets.csv").open(encoding="utf-8", newline="") as _file:
    CATALOGUE = {row["name"]: _entry(row) for row in csv.DictReader(_file)}

GROUPS = {
    group: tuple(name for name, entry in CATALOGUE.items() if entry.group == group)
    for group in dict.fromkeys(entry.group for entry in CATALOGUE.values() if entry.group)
} | {"all": tuple(CATALOGUE)}


def expand(names: Iterable[str]) -> tuple[str, ...]:
    """Return the sets that these names of sets and groups stand for, in order and each once."""
    sets: list[str] = []
    for name in names:
        if name not in CATALOGUE and name not in GROUPS:
            raise unknown_name("data set", name, [*GROUPS, *CATALOGUE])
        sets += GROUPS.get(name, [name])
    return tuple(dict.fromkeys(sets))


def load(
    name: str, *, mirror: str | Path | None = None, data_dir: str | Path | None = None
) -> Dataset:
    """Return the data set of that name, and fetch it first if the data folder lacks it.

    `mirror` is a folder or URL to fetch from instead of the set's publisher, and `data_dir` is
    the folder that keeps the files. They default to KMEXP_MIRROR and KMEXP_DATA_DIR.
    A noise point has the class −1.
    """
    store = Store(mirror, data_dir)
    points, classes = _from_folder(name, store) or _from_origins(name, store)
    return Dataset(name, points, CATALOGUE[name].features, classes)


def resolve(source: object) -> object:
    """Return the data set that `source` names, or else `source` itself. A file wins over a set."""
    names_a_set = isinstance(source, str) and source in CATALOGUE and not Path(source).is_file()
    return load(str(source)) if names_a_set else source


def status(name: str, data_dir: str | Path | None = None) -> str:
    """Say whether the set is "built in", "present" in the data folder or "absent"."""
    store = Store(folder=data_dir)
    for origin in _origins(name):
        if all(map(store.cached, origin.urls)):
            return "present" if origin.urls else "built in"
    return "absent"


def _origins(name: str) -> tuple[Origin, ...]:
    if name in GROUPS:
        raise KmexpError(f"{name} is a group of data sets. Name one, such as {GROUPS[name][0]}.")
    if name not in CATALOGUE:
        raise unknown_name("data set", name, CATALOGUE)
    return CATALOGUE[name].origins


def _from_folder(name: str, store: Store) -> PointsAndClasses | None:
    for origin in _origins(name):
        if all(files := [store.cached(url) for url in origin.urls]):
            return origin.parse(*files)
    return None


def _from_origins(name: str, store: Store) -> PointsAndClasses:
    faults = []
    for origin in _origins(name):
        try:
            return origin.parse(*[store.cached(url) or store.fetch(url) for url in origin.urls])
        except Unavailable as error:
            faults.append(str(error))
        faults += [
            f"{store.path(url)}: damaged (it fails its checksum)"
            for url in origin.urls
            if store.path(url).is_file() and not store.cached(url)
        ]
    raise KmexpError(
        "\n  ".join([f"Cannot fetch {name}:", *faults])
        + f"\nPoint {option('mirror')} (or KMEXP_MIRROR) at a folder or URL that holds these "
        "files. The sets g1 to g4, which `make demo` and the config `demo` use, need no download."
    )
