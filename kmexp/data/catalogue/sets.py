"""The named data sets, each with its true classes."""

import gzip
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kmexp.data.catalogue.generated import gaussians
from kmexp.data.catalogue.store import Store, Unavailable
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError, unknown_name

Labelled = tuple[NDArray[np.float64], NDArray[np.intp]]

_GITHUB = "https://raw.githubusercontent.com"
_BENCHMARKS = f"{_GITHUB}/gagolews/clustering-data-v1/ee6d7a28eb0ff922d29b618b595795a45f1b5cb8"
_PORTFOLIO = f"{_GITHUB}/Achronus/Portfolio/38d41129eef15d755886d505f8882841a0b880b6"
_S_POINTS = "https://cs.uef.fi/sipu/datasets"
_S_CLASSES = "http://cs.joensuu.fi/sipu/datasets/s-originals.zip"

_IRIS = ("sepal length", "sepal width", "petal length", "petal width")
_DOGS = ("height", "tail length", "leg length", "nose circumference")
_WINE = (
    *("alcohol", "malic acid", "ash", "alkalinity of ash", "magnesium", "total phenols"),
    *("flavanoids", "nonflavanoid phenols", "proanthocyanins", "colour intensity", "hue"),
    *("OD280/OD315", "proline"),
)


@dataclass(frozen=True)
class Source:
    """Some files, and the function that turns their bytes into points and classes."""

    urls: tuple[str, ...]
    parse: Callable[..., Labelled]


@dataclass(frozen=True)
class Entry:
    """A data set. Its sources hold the same values, and are tried in order."""

    description: str
    sources: tuple[Source, ...]
    features: tuple[str, ...] = ("x", "y")


def _labelled(points: bytes, classes: bytes) -> Labelled:
    return np.loadtxt(points.splitlines()), np.array(classes.split(), np.intp) - 1


def _benchmark(path: str) -> tuple[Source, ...]:
    urls = (f"{_BENCHMARKS}/{path}.data.gz", f"{_BENCHMARKS}/{path}.labels0.gz")
    return (Source(urls, lambda *files: _labelled(*map(gzip.decompress, files))),)


def _s_set(name: str) -> tuple[Source, ...]:
    def parse(points: bytes, archive: bytes) -> Labelled:
        partition = zipfile.ZipFile(io.BytesIO(archive)).read(f"{name}-label.pa")
        return _labelled(points, partition.rpartition(b"-")[2])  # dashes end its header

    return Source((f"{_S_POINTS}/{name}.txt", _S_CLASSES), parse), *_benchmark(f"sipu/{name}")


def _dogs() -> tuple[Source, ...]:
    def parse(table: bytes) -> Labelled:
        species = np.arange(300, dtype=np.intp) // 50 % 3  # the rows are Iris, twice over
        return np.loadtxt(table.splitlines(), delimiter=",", skiprows=1), species

    return (Source((f"{_PORTFOLIO}/ml/k_means_clustering/dog_breeds.csv",), parse),)


def _generated(deviation: float) -> tuple[Source, ...]:
    return (Source((), partial(gaussians, deviation)),)


CATALOGUE = {
    "s1": Entry("5,000 points, 15 clusters, well apart", _s_set("s1")),
    "s2": Entry("5,000 points, 15 clusters, touching", _s_set("s2")),
    "s3": Entry("5,000 points, 15 clusters, overlapping", _s_set("s3")),
    "s4": Entry("5,000 points, 15 clusters, overlapping heavily", _s_set("s4")),
    "a1": Entry("3,000 points, 20 clusters", _benchmark("sipu/a1")),
    "a2": Entry("5,250 points, 35 clusters", _benchmark("sipu/a2")),
    "a3": Entry("7,500 points, 50 clusters", _benchmark("sipu/a3")),
    "unbalance": Entry("6,500 points, 8 clusters of unequal size", _benchmark("sipu/unbalance")),
    "birch1": Entry("100,000 points, 100 clusters on a grid", _benchmark("sipu/birch1")),
    "birch2": Entry("100,000 points, 100 clusters on a sine curve", _benchmark("sipu/birch2")),
    "d31": Entry("3,100 points, 31 clusters", _benchmark("sipu/d31")),
    "r15": Entry("600 points, 15 clusters in rings", _benchmark("sipu/r15")),
    "iris": Entry("150 flowers, 3 species, 4 features", _benchmark("other/iris"), _IRIS),
    "wine": Entry("178 wines, 3 cultivars, 13 features", _benchmark("uci/wine"), _WINE),
    "dogs": Entry("300 dogs, 3 breeds, 4 features (Iris, rescaled)", _dogs(), _DOGS),
    "g1": Entry("5,000 generated points, 15 clusters, well apart", _generated(29_000)),
    "g2": Entry("5,000 generated points, 15 clusters, touching", _generated(39_000)),
    "g3": Entry("5,000 generated points, 15 clusters, overlapping", _generated(53_000)),
    "g4": Entry("5,000 generated points, 15 clusters, overlapping heavily", _generated(64_000)),
}


def load(
    name: str, *, mirror: str | Path | None = None, data_dir: str | Path | None = None
) -> Dataset:
    """The data set of that name, fetched first if the data folder lacks it."""
    store = Store(mirror, data_dir)
    points, classes = _from_folder(name, store) or _from_sources(name, store)
    if len(features := CATALOGUE[name].features) != points.shape[1]:
        raise KmexpError(f"{name} has {points.shape[1]} features. Name each in its entry.")
    return Dataset(name, points, features, classes)


def status(name: str, data_dir: str | Path | None = None) -> str:
    """Whether the set is "built in", "present" in the data folder or "absent"."""
    store = Store(folder=data_dir)
    for source in _sources(name):
        if all(map(store.cached, source.urls)):
            return "present" if source.urls else "built in"
    return "absent"


def _sources(name: str) -> tuple[Source, ...]:
    if name not in CATALOGUE:
        raise unknown_name("data set", name, CATALOGUE)
    return CATALOGUE[name].sources


def _from_folder(name: str, store: Store) -> Labelled | None:
    for source in _sources(name):
        if all(files := [store.cached(url) for url in source.urls]):
            return source.parse(*files)
    return None


def _from_sources(name: str, store: Store) -> Labelled:
    faults = []
    for source in _sources(name):
        try:
            return source.parse(*[store.cached(url) or store.fetch(url) for url in source.urls])
        except Unavailable as error:
            faults.append(str(error))
        faults += [
            f"{store.path(url)}: damaged (it fails its checksum)"
            for url in source.urls
            if store.path(url).is_file() and not store.cached(url)
        ]
    raise KmexpError(
        "\n  ".join([f"Cannot fetch {name}:", *faults])
        + "\nPoint --mirror (or KMEXP_MIRROR) at a folder or URL that holds these files, or run "
        "`make demo` (`kmexp run --config demo`), which needs no download."
    )
