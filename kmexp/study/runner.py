"""Running a study: from a config to a folder of results."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from kmexp.core.engine.counts import as_count
from kmexp.core.engine.threads import cores
from kmexp.data.dataset import Dataset
from kmexp.study.config import Config, find_config, read_config
from kmexp.study.files.draft import Draft, drafting
from kmexp.study.files.manifest import Manifest
from kmexp.study.grid import Grid
from kmexp.study.pools.threads import Pool, thread_pool
from kmexp.study.sources import as_clustered, read_dataset
from kmexp.study.work import Work
from kmexp.wording import counted

# Processes repay their start-up, and their copies of the data, on many fits to small sets.
_MANY_FITS, _FEW_VALUES = 10_000, 500_000

Progress = Callable[[int, int], None]  # is given the fits done and their total

_log = logging.getLogger(__name__)


def run_study(
    config: Config | str | Path,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Run a config, or go on with its unfinished run, and return the folder of results."""
    name = "study"
    if not isinstance(config, Config):
        path = find_config(config)
        name, config = path.stem, read_config(path)
    datasets = []
    for source in config.datasets:
        dataset, notes = read_dataset(source, config.metrics)
        datasets.append(dataset)
        for note in notes:
            _log.warning("%s: %s", source.name, note)
    folder = Path("results", name) if out is None else Path(out)
    Study(config, datasets, "run").run(folder, jobs, scheduler, force, progress)
    return folder


class Study:
    """A config and its data, checked in full before anything is written."""

    def __init__(self, config: Config, originals: list[Dataset], command: str) -> None:
        datasets, data = {}, {}
        for source, original in zip(config.datasets, originals, strict=True):
            datasets[source.name], data[source.name] = as_clustered(source, original)
        portable = tuple(replace(s, path=s.path and Path(s.path).name) for s in config.datasets)
        self._paths = {s.name: Path(s.path) for s in config.datasets if s.path is not None}
        config = replace(config, datasets=portable)
        self.manifest = Manifest(command=command, config=config, data=data)
        self.grid = Grid(config, data)
        self.work = Work(config, datasets)
        self.work.check(self.grid.ks)

    def run(
        self,
        folder: Path,
        jobs: int | None = None,
        scheduler: str | None = None,
        force: bool = False,
        progress: Progress | None = None,
        add_files: Callable[[Path], None] | None = None,
    ) -> None:
        """`add_files` is given the finished CSVs' folder, and may write more results into it."""
        jobs = cores() if jobs is None else as_count(jobs, "jobs", most=4096)
        with (
            self._pool(jobs, scheduler) as pool,
            drafting(folder, self.manifest, force=force, inputs=self._paths.values()) as draft,
        ):
            self._fit_all(draft, pool, progress)
            draft.keep_points({name: self.work.datasets[name] for name in self._paths})
            if add_files is not None:
                add_files(draft.folder)

    def _pool(self, jobs: int, scheduler: str | None) -> AbstractContextManager[Pool]:
        # The other pools are slow to import, and Dask is optional.
        if scheduler is not None:
            from kmexp.study.pools.dask import cluster_pool

            return cluster_pool(self.work, scheduler)
        values = sum(dataset.points.size for dataset in self.work.datasets.values())
        if jobs > 1 and self.grid.size >= _MANY_FITS and values <= _FEW_VALUES:
            from kmexp.study.pools.processes import process_pool

            return process_pool(self.work, min(jobs, cores()))
        return thread_pool(self.work, self.grid.size, jobs)

    def _fit_all(self, draft: Draft, pool: Pool, progress: Progress | None) -> None:
        total = self.grid.size
        if draft.fits:
            _log.info("Resuming after %s of %s.", f"{draft.fits:,}", counted(total, "fit"))
        show = progress or (lambda done, total: None)
        show(draft.fits, total)
        for runs in pool.in_order(self.grid.batches(draft.fits, pool.workers)):
            draft.add(runs)
            show(draft.fits, total)
