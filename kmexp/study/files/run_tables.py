"""Turning the records of fits into the lines of runs.csv and the CSV files beside it."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from kmexp.core.engine.arrays import Floats
from kmexp.data.tables.export import escaped
from kmexp.study.files.manifest import CENTROIDS, RUNS, STARTS, TRACE, Manifest
from kmexp.study.records import AGREEMENT, OUTCOME, Run


class RunTables:
    """The CSV files that one study writes. Each method returns text for each file, by its name."""

    def __init__(self, manifest: Manifest) -> None:
        self._config = manifest.config
        self._features = {name: escaped(list(f.features)) for name, f in manifest.data.items()}
        labelled = any(facts.true_k is not None for facts in manifest.data.values())
        self._scores = [*self._config.indices, *(AGREEMENT if labelled else ())]
        self._columns = {RUNS: [*OUTCOME, *self._scores, "note"]}
        if self._config.centroids:
            self._columns[CENTROIDS] = ["cluster", "feature", "value"]
        if self._config.own_starts:
            self._columns[STARTS] = ["cluster", "feature", "value"]
        if self._config.trace:
            self._columns[TRACE] = ["iteration", "sse", "cost"]

    def headers(self) -> dict[str, str]:
        """The first line of each file."""
        keys = [*self._config.keys, "run"]
        return {name: ",".join(keys + columns) + "\n" for name, columns in self._columns.items()}

    def lines(self, runs: Iterable[Run]) -> dict[str, str]:
        """The lines that these runs add to each file."""
        lines: dict[str, list[str]] = {name: [] for name in (RUNS, CENTROIDS, STARTS, TRACE)}
        for setting, its_runs in groupby(runs, attrgetter("setting")):
            shared = ",".join(escaped([str(getattr(setting, key)) for key in self._config.keys]))
            for run in its_runs:
                keys = f"{shared},{run.number}"
                lines[RUNS].append(f"{keys},{self._outcome(run)}\n")
                if run.centers is not None:
                    lines[CENTROIDS] += self._coordinates(keys, setting.dataset, run.centers)
                if run.start is not None:
                    lines[STARTS] += self._coordinates(keys, setting.dataset, run.start)
                for iteration, (sse, cost) in enumerate(run.trace, 1):
                    lines[TRACE].append(f"{keys},{iteration},{sse},{cost}\n")
        return {name: "".join(lines[name]) for name in self._columns}

    def _coordinates(self, keys: str, dataset: str, centers: Floats) -> list[str]:
        return [
            f"{keys},{cluster},{feature},{value}\n"
            for cluster, center in enumerate(centers.tolist())
            for feature, value in zip(self._features[dataset], center, strict=True)
        ]

    def _outcome(self, run: Run) -> str:
        scores = ["" if score is None else score for score in map(run.scores.get, self._scores)]
        note = "; ".join(f"{index}: {text}" for index, text in run.notes.items())
        cells = self._config.seed, run.iterations, run.stop, run.sse, run.cost, *scores
        return ",".join([*map(str, cells), escaped([note])[0] if note else ""])
