"""Reading a folder of results."""

import logging
import math
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.threads import using
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.fit import KMeansResult
from kmexp.data.dataset import Dataset
from kmexp.data.scaling import Scaling
from kmexp.errors import KmexpError, unknown_name
from kmexp.files import as_path, reporting_refusals
from kmexp.limits import reporting_memory
from kmexp.selection.choice import Choice
from kmexp.study.config import IndexFacts
from kmexp.study.files.folder import UNFINISHED, recover
from kmexp.study.files.manifest import (
    CENTROIDS,
    CHOICE,
    EDITABLE,
    MANIFEST,
    POINTS,
    RUNS,
    STARTS,
    TRACE,
    DataFacts,
    Manifest,
    damaged,
    file_checksum,
    read_manifest,
)
from kmexp.study.records import Setting
from kmexp.study.saved_fit import format1
from kmexp.study.sources import as_clustered, read_dataset
from kmexp.study.work import Work

Row = Any  # a row of `Results.runs`, or anything else that gives its cells by name
# The values in a file of centers, and where each run's values begin, by the run's keys.
_Coordinates = tuple[Floats, dict[tuple[Any, ...], int]]

_TEXT = ("dataset", "metric", "init", "center", "stop", "note")
_WHOLE = ("k", "restarts", "run", "seed", "iterations", "iteration")

_log = logging.getLogger(__name__)


class Results:
    """A finished study. Files are read when first needed, and no code that it names is run."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest, self.config = folder, manifest, manifest.config
        self._work: dict[str, Work] = {}
        self._coordinates: dict[str, _Coordinates] = {}

    @classmethod
    @reporting_refusals()
    def open(cls, folder: str | PathLike[str]) -> "Results":
        """Open the results in a folder. Raises `KmexpError` unless they are whole and unedited."""
        folder = as_path(folder)
        recover(folder)
        finish = "Wait for it, or repeat the command that began it, which resumes."
        unfinished = (folder / UNFINISHED / MANIFEST).is_file()
        if unfinished and not all((folder / name).is_file() for name in (MANIFEST, RUNS)):
            raise KmexpError(f"The study in {folder} is unfinished. {finish}")
        if not (folder / MANIFEST).is_file():
            raise KmexpError(
                f"{folder} holds no study. Make one with `kmexp run` or `kmexp fit`, or name the "
                "folder that holds it."
            )
        results = cls(folder, read_manifest(folder))
        results._verify()
        if unfinished:
            note = "These are the earlier results in %s: a later study is unfinished. %s"
            _log.warning(note, folder, finish)
        return results

    def _verify(self) -> None:
        for name, checksum in self.manifest.files.items():
            if name in EDITABLE:
                continue
            if not (path := self.folder / name).is_file():
                raise KmexpError(f"{path} is missing. Restore it, or run the study again.")
            if file_checksum(path) != checksum:
                raise damaged(path, "it fails its checksum")

    @property
    def indices(self) -> dict[str, IndexFacts]:
        """The study's indices by name, each with its `title` and `higher_is_better`."""
        return {name: self.config.index(name) for name in self.config.indices}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """runs.csv, with a row for each fit."""
        runs = self._read(RUNS)
        if "centroid_index" in runs and runs["centroid_index"].notna().all():
            return runs.astype({"centroid_index": "int64"})
        return runs

    @cached_property
    def trace(self) -> pd.DataFrame | None:
        """trace.csv, or None if the study kept no trace."""
        return self._read(TRACE) if self.config.trace else None

    @cached_property
    def choice(self) -> Choice | None:
        """What `kmexp fit` chose and why, or None for a study."""
        if CHOICE not in self.manifest.files:
            return None
        content = (self.folder / CHOICE).read_bytes()
        if self.manifest.format == 1:
            return format1.read_choice(content, self.config.sample)
        return msgspec.json.decode(content, type=Choice)

    def true_k(self, name: str) -> int | None:
        """The number of true classes in a data set, or None if they are not known."""
        return self._facts(name).true_k

    def scaling(self, name: str) -> Scaling:
        """A data set's scaling, whose `undo` takes points and centers to the original units."""
        return self._facts(name).as_scaling()

    def dataset(self, name: str) -> Dataset:
        """A data set with its points as they were clustered, so scaled if the config says so."""
        return self._work_on(name).datasets[name]

    def centers(self, row: Row, *, threads: int | None = None) -> Floats:
        """The centers of a run, of shape (k, features), in the space that was clustered.

        `row` is a row of `runs`. If its centers were not kept, the run is fitted again, on at most
        `threads` threads.
        """
        if self.config.centroids:
            return self._stored(CENTROIDS, row)
        with using(threads), reporting_memory():
            return self._repeat(row).centers

    def labels(self, row: Row, *, threads: int | None = None) -> Ints:
        """The cluster of each point of `dataset` in a run, of shape (rows,) and counted from 0.

        `row` is a row of `runs`, and `threads` is the most threads to use.
        """
        with using(threads), reporting_memory():
            return self._labels(row)

    def _labels(self, row: Row) -> Ints:
        # `kmexp fit` gives every row its nearest center. Format 1 kept the last pass's labels.
        by_nearest = self.manifest.command == "fit" and self.manifest.format > 1
        if by_nearest or (row["stop"] == "converged" and self.config.centroids):
            space = self.space(row)
            labels = space.by_row(space.nearest(self.centers(row)).labels)
            if by_nearest or np.bincount(labels, minlength=int(row["k"])).all():
                return labels
        # The last centers give other labels if a run was cut short, or refilled an empty cluster.
        return self._repeat(row).labels

    def space(self, row: Row) -> Space:
        """The points of a run's data set in the run's metric."""
        return self._work_on(row["dataset"]).prepared(row["dataset"], row["metric"]).space

    def _repeat(self, row: Row) -> KMeansResult:
        """Fit a run again. A user's own start is read from the folder, and is never called."""
        cells: Any = {key: int(row[key]) if key in _WHOLE else row[key] for key in self.config.keys}
        setting, work = Setting(**cells), self._work_on(row["dataset"])
        if setting.init in self.config.own_starts:
            start = self._stored(STARTS, row)
            fit = work.fit(setting._replace(restarts=1), int(row["run"]), lambda *_: start)
        else:
            fit = work.fit(setting, int(row["run"]))
        if not math.isclose(fit.cost, row["cost"], rel_tol=1e-9):
            raise KmexpError(
                f"This kmexp does not repeat the runs in {self.folder}. Run the study again."
            )
        return fit

    def _work_on(self, name: str) -> Work:
        if name not in self._work:
            self._work[name] = Work(self.config, {name: self._load(name)}, code={})
        return self._work[name]

    def _load(self, name: str) -> Dataset:
        facts, number = self._facts(name), list(self.manifest.data).index(name)
        source = self.config.datasets[number]
        if source.path is not None:
            with np.load(self.folder / POINTS) as copy:
                points, classes = copy[f"points{number}"], copy.get(f"classes{number}")
            return Dataset(name, np.asarray(points, np.float64), facts.features, classes)
        dataset, now = as_clustered(source, read_dataset(source)[0])
        if now.checksum != facts.checksum:
            raise KmexpError(f"The data of {name} have changed since the study. Run it again.")
        return dataset

    def _facts(self, name: str) -> DataFacts:
        if name not in self.manifest.data:
            raise unknown_name("data set", name, self.manifest.data)
        return self.manifest.data[name]

    def _width(self, name: str) -> int:
        return len(self._facts(name).features)

    def _stored(self, name: str, row: Row) -> Floats:
        """The centers of a run in centroids.csv or starts.csv."""
        if name not in self._coordinates:
            self._coordinates[name] = self._read_coordinates(name)
        values, places = self._coordinates[name]
        first = places[tuple(row[key] for key in (*self.config.keys, "run"))]
        k, features = int(row["k"]), self._width(row["dataset"])
        return values[first : first + k * features].reshape(k, features)

    def _read_coordinates(self, name: str) -> _Coordinates:
        runs = self.runs
        if name == STARTS:
            runs = runs[runs["init"].isin(self.config.own_starts)]
        sizes = runs["k"] * runs["dataset"].map(self._width)
        keys = runs[[*self.config.keys, "run"]].itertuples(index=False, name=None)
        values = self._read(name, ["value"])["value"].to_numpy(copy=True)
        return values, dict(zip(keys, sizes.cumsum() - sizes, strict=True))

    def _read(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        frame = pd.read_csv(
            self.folder / name,
            usecols=columns,
            dtype=object,
            keep_default_na=False,  # a data set may be called "NA"
            na_values=[""],
            encoding="utf-8",
        )
        cells = dict(zip(frame.columns, frame.to_numpy().T, strict=True))
        if "dataset" in cells:  # an apostrophe may guard a name from spreadsheets
            numbers = pd.factorize(cells["dataset"])[0]
            cells["dataset"] = np.array(list(self.manifest.data), object)[numbers]
        return pd.DataFrame({key: _typed(key, values) for key, values in cells.items()})


def _typed(column: str, cells: NDArray[np.object_]) -> Any:
    """A column's text as its values. Python parses floats exactly, as older pandas does not."""
    if column in _TEXT:
        return pd.Series(cells, dtype="str")
    return cells.astype(np.int64 if column in _WHOLE else np.float64)
