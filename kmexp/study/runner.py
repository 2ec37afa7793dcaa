"""Running a study: from a config to a folder of results."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kmexp.core.engine.threads import using
from kmexp.files import as_path, reporting_refusals
from kmexp.limits import reporting_memory
from kmexp.study.config import Config, find_config, parse_config, read_config
from kmexp.study.files.draft import drafting
from kmexp.study.files.manifest import DataFacts, Manifest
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
    threads: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Run a config, or go on with its unfinished run, and return the folder of results.

    The arguments are those of `kmexp.run_study`, but `out` defaults to results/<config's name>.
    """
    name = "study"
    if isinstance(config, Mapping):
        config = parse_config(config)
    elif not isinstance(config, Config):
        with reporting_refusals():
            path = find_config(config)
            name, config = path.stem, read_config(path)
    folder = Path("results", name) if out is None else as_path(out)
    with using(threads), reporting_memory():
        _Study(config).run(folder, scheduler, force, progress or (lambda done, total: None))
    return folder


class _Study:
    """A config with its data and its code, all checked before anything is written."""

    def __init__(self, config: Config) -> None:
        code = {own.name: find_code(own) for own in config.functions}
        datasets, data = {}, {}
        for entry in config.datasets:
            original, notes = read_dataset(entry, config.metrics)
            datasets[entry.name], data[entry.name] = as_clustered(entry, original)
            for note in notes:
                _log.warning("%s: %s", entry.name, note)
        self._tables = {e.name: Path(e.path) for e in config.datasets if e.path is not None}
        self._manifest = _manifest(config, data, code)
        self._grid = Grid(config, data)
        self._work = Work(self._manifest.config, datasets, code)
        self._work.check(self._grid.ks)

    def run(self, folder: Path, scheduler: str | None, force: bool, progress: Progress) -> None:
        """Fit whatever the folder does not hold yet, and put the results in place."""
        work, total = self._work, self._grid.size
        own_indices, undefined = work.config.own_indices, Counter[str]()
        with (
            drafting(folder, self._manifest, force=force, inputs=self._tables.values()) as draft,
            closing(remaining_runs(work, self._grid, draft.fits, scheduler)) as batches,
        ):
            if draft.fits:
                _log.info("Resuming after %s of %s.", f"{draft.fits:,}", counted(total, "fit"))
            progress(draft.fits, total)
            for runs in batches:
                draft.add(runs)
                progress(draft.fits, total)
                for name in own_indices:
                    undefined[name] += sum(name not in r.scores and r.setting.k > 1 for r in runs)
            draft.keep_points({name: work.datasets[name] for name in self._tables})
        for name, count in (+undefined).items():
            message = "The %s returned NaN or infinity for %s, where its cells are left empty."
            _log.warning(message, work.code[name].label, counted(count, "fit"))


def _manifest(config: Config, data: dict[str, DataFacts], code: dict[str, Code]) -> Manifest:
    """The study as its folder records it: with no path of this machine, and with checksums."""
    recorded = replace(
        config,
        datasets=tuple(replace(e, path=e.path and Path(e.path).name) for e in config.datasets),
        functions=tuple(
            replace(own, origin=None, checksum=own.reference and code[own.name].checksum)
            for own in config.functions
        ),
    )
    callables = {own.name: code[own.name].checksum for own in config.functions if not own.reference}
    return Manifest(command="run", config=recorded, data=data, callables=callables)
