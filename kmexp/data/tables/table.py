"""A user's table: the points in it, what was left out, and the way back to its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kmexp.data.dataset import Dataset
from kmexp.data.tables.columns import read_features
from kmexp.data.tables.decimal_marks import with_decimal_points
from kmexp.data.tables.export import write_csv
from kmexp.data.tables.formats import read_sheet
from kmexp.data.tables.numbers import MARKS, common_unit, is_missing
from kmexp.data.tables.sheet import Column, Sheet, unique_names
from kmexp.data.tables.totals import ends_in_sums, labelled_totals, subtotals
from kmexp.errors import KmexpError, unknown_name


@dataclass(frozen=True, eq=False)
class Table:
    dataset: Dataset  # the usable rows and the features
    used: NDArray[np.bool_]  # for each of the user's rows, whether the dataset holds it
    notes: tuple[str, ...]  # every row and column left out or reinterpreted, and why
    names: list[str]
    columns: list[Column]
    place: Callable[[int], str]  # where one of the user's rows is in the file
    with_comma: Sequence[int] = ()  # the features that have a decimal comma

    @classmethod
    def of(cls, dataset: Dataset) -> "Table":
        """A data set as a table of its features and classes."""
        names, columns = list(dataset.features), list(dataset.points.T)
        if dataset.classes is not None:
            # As text, so that labels.csv can be read back without them becoming a feature.
            classes = np.strings.add("class ", dataset.classes.astype(str)).astype(object)
            names, columns = [*names, "class"], [*columns, classes]
        used = np.ones(len(dataset.points), bool)
        return cls(dataset, used, (), names, columns, lambda row: f"row {row + 1}")

    def write_labels(self, path: Path, labels: NDArray[np.integer]) -> None:
        """Write the user's rows, in order, with a `cluster` that is empty for rows left out."""
        clusters = np.full(len(self.used), "", object)
        clusters[self.used] = np.array(list(map(str, range(labels.max() + 1))), object)[labels]
        names = ["previous cluster" if name == "cluster" else name for name in self.names]
        columns = [*self.columns, clusters]
        for at in self.with_comma:
            columns[at] = with_decimal_points(columns[at])
        write_csv(path, unique_names([*names, "cluster"]), columns)


def read_table(
    path: str | Path,
    columns: Sequence[str] | None = None,
    labels: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a table in any supported format.

    `columns` names the features, which are otherwise all the measurements. `labels` names a column
    of classes. `decimal` is the decimal mark, for a file that does not show its own.
    """
    path = Path(path)
    if decimal not in (None, *MARKS):
        raise KmexpError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    try:
        name = Path(path.name.removesuffix(".gz")).stem
        return _table(name, read_sheet(path), columns, labels, decimal)
    except KmexpError as error:
        raise KmexpError(f"{path}: {error}") from error
    except MemoryError as error:
        raise KmexpError(f"{path}: It does not fit in memory. Use fewer rows.") from error


def _table(
    name: str, sheet: Sheet, columns: Sequence[str] | None, labels: str | None, decimal: str | None
) -> Table:
    names = unique_names(sheet.header)
    notes = [*sheet.notes, *_renamings(sheet.header, names)]
    class_at = None if labels is None else _position(labels, names)
    wanted = [at for at in range(len(names)) if at != class_at]
    if columns:
        wanted = list(dict.fromkeys(_position(column, names) for column in columns))
        if class_at in wanted:
            raise KmexpError(f"Column {labels!r} holds the labels. Leave it out of --columns.")
        if rest := [repr(n) for at, n in enumerate(names) if at not in {*wanted, class_at}]:
            notes.append(f"Left out, as not among the chosen columns: {', '.join(rest)}.")

    used = np.ones(len(sheet.lines), bool)

    def leave_out(rows: NDArray[np.bool_], why: str) -> None:
        if count := int((rows := rows & used[: len(rows)]).sum()):
            places = sheet.places(np.flatnonzero(rows))
            notes.append(f"Left out {count:,} row{'s' * (count > 1)} {why} ({places}).")
            used[: len(rows)] &= ~rows

    leave_out(labelled_totals(sheet), "of totals or other summaries")
    end = int(used.sum())
    body = replace(sheet, columns=[column[:end] for column in sheet.columns])
    features, column_notes, with_comma = read_features(body, names, wanted, bool(columns), decimal)
    notes += column_notes
    points = np.column_stack(list(features.values()))
    gaps = np.isnan(points)
    gappy = ", ".join(repr(names[at]) for at in np.array(list(features))[gaps.any(axis=0)][:10])
    leave_out(subtotals(body), "of subtotals")
    if ends_in_sums(body, points):
        leave_out(np.arange(end) == end - 1, "that is the sum of the others")
    leave_out(np.count_nonzero(gaps, axis=1) > 0, f"with a missing value in {gappy}")
    if not used.any():
        raise KmexpError(f"No row is complete. {notes[-1]} Choose fuller columns with --columns.")
    classes = None
    if class_at is not None:
        classes = _classes(body, class_at, used[:end], names[class_at], notes)
    dataset = Dataset(name, points[used[:end]], tuple(names[at] for at in features), classes)
    return Table(dataset, used, tuple(notes), names, sheet.columns, sheet.place, with_comma)


def _renamings(header: list[str], names: list[str]) -> list[str]:
    return [
        f"Column {at} repeats the name {written.strip()!r}, and is called {name!r}."
        for at, (written, name) in enumerate(zip(header, names, strict=True), 1)
        if written.split() not in ([], name.split())
    ]


def _position(name: str, names: list[str]) -> int:
    """Letter case matters only where two columns differ in nothing else."""
    tidy = " ".join(name.split())
    if tidy in names:
        return names.index(tidy)
    alike = [at for at, other in enumerate(names) if other.casefold() == tidy.casefold()]
    if len(alike) != 1:
        raise unknown_name("column", name, names)
    return alike[0]


def _classes(
    sheet: Sheet, at: int, used: NDArray[np.bool_], name: str, notes: list[str]
) -> NDArray[np.intp]:
    """The classes of the used rows. A row without one stays, so that classes steer no fit."""
    classes = _class_numbers(sheet.columns[at])[used]
    known = classes >= 0
    if not known.any():
        raise KmexpError(f"Column {name!r} holds no labels. Fill it in, or name another.")
    if count := int((~known).sum()):
        notes.append(
            f"Scores that need labels leave out {count:,} row{'s' * (count > 1)} with none in "
            f"{name!r} ({sheet.places(np.flatnonzero(used)[~known])})."
        )
    classes[known] = np.unique(classes[known], return_inverse=True)[1]
    return classes


def _class_numbers(column: Column) -> NDArray[np.intp]:
    """A number for each class, and −1 for a missing one."""
    if column.dtype != object:
        return np.where(np.isnan(column), -1, np.unique(column, return_inverse=True)[1])
    distinct = dict.fromkeys(column)
    # Among words, "None" and "NA" may well be classes. Among numbers they are gaps.
    numeric = common_unit(column[:1000]) == ""
    numbers: dict[str, int] = {}
    for cell in distinct:
        label = cell.strip().removesuffix(".0") if numeric else cell.strip()
        missing = is_missing(label) if numeric else not label
        distinct[cell] = -1 if missing else numbers.setdefault(label, len(numbers))
    return np.fromiter(map(distinct.__getitem__, column), np.intp, len(column))
