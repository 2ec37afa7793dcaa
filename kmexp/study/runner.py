"""Running a study: from a config to a folder of results."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from kmexp.core.engine.threads import cores
from kmexp.core.geometry.validate import as_count
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError
from kmexp.study.config import Config, find_config, read_config
from kmexp.study.files.folder import claimed, own_files, publish
from kmexp.study.files.journal import open_journal
from kmexp.study.files.manifest import POINTS, Manifest, versions
from kmexp.study.grid import Grid
from kmexp.study.pools.threads import Pool, thread_pool
from kmexp.study.sources import as_clustered, read_dataset
from kmexp.study.work import Work
from kmexp.wording import printable

# Processes repay their start-up, and their copies of the data, on many fits to small sets.
_MANY_FITS, _FEW_VALUES = 10_000, 500_000


def run_study(
    config: Config | str | Path,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: bool = False,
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
            print(printable(f"{source.name}: {note}"), file=sys.stderr)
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
        self.manifest = Manifest(command=command, config=config, data=data, versions=versions())
        self.grid = Grid(config, data)
        self.work = Work(config, datasets)
        self.work.check(self.grid.ks)

    def run(
        self,
        folder: Path,
        jobs: int | None = None,
        scheduler: str | None = None,
        force: bool = False,
        progress: bool = False,
        add_files: Callable[[Path], None] | None = None,
    ) -> None:
        """`add_files` is given the finished CSVs' folder, and may write more results into it."""
        jobs = cores() if jobs is None else as_count(jobs, "jobs", most=4096)
        self._spare_inputs(folder)
        with (
            self._pool(jobs, scheduler) as pool,
            claimed(folder, self.manifest, force) as staging,
        ):
            self._fit_all(staging, pool, progress)
            self._copy_tables(staging)
            if add_files is not None:
                add_files(staging)
            publish(folder, self.manifest)

    def _spare_inputs(self, folder: Path) -> None:
        replaced = {(folder / name).resolve() for name in own_files(folder)}
        for path in self._paths.values():
            if path.resolve() in replaced:
                raise KmexpError(f"The results would replace {path}. Choose another --out.")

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

    def _fit_all(self, staging: Path, pool: Pool, progress: bool) -> None:
        total = self.grid.size
        with open_journal(staging, self.work.headers()) as journal:
            if progress and journal.fits:
                print(f"Resuming after {journal.fits:,} of {total:,} fits.", file=sys.stderr)
            interval = 0.1 if sys.stderr.isatty() else 10  # a log needs few updates
            with tqdm(
                total=total,
                initial=journal.fits,
                unit=" fits",
                mininterval=interval,
                disable=not progress,
            ) as bar:
                for lines in pool.in_order(self.grid.batches(journal.fits, pool.workers)):
                    journal.append(lines)
                    bar.update(lines.fits)

    def _copy_tables(self, staging: Path) -> None:
        """With the points of users' tables inside it, the folder opens wherever it is moved."""
        arrays: dict[str, Any] = {}
        for number, (name, dataset) in enumerate(self.work.datasets.items()):
            if name in self._paths:
                arrays[f"points{number}"] = dataset.points
                if dataset.classes is not None:
                    arrays[f"classes{number}"] = dataset.classes
        if arrays:
            np.savez(staging / POINTS, **arrays)
