"""Running a batch of fits and turning it into lines of the result files."""

import threading
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Undefined
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans
from kmexp.data.dataset import Dataset
from kmexp.data.tables.export import escaped
from kmexp.errors import KmexpError
from kmexp.study.config import Config
from kmexp.study.files.manifest import CENTROIDS, RUNS, TRACE
from kmexp.study.grid import Batch, Cell

KEYS = (*Cell._fields, "run")
AGREEMENT = ("centroid_index", "ari", "nmi")
ESTIMATED = "estimated on a sample"


class Lines(NamedTuple):
    """What some fits add to each file."""

    fits: int
    text: dict[str, bytes]


class Work:
    """All that a thread, or a worker on another machine, needs to run any batch of a study."""

    def __init__(self, config: Config, datasets: dict[str, Dataset]) -> None:
        self.config, self.datasets = config, datasets
        self._labelled = any(dataset.classes is not None for dataset in datasets.values())
        # Batches come in grid order, so only the latest few spaces are worth their memory.
        self._recent = lru_cache(maxsize=3)(self._prepare)
        self._preparing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Work, (self.config, self.datasets)

    def check(self, ks: dict[str, tuple[int, ...]]) -> None:
        """Raise now whatever a fit would raise later."""
        for name, metric in product(self.datasets, self.config.metrics):
            try:
                Space(self.datasets[name].points, metric).require_distinct(max(ks[name]))
            except KmexpError as error:
                raise KmexpError(f"{name}: {error}") from error

    def prepared(self, name: str, metric: str) -> tuple[Space, Truth | None]:
        with self._preparing:
            return self._recent(name, metric)

    def _prepare(self, name: str, metric: str) -> tuple[Space, Truth | None]:
        dataset = self.datasets[name]
        space = Space(dataset.points, metric)
        return space, None if dataset.classes is None else Truth(space, dataset.classes)

    def fit(self, cell: Cell, run: int) -> KMeansResult:
        space, truth = self.prepared(cell.dataset, cell.metric)
        config, true_centers = self.config, truth.centers if truth else None
        settings = config.seed, run, config.max_iter, true_centers, config.trace
        return fit_kmeans(space, cell.k, cell.init, cell.center, *settings)

    def headers(self) -> Lines:
        scores = [*self.config.indices, *AGREEMENT * self._labelled]
        columns = {RUNS: ["seed", "iterations", "stop", "sse", "cost", *scores, "note"]}
        if self.config.centroids:
            columns[CENTROIDS] = ["cluster", "feature", "value"]
        if self.config.trace:
            columns[TRACE] = ["iteration", "sse", "cost"]
        return _joined(0, {name: [",".join([*KEYS, *own]) + "\n"] for name, own in columns.items()})

    def run(self, batch: Batch, stop: threading.Event | None = None) -> Lines:
        cell = batch.cell
        space, truth = self.prepared(cell.dataset, cell.metric)
        name, *features = escaped([cell.dataset, *self.datasets[cell.dataset].features])
        settings = ",".join(map(str, (name, *cell[1:])))
        clusters = range(cell.k if self.config.centroids else 0)
        places = [f"{cluster},{feature}" for cluster in clusters for feature in features]
        runs, centroids, trace = [], [], []
        for run in batch.runs:
            if stop is not None and stop.is_set():
                raise KeyboardInterrupt
            fit, keys = self.fit(cell, run), f"{settings},{run}"
            outcome = f"{self.config.seed},{fit.iterations},{fit.stop},{fit.sse},{fit.cost}"
            runs.append(f"{keys},{outcome},{self._scores(space, truth, fit)}\n")
            if places:
                values = zip(places, fit.centers.ravel().tolist(), strict=True)
                centroids += [f"{keys},{place},{value}\n" for place, value in values]
            trace += [f"{keys},{i},{sse},{cost}\n" for i, (sse, cost) in enumerate(fit.trace, 1)]
        return _joined(len(runs), {RUNS: runs, CENTROIDS: centroids, TRACE: trace})

    def _scores(self, space: Space, truth: Truth | None, fit: KMeansResult) -> str:
        partition = Partition(space, fit.labels, self.config.sample, self.config.seed)
        cells, notes = [], []
        for index in self.config.indices:
            try:
                cells.append(str(partition.score(index)))
            except Undefined as reason:
                cells.append("")
                notes.append(f"{index}: {reason}")
            else:
                if self.config.sample and partition.is_estimate(index):
                    notes.append(f"{index}: {ESTIMATED} of {self.config.sample} rows")
        if truth is not None:
            agreement = truth.scores(fit.labels, fit.centers)
            cells += [str(agreement[name]) for name in AGREEMENT]
        elif self._labelled:
            cells += [""] * len(AGREEMENT)
        return ",".join([*cells, *(escaped(["; ".join(notes)]) if notes else [""])])


def _joined(fits: int, lines: dict[str, list[str]]) -> Lines:
    return Lines(fits, {name: "".join(own).encode() for name, own in lines.items() if own})
