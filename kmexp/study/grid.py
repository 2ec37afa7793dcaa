"""The fits of a study, in the order of its result files."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from kmexp.core.geometry.metrics import METRICS
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FITS, check_limit
from kmexp.study.config import Config
from kmexp.study.files.manifest import DataFacts
from kmexp.study.k_values import values_of_k
from kmexp.study.records import Setting

# A batch of this many coordinate terms per pass takes some tens of milliseconds.
_BATCH_TERMS = 30_000_000
_MOST_BATCHED = 250
_MOST_BATCHED_WITH_OWN_CODE = 10  # a user's function may take far longer than the fit


class Batch(NamedTuple):
    """Runs of one setting, which one worker fits and the journal saves together."""

    setting: Setting
    runs: range


class Grid:
    """Every combination of a config's axes. `ks` has each data set's values of k."""

    def __init__(self, config: Config, data: dict[str, DataFacts]) -> None:
        self._config, self._data = config, data
        self._restarts = config.restarts or (1,)
        self.ks = {name: self._ks(name) for name in data}
        settings = len(self._restarts) * sum(
            len(self._centers(metric)) * (1 if init == "truth" else len(self.ks[name]))
            for name, metric, init in product(data, config.metrics, config.init)
        )
        self.size = settings * config.runs
        check_limit(self.size, MAX_FITS, "fits in the study")

    def settings(self) -> Iterator[Setting]:
        """Each setting in turn. The data set changes most slowly, and `restarts` most quickly."""
        for name, metric in product(self._data, self._config.metrics):
            axes = self.ks[name], self._config.init, self._centers(metric), self._restarts
            for k, init, center, restarts in product(*axes):
                if init != "truth" or k == self._data[name].true_k:
                    yield Setting(name, metric, k, init, center, restarts)

    def batches(self, done: int, workers: int) -> Iterator[Batch]:
        """All fits but the first `done`, in batches small enough that every worker has a share."""
        most = _MOST_BATCHED_WITH_OWN_CODE if self._config.functions else _MOST_BATCHED
        return self._batches(done, min(most, (self.size - done) // (4 * workers)))

    def single_fits(self, done: int) -> Iterator[Batch]:
        """All fits but the first `done`, each in a batch of its own."""
        return self._batches(done, 1)

    def _batches(self, done: int, most: int) -> Iterator[Batch]:
        runs = self._config.runs
        for number, setting in enumerate(self.settings()):
            facts = self._data[setting.dataset]
            terms = facts.rows * len(facts.features) * setting.k * setting.restarts
            step = max(1, min(most, _BATCH_TERMS // terms))
            for start in range(max(done - number * runs, 0), runs, step):
                yield Batch(setting, range(start + 1, min(start + step, runs) + 1))

    def _ks(self, name: str) -> tuple[int, ...]:
        true_k = self._data[name].true_k
        try:
            ks = values_of_k(self._config.k, true_k)
        except KmexpError as error:
            raise KmexpError(f"{name}: {error}") from error
        if "truth" in self._config.init and true_k not in ks:
            cure = "Name a labels column" if true_k is None else f"Add {true_k} to k"
            raise KmexpError(f"{name}: The start 'truth' runs only at the true k. {cure}.")
        return ks

    def _centers(self, metric: str) -> list[str]:
        default = METRICS[metric].default_center
        return list(dict.fromkeys(default if c == "auto" else c for c in self._config.center))
