"""Writing the result files of a fit that has just been made."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from kmexp.core.engine.arrays import Ints
from kmexp.data.dataset import Dataset
from kmexp.data.tables.table import Table
from kmexp.selection.choice import Candidate, Choice, Options
from kmexp.selection.profile import Profile
from kmexp.selection.select import Selection
from kmexp.study.config import Config, DatasetEntry
from kmexp.study.files.draft import drafting
from kmexp.study.files.manifest import (
    CHOICE,
    LABELS,
    DataFacts,
    Manifest,
    file_checksum,
    values_checksum,
    write_json,
)
from kmexp.study.records import Run, Setting
from kmexp.study.saved_fit.predictor import MODEL, Predictor, fitted_columns, for_each_row

PROFILE = "profile.json"
LABEL_ARRAY = "labels.npy"  # the clusters again, since the user may edit or remove labels.csv


class Source(NamedTuple):
    """The file that a table was read from. A table in memory has neither field."""

    path: Path | None = None
    checksum: str | None = None  # A folder or a pipe has none.

    @classmethod
    def of(cls, table: object) -> "Source":
        """The source of whatever was given as a table, as it is now."""
        if not isinstance(table, str | PathLike):
            return cls()
        path = Path(table).absolute()
        return cls(path, file_checksum(path) if path.is_file() else None)


@dataclass(frozen=True, eq=False)
class NewFit:
    """A fit in memory, with the table and the options that it was made from."""

    table: Table
    source: Source
    options: Options  # whose center is never "auto"
    classes: Ints | None  # of each data row
    selection: Selection
    profile: Profile

    @property
    def choice(self) -> Choice:
        return self.selection.choice

    @property
    def predictor(self) -> Predictor:
        return Predictor.of(self.table, self.selection.model)

    @property
    def labels(self) -> Ints:
        """The cluster of each of the user's rows, or −1."""
        return for_each_row(self.table.used, self.selection.assignment.labels)

    def write(self, folder: Path, more: Mapping[str, bytes], force: bool) -> None:
        """Put the result files in the folder, all or none, with `more` files by their names."""
        table, selection = self.table, self.selection
        classes = None if self.classes is None else self.classes[selection.fitted]
        clustered = Dataset(table.name, selection.points, self.choice.features, classes)
        inputs = [self.source.path] if self.source.path else []
        with drafting(folder, self._manifest(), force=force, inputs=inputs) as draft:
            table.write(draft.folder / LABELS, fitted_columns(selection.assignment))
            draft.add([self._run(candidate) for candidate in self.choice.candidates])
            draft.keep_points({table.name: clustered})
            np.save(draft.folder / LABEL_ARRAY, self.labels.astype("<i4"))
            write_json(draft.folder / CHOICE, self.choice)
            write_json(draft.folder / MODEL, self.predictor)
            for name, content in {PROFILE: msgspec.json.encode(self.profile), **more}.items():
                (draft.folder / name).write_bytes(content)

    def _manifest(self) -> Manifest:
        """The fit described as a study, so that whatever reads a study can read it too."""
        table, options, choice = self.table, self.options, self.choice
        entry = DatasetEntry(
            name=table.name,
            path=self.source.path.name if self.source.path else table.name,
            labels=next(iter(table.labels), None),
            scale=choice.scale,
        )
        config = Config(
            datasets=(entry,),
            metrics=(options.metric,),
            k=tuple(candidate.k for candidate in choice.candidates),
            runs=options.runs or max(candidate.run for candidate in choice.candidates),
            seed=options.seed,
            init=(options.init,),
            center=(options.center,),
            indices=tuple(choice.chosen.indices),
            trace=True,
        )
        true_k = None if self.classes is None else int(self.classes.max()) + 1
        preparation = self.selection.model.preparation
        facts = DataFacts(
            checksum=values_checksum(preparation.encode(table)),
            rows=len(table.values),
            features=choice.features,
            true_k=true_k,
            file_checksum=self.source.checksum,
        )
        if preparation.spreads:
            facts = facts.scaled_by(preparation.scaling)
        return Manifest(command="fit", config=config, data={table.name: facts})

    def _run(self, candidate: Candidate) -> Run:
        """The row of runs.csv for the best run at one k."""
        options, choice = self.options, self.choice
        setting = Setting(
            self.table.name, options.metric, candidate.k, options.init, options.center
        )
        scores = candidate.indices | (choice.agreement if candidate.k == choice.k else {})
        notes = dict.fromkeys(
            choice.estimated, f"estimated on a sample of {choice.sample_rows} rows"
        )
        run = Run.of(setting, candidate.run, self.selection.fits[candidate.k], scores, notes)
        # A candidate that was fitted to a sample has its errors scaled up to the whole table.
        return run._replace(sse=candidate.sse, cost=candidate.cost)
