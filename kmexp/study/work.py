"""Fitting and scoring a batch of a study's runs."""

import threading
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

from kmexp.core.engine.threads import raise_if_stopped
from kmexp.core.geometry.space import Space
from kmexp.core.indices import INDICES, Index, Partition
from kmexp.core.indices.agreement import Truth
from kmexp.core.indices.spanning_tree import SpanningTree, repays_a_tree
from kmexp.core.kmeans.fit import KMeansResult, StartFunction, fit_kmeans
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError
from kmexp.study.config import Config
from kmexp.study.grid import Batch
from kmexp.study.own_functions.code import Code
from kmexp.study.own_functions.failures import place_in_users_code
from kmexp.study.records import Run, Setting, scores_and_notes

# Small fits go faster if each step is taken for several of them before the next, as long as their
# labels stay in the processor's cache.
_AT_ONCE = 25


class Prepared(NamedTuple):
    """What all the runs on one data set in one metric share."""

    space: Space
    truth: Truth | None  # if the set has true classes
    spanning_tree: SpanningTree | None  # if there are enough runs to repay it


class Work:
    """All that a thread, or a worker on another machine, needs to run any batch of a study.

    `datasets` are already scaled, and `code` holds the user's own functions by name.
    """

    def __init__(self, config: Config, datasets: dict[str, Dataset], code: dict[str, Code]) -> None:
        self.config, self.datasets, self.code = config, datasets, code
        # Batches come in grid order, so only the latest few spaces are worth their memory.
        self._recent = lru_cache(maxsize=3)(self._prepare)
        self._preparing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Work, (self.config, self.datasets, self.code)

    def check(self, ks: dict[str, tuple[int, ...]]) -> None:
        """Raise now any error about the data that a fit with these values of k would raise."""
        for name, metric in product(self.datasets, self.config.metrics):
            try:
                Space(self.datasets[name].points, metric).require_distinct(max(ks[name]))
            except KmexpError as error:
                raise KmexpError(f"{name}: {error}") from error

    def prepared(self, name: str, metric: str) -> Prepared:
        """A data set, made ready for fitting and scoring in a metric."""
        with self._preparing:
            return self._recent(name, metric)

    def fit(
        self, setting: Setting, number: int, start: StartFunction | None = None
    ) -> KMeansResult:
        """Fit one run, from `start` if that is given and otherwise from the setting's `init`."""
        space, truth, _ = self.prepared(setting.dataset, setting.metric)
        return fit_kmeans(
            space,
            setting.k,
            start or setting.init,
            setting.center,
            self.config.seed,
            number,
            self.config.max_iter,
            true_centers=truth.centers if truth else None,
            trace=self.config.trace,
            restarts=setting.restarts,
        )

    def run(self, batch: Batch) -> list[Run]:
        """Fit and score each run of a batch."""
        setting, numbers = batch
        parts = (numbers[first : first + _AT_ONCE] for first in range(0, len(numbers), _AT_ONCE))
        return [run for part in parts for run in self._run_together(setting, part)]

    def _run_together(self, setting: Setting, numbers: range) -> list[Run]:
        config, indices = self.config, self._indices
        space, truth, tree = self.prepared(setting.dataset, setting.metric)
        start = self.code[setting.init].loaded() if setting.init in self.code else None
        fits, runs = {}, []
        try:
            for number in numbers:
                raise_if_stopped()
                fits[number] = self.fit(setting, number, start)
            for number, fit in fits.items():
                raise_if_stopped()
                partition = Partition(space, fit.labels, config.sample, config.seed, tree)
                scores, notes = scores_and_notes(partition.scores(indices), config.sample)
                if truth is not None:
                    scores |= truth.scores(fit.labels, fit.centers)
                run = Run.of(setting, number, fit, scores, notes, config.centroids)
                runs.append(run if start is None else run._replace(start=fit.start))
        except KmexpError as error:
            raise _failure(error, setting, number) from error
        return runs

    @cached_property
    def _indices(self) -> list[Index]:
        return [
            self.code[name].as_index(name) if name in self.code else INDICES[name]
            for name in self.config.indices
        ]

    def _prepare(self, name: str, metric: str) -> Prepared:
        dataset = self.datasets[name]
        space = Space(dataset.points, metric)
        truth = None if dataset.classes is None else Truth(space, dataset.classes)
        tree = SpanningTree(space) if repays_a_tree(space, self.config.runs) else None
        return Prepared(space, truth, tree)


def _failure(error: KmexpError, setting: Setting, number: int) -> KmexpError:
    """The error in one line, with the run and the line of the user's code that it came from."""
    cause = " ".join(str(error).split()).rstrip(".") + place_in_users_code(error.__cause__)
    return KmexpError(
        f"{cause}. This was run {number} on {setting.dataset}, with the {setting.metric} metric "
        f"and k = {setting.k}."
    )
