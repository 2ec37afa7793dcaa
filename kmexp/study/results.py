"""Reading a folder of results."""

import logging
import math
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.space import Space
from kmexp.core.indices import Index
from kmexp.core.kmeans.fit import KMeansResult
from kmexp.data.dataset import Dataset
from kmexp.data.scaling import Scaling
from kmexp.errors import KmexpError
from kmexp.selection.choice import Choice
from kmexp.study.files.folder import UNFINISHED, recover
from kmexp.study.files.manifest import (
    CENTROIDS,
    CHOICE,
    EDITABLE,
    MANIFEST,
    POINTS,
    RUNS,
    TRACE,
    Manifest,
    damaged,
    file_checksum,
    read_manifest,
)
from kmexp.study.records import Setting
from kmexp.study.saved_fit import format1
from kmexp.study.saved_fit.predictor import MODEL, read_model
from kmexp.study.sources import as_clustered, read_dataset
from kmexp.study.work import Work

Row = Any  # a row of `Results.runs`, or anything else that gives its cells by name

_TEXT = ("dataset", "metric", "init", "center", "stop", "note")
_WHOLE = ("k", "run", "seed", "iterations", "iteration")

_log = logging.getLogger(__name__)


class Results:
    """A finished study. Files are read when first needed."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest, self.config = folder, manifest, manifest.config
        self._work: dict[str, Work] = {}

    @classmethod
    def open(cls, folder: str | Path) -> "Results":
        """The results in a folder, if they are whole and as kmexp wrote them."""
        folder = Path(folder)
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
    def indices(self) -> dict[str, Index]:
        """The study's indices by name, each with its `title` and `higher_is_better`."""
        return {name: self.config.index(name) for name in self.config.indices}

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = self._read(RUNS)
        if "centroid_index" in runs and runs["centroid_index"].notna().all():
            return runs.astype({"centroid_index": "int64"})
        return runs

    @cached_property
    def trace(self) -> pd.DataFrame | None:
        return self._read(TRACE) if self.config.trace else None

    @cached_property
    def choice(self) -> Choice | None:
        if CHOICE not in self.manifest.files:
            return None
        content = (self.folder / CHOICE).read_bytes()
        if self.manifest.format == 1:
            return format1.read_choice(content, self.config.sample)
        return msgspec.json.decode(content, type=Choice)

    def true_k(self, name: str) -> int | None:
        return self.manifest.data[name].true_k

    def scaling(self, name: str) -> Scaling:
        """Its `undo` takes points and centers back to the original units."""
        if MODEL in self.manifest.files:
            return read_model(self.folder).model.preparation.scaling
        width = self._width(name)
        offset, spread = self.manifest.data[name].scaling or ([0.0] * width, [1.0] * width)
        return Scaling(np.array(offset), np.array(spread))

    def dataset(self, name: str) -> Dataset:
        """The points as they were clustered: scaled, if the config says so."""
        return self._work_on(name).datasets[name]

    def centers(self, row: Row) -> Floats:
        if not self.config.centroids:
            return self._repeat(row).centers
        start = self._starts[tuple(row[key] for key in (*self.config.keys, "run"))]
        features = self._width(row["dataset"])
        return self._coordinates[start : start + int(row["k"]) * features].reshape(-1, features)

    def labels(self, row: Row) -> Ints:
        """The cluster of each point of `dataset` in a run, counted from 0."""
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
        return self._work_on(row["dataset"]).prepared(row["dataset"], row["metric"])[0]

    def _repeat(self, row: Row) -> KMeansResult:
        cells: Any = {key: int(row[key]) if key in _WHOLE else row[key] for key in self.config.keys}
        fit = self._work_on(row["dataset"]).fit(Setting(**cells), int(row["run"]))
        if not math.isclose(fit.cost, row["cost"], rel_tol=1e-9):
            raise KmexpError(
                f"This kmexp does not repeat the runs in {self.folder}. Run the study again."
            )
        return fit

    def _work_on(self, name: str) -> Work:
        if name not in self._work:
            self._work[name] = Work(self.config, {name: self._load(name)})
        return self._work[name]

    def _load(self, name: str) -> Dataset:
        number, facts = list(self.manifest.data).index(name), self.manifest.data[name]
        source = self.config.datasets[number]
        if source.path is not None:
            with np.load(self.folder / POINTS) as copy:
                points, classes = copy[f"points{number}"], copy.get(f"classes{number}")
            return Dataset(name, np.asarray(points, np.float64), facts.features, classes)
        dataset, now = as_clustered(source, read_dataset(source)[0])
        if now.checksum != facts.checksum:
            raise KmexpError(f"The data of {name} have changed since the study. Run it again.")
        return dataset

    def _width(self, name: str) -> int:
        return len(self.manifest.data[name].features)

    @cached_property
    def _coordinates(self) -> Floats:
        return self._read(CENTROIDS, ["value"])["value"].to_numpy(copy=True)

    @cached_property
    def _starts(self) -> dict[tuple[Any, ...], int]:
        """Where each run's coordinates begin in centroids.csv."""
        sizes = self.runs["k"] * self.runs["dataset"].map(self._width)
        keys = self.runs[[*self.config.keys, "run"]].itertuples(index=False, name=None)
        return dict(zip(keys, sizes.cumsum() - sizes, strict=True))

    def _read(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        kinds = dict.fromkeys(_TEXT, "str") | dict.fromkeys(_WHOLE, "int64")
        frame = pd.read_csv(
            self.folder / name,
            usecols=columns,
            dtype=defaultdict(lambda: "object", kinds),
            keep_default_na=False,  # a data set may be called "NA"
            na_values=[""],
            encoding="utf-8",
        )
        # Python parses floats exactly, which the reader of older pandas does not.
        frame = frame.astype({column: "float64" for column in frame if column not in kinds})
        if "dataset" in frame:  # an apostrophe may guard a name from spreadsheets
            names = dict(zip(frame["dataset"].unique(), self.manifest.data, strict=True))
            frame["dataset"] = frame["dataset"].map(names)
        return frame
