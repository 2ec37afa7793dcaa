"""Running a study: from a config to a folder of results."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kmexp.core.engine.threads import using
from kmexp.data.dataset import Dataset
from kmexp.study.config import Config, find_config, parse_config, read_config
from kmexp.study.files.draft import drafting
from kmexp.study.files.manifest import Manifest, library_versions
from kmexp.study.grid import Grid
from kmexp.study.own_functions.code import Code, find_code
from kmexp.study.pools.dispatch import remaining_runs
from kmexp.study.sources import as_clustered, read_dataset
from kmexp.study.work import Work
from kmexp.wording import counted

Progress = Callable[[int, int], None]  # is given the count of fits done, and their total

_log = logging.getLogger(__name__)


def run_study(
    config: Config | Mapping[str, Any] | str | Path,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Run a config, or go on with its unfinished run, and return the folder of results."""
    name = "study"
    if isinstance(config, Mapping):
        config = parse_config(config)
    elif not isinstance(config, Config):
        path = find_config(config)
        name, config = path.stem, read_config(path)
    folder = Path("results", name) if out is None else Path(out)
    with using(jobs):
        datasets = []
        for entry in config.datasets:
            dataset, notes = read_dataset(entry, config.metrics)
            datasets.append(dataset)
            for note in notes:
                _log.warning("%s: %s", entry.name, note)
        Study(config, datasets, "run").run(folder, scheduler, force, progress)
    return folder


class Study:
    """A config with its data and its code, all checked before anything is written."""

    def __init__(self, config: Config, originals: list[Dataset], command: str) -> None:
        code = {own.name: find_code(own) for own in config.functions}
        datasets, data = {}, {}
        for entry, original in zip(config.datasets, originals, strict=True):
            datasets[entry.name], data[entry.name] = as_clustered(entry, original)
        self._tables = {e.name: Path(e.path) for e in config.datasets if e.path is not None}
        # A pickle can differ though the code is the same, so it only decides whether to resume.
        callables = {f.name: code[f.name].checksum for f in config.functions if not f.reference}
        config, versions = _as_recorded(config, code), callables | library_versions()
        self.manifest = Manifest(command=command, config=config, data=data, versions=versions)
        self.grid = Grid(config, data)
        self.work = Work(config, datasets, code)
        self.work.check(self.grid.ks)

    def run(
        self,
        folder: Path,
        scheduler: str | None = None,
        force: bool = False,
        progress: Progress | None = None,
        add_files: Callable[[Path], None] | None = None,
    ) -> None:
        """Fit whatever the folder does not hold yet, and put the results in place."""
        total, show = self.grid.size, progress or (lambda done, total: None)
        own_indices, undefined = self.work.config.own_indices, Counter[str]()
        with (
            drafting(folder, self.manifest, force=force, inputs=self._tables.values()) as draft,
            closing(remaining_runs(self.work, self.grid, draft.fits, scheduler)) as batches,
        ):
            if draft.fits:
                _log.info("Resuming after %s of %s.", f"{draft.fits:,}", counted(total, "fit"))
            show(draft.fits, total)
            for runs in batches:
                draft.add(runs)
                show(draft.fits, total)
                for name in own_indices:
                    undefined[name] += sum(name not in r.scores and r.setting.k > 1 for r in runs)
            draft.keep_points({name: self.work.datasets[name] for name in self._tables})
            if add_files is not None:
                add_files(draft.folder)
        for name, count in (+undefined).items():
            message = "The %s returned NaN or infinity for %s, where its cells are left empty."
            _log.warning(message, self.work.code[name].label, counted(count, "fit"))


def _as_recorded(config: Config, code: dict[str, Code]) -> Config:
    """The config with no path of this machine, and with the checksum of each module it names."""
    return replace(
        config,
        datasets=tuple(replace(e, path=e.path and Path(e.path).name) for e in config.datasets),
        functions=tuple(
            replace(own, origin=None, checksum=own.reference and code[own.name].checksum)
            for own in config.functions
        ),
    )
