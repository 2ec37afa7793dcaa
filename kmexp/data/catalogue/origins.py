"""Where each set of the catalogue comes from, and how its files are read."""

import gzip
import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.data.catalogue.generated import DEVIATIONS, gaussians

PointsAndClasses = tuple[NDArray[np.float64], NDArray[np.intp]]

_GITHUB = "https://raw.githubusercontent.com"
_COLLECTION = f"{_GITHUB}/gagolews/clustering-data-v1/ee6d7a28eb0ff922d29b618b595795a45f1b5cb8"
_PORTFOLIO = f"{_GITHUB}/Achronus/Portfolio/38d41129eef15d755886d505f8882841a0b880b6"
_DOGS = f"{_PORTFOLIO}/ml/k_means_clustering/dog_breeds.csv"
_S_POINTS = "https://cs.uef.fi/sipu/datasets"
_S_CLASSES = "http://cs.joensuu.fi/sipu/datasets/s-originals.zip"


class Origin(NamedTuple):
    """One place that holds a set: its files, and the function that reads their bytes."""

    urls: tuple[str, ...]
    parse: Callable[..., PointsAndClasses]


def origins_of(name: str, group: str) -> tuple[Origin, ...]:
    """The places that hold a set, in the order in which they are tried."""
    if name in DEVIATIONS:
        return (Origin((), partial(gaussians, DEVIATIONS[name])),)
    if name == "dogs":
        return (Origin((_DOGS,), _parse_dogs),)
    stem = f"{_COLLECTION}/{group}/{name}"
    collection = Origin((f"{stem}.data.gz", f"{stem}.labels0.gz"), _parse_gzipped)
    if name in ("s1", "s2", "s3", "s4"):
        publisher = Origin((f"{_S_POINTS}/{name}.txt", _S_CLASSES), partial(_parse_s_set, name))
        return publisher, collection
    return (collection,)


def _parse_text(points: bytes, classes: bytes) -> PointsAndClasses:
    """The files count classes from 1 and mark noise with 0, which becomes −1: no class."""
    return np.loadtxt(points.splitlines()), np.array(classes.split(), np.intp) - 1


def _parse_gzipped(points: bytes, classes: bytes) -> PointsAndClasses:
    return _parse_text(gzip.decompress(points), gzip.decompress(classes))


def _parse_s_set(name: str, points: bytes, archive: bytes) -> PointsAndClasses:
    partition = zipfile.ZipFile(io.BytesIO(archive)).read(f"{name}-label.pa")
    return _parse_text(points, partition.rpartition(b"-")[2])  # A line of dashes ends its header.


def _parse_dogs(table: bytes) -> PointsAndClasses:
    species = np.arange(300, dtype=np.intp) // 50 % 3  # The rows are Iris, twice over.
    return np.loadtxt(table.splitlines(), delimiter=",", skiprows=1), species
