"""Running a batch of fits and turning it into lines of the result files."""

import threading
from functools import lru_cache
from itertools import product
from typing import Any

from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Undefined
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError
from kmexp.study.config import Config
from kmexp.study.grid import Batch
from kmexp.study.records import Run, Setting

ESTIMATED = "estimated on a sample"


class Work:
    """All that a thread, or a worker on another machine, needs to run any batch of a study."""

    def __init__(self, config: Config, datasets: dict[str, Dataset]) -> None:
        self.config, self.datasets = config, datasets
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

    def fit(self, setting: Setting, run: int) -> KMeansResult:
        space, truth = self.prepared(setting.dataset, setting.metric)
        config, true_centers = self.config, truth.centers if truth else None
        settings = config.seed, run, config.max_iter, true_centers, config.trace
        return fit_kmeans(space, setting.k, setting.init, setting.center, *settings)

    def run(self, batch: Batch, stop: threading.Event | None = None) -> list[Run]:
        space, truth = self.prepared(batch.setting.dataset, batch.setting.metric)
        runs = []
        for number in batch.runs:
            if stop is not None and stop.is_set():
                raise KeyboardInterrupt
            fit = self.fit(batch.setting, number)
            runs.append(Run.of(batch.setting, number, fit, *self._scores(space, truth, fit)))
        return runs

    def _scores(
        self, space: Space, truth: Truth | None, fit: KMeansResult
    ) -> tuple[dict[str, float], dict[str, str]]:
        partition = Partition(space, fit.labels, self.config.sample, self.config.seed)
        scores, notes = {} if truth is None else truth.scores(fit.labels, fit.centers), {}
        for index in self.config.indices:
            try:
                scores[index] = partition.score(index)
            except Undefined as reason:
                notes[index] = str(reason)
            else:
                if self.config.sample and partition.is_estimate(index):
                    notes[index] = f"{ESTIMATED} of {self.config.sample} rows"
        return scores, notes
