"""A user's table: the points in it, what was left out, and the way back to its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.data.dataset import Dataset
from kmexp.data.tables.columns import read_features
from kmexp.data.tables.decimal_marks import with_decimal_points
from kmexp.data.tables.export import write_csv, write_rows
from kmexp.data.tables.formats import _cell_text, read_sheet, sheet_in_memory
from kmexp.data.tables.numbers import MARKS, common_unit, is_missing
from kmexp.data.tables.sheet import Sheet, unique_names
from kmexp.data.tables.totals import ends_in_sums, labelled_totals, subtotals
from kmexp.errors import KmexpError, unknown_name
from kmexp.wording import counted, option

Code = float | str
Missing = Code | Sequence[Code] | Mapping[str, Sequence[Code]] | None


class Categories(NamedTuple):
    """A column as a number for each data row, and the text that each number stands for."""

    codes: NDArray[np.intp]  # −1 is a blank
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """The features of a table's data rows. Methods that take rows count data rows, from 0."""

    name: str
    names: list[str]  # every column
    features: tuple[str, ...]  # the numeric features
    values: NDArray[np.floating]  # data rows by features, in C order; NaN is missing
    categories: dict[str, Categories]  # the text columns that were chosen as features
    used: NDArray[np.bool_]  # for each of the user's rows, whether it is a data row
    missing_codes: dict[str, list[Code]]  # what was treated as missing, by column
    notes: tuple[str, ...]  # every row and column left out or reinterpreted, and why
    text_columns: tuple[str, ...]  # the columns that could describe clusters
    row_names: str | None  # the column that best names the rows
    labels: tuple[str, ...]  # the columns that were named as labels
    sheet: Sheet
    with_comma: Sequence[int] = ()  # the features that have a decimal comma

    def text(self, name: str) -> Categories:
        """Any column as categories."""
        column = self.sheet.columns[_position(name, self.names)][self.used]
        return _categories(list(map(_cell_text, column.tolist())))

    def cells(self, name: str, rows: Sequence[int] | NDArray[np.intp]) -> list[str]:
        """Some cells of a column, as they were written."""
        column = self.sheet.columns[_position(name, self.names)]
        return list(map(_cell_text, column[np.flatnonzero(self.used)[rows]].tolist()))

    def place(self, row: int) -> str:
        """Where a row is in the file, such as "line 8"."""
        return self.places([row])

    def places(self, rows: Sequence[int] | NDArray[np.intp]) -> str:
        """Where rows are in the file, such as "lines 3, 8"."""
        return self.sheet.places(np.flatnonzero(self.used)[rows])

    def write(self, target: Path | BinaryIO, added: Mapping[str, NDArray[Any]]) -> None:
        """Write the user's rows as CSV, with added columns that have a value for each data row.

        A negative integer or NaN is written as an empty cell.
        """
        names = [f"previous {name}" if name in added else name for name in self.names]
        columns = list(self.sheet.columns)
        for at in self.with_comma:
            columns[at] = with_decimal_points(columns[at])
        for values in added.values():
            blank = values < 0 if values.dtype.kind == "i" else np.isnan(values)
            columns.append(np.full(len(self.used), "", object))
            columns[-1][self.used] = np.where(blank, "", values.astype(str))
        header = unique_names([*names, *added])
        if isinstance(target, Path):
            write_csv(target, header, columns)
        else:
            write_rows(target, header, columns)

    def complete(self) -> "Table":
        """The table without the rows that have a blank, and with a note on those."""
        if self.categories:
            raise KmexpError(
                f"Column {next(iter(self.categories))!r} holds text, and only numbers can be used "
                f"here. Leave it out of {option('columns')}."
            )
        gaps = np.isnan(self.values)
        if not (rows := gaps.any(axis=1)).any():
            return self
        gappy = ", ".join(repr(self.features[at]) for at in np.flatnonzero(gaps.any(axis=0))[:10])
        note = (
            f"Left out {counted(int(rows.sum()), 'row')} with a missing value in {gappy} "
            f"({self.places(np.flatnonzero(rows))})."
        )
        if rows.all():
            raise KmexpError(
                f"No row is complete. {note} Choose fuller columns with {option('columns')}."
            )
        used = self.used.copy()
        used[self.used] = ~rows
        return replace(self, values=self.values[~rows], used=used, notes=(*self.notes, note))

    @cached_property
    def dataset(self) -> Dataset:
        """The values of a complete table, with the first column of labels as their classes."""
        classes = self.text(self.labels[0]).codes if self.labels else None
        return Dataset(self.name, np.asarray(self.values, np.float64), self.features, classes)


def read_table(
    source: object,
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    labels: Sequence[str] = (),
    decimal: str | None = None,
    missing: Missing = None,
) -> Table:
    """Read a path, a DataFrame, an array, a list of rows or a Dataset."""
    if decimal not in (None, *MARKS):
        raise KmexpError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if not isinstance(source, str | PathLike):
        name = source.name if isinstance(source, Dataset) else "table"
        return _table(name, sheet_in_memory(source), columns, exclude, labels, decimal)
    path = Path(source)
    try:
        name = Path(path.name.removesuffix(".gz")).stem
        return _table(name, read_sheet(path), columns, exclude, labels, decimal)
    except KmexpError as error:
        raise KmexpError(f"{path}: {error}") from error


def read_like(
    source: object,
    features: Sequence[str],
    categories: Sequence[str] = (),
    *,
    missing: Missing = "none",
    decimal: str | None = None,
) -> Table:
    """Read new rows with exactly the features, categories and missing codes of an earlier table."""
    return read_table(source, columns=[*features, *categories], missing=missing, decimal=decimal)


def _table(
    name: str,
    sheet: Sheet,
    columns: Sequence[str] | None,
    exclude: Sequence[str],
    labels: Sequence[str],
    decimal: str | None,
) -> Table:
    names = unique_names(sheet.header)
    notes = [*sheet.notes, *_renamings(sheet.header, names)]
    label_ats = [_position(label, names) for label in labels]
    aside = {*label_ats, *(_position(column, names) for column in exclude)}
    wanted = list(range(len(names)))
    if columns:
        wanted = list(dict.fromkeys(_position(column, names) for column in columns))
        if both := set(label_ats) & set(wanted):
            raise KmexpError(
                f"Column {names[min(both)]!r} holds the labels. "
                f"Leave it out of {option('columns')}."
            )
        if rest := [repr(n) for at, n in enumerate(names) if at not in {*wanted, *label_ats}]:
            notes.append(f"Left out, as not among the chosen columns: {', '.join(rest)}.")
    wanted = [at for at in wanted if at not in aside]

    used = np.ones(len(sheet.lines), bool)

    def leave_out(rows: NDArray[np.bool_], why: str) -> None:
        if count := int((rows := rows & used[: len(rows)]).sum()):
            places = sheet.places(np.flatnonzero(rows))
            notes.append(f"Left out {counted(count, 'row')} {why} ({places}).")
            used[: len(rows)] &= ~rows

    leave_out(labelled_totals(sheet), "of totals or other summaries")
    end = int(used.sum())
    body = replace(sheet, columns=[column[:end] for column in sheet.columns])
    texts = [
        at
        for at, column in enumerate(body.columns)
        if column.dtype == object and common_unit(column[:200]) is None
    ]
    words = [at for at in wanted if columns and at in texts]
    numeric = [at for at in wanted if at not in words]
    features, column_notes, with_comma = read_features(body, names, numeric, bool(columns), decimal)
    notes += column_notes
    points = np.column_stack(list(features.values()))
    leave_out(subtotals(body), "of subtotals")
    if ends_in_sums(body, points):
        leave_out(np.arange(end) == end - 1, "that is the sum of the others")
    describing = tuple(names[at] for at in texts if at not in {*words, *label_ats})
    table = Table(
        name,
        names,
        tuple(names[at] for at in features),
        points[used[:end]],
        {},
        used,
        {},
        (),
        describing,
        next(iter(describing), None),
        tuple(names[at] for at in label_ats),
        sheet,
        with_comma,
    )
    for label in table.labels:
        blanks = np.flatnonzero(table.text(label).codes < 0)
        if len(blanks) == len(table.values):
            raise KmexpError(f"Column {label!r} holds no labels. Fill it in, or name another.")
        if len(blanks):
            notes.append(
                f"Scores that need labels leave out {counted(len(blanks), 'row')} with none in "
                f"{label!r} ({table.places(blanks)})."
            )
    categories = {names[at]: table.text(names[at]) for at in words}
    return replace(table, categories=categories, notes=tuple(notes))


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


def _categories(cells: list[str]) -> Categories:
    # Among words, "None" and "NA" may well be classes. Among numbers they are gaps.
    numeric = common_unit(cells[:1000]) == ""
    codes = dict.fromkeys(cells, -1)
    levels: dict[str, int] = {}
    for cell in codes:
        level = cell.strip().removesuffix(".0") if numeric else cell.strip()
        if not (is_missing(level) if numeric else not level):
            codes[cell] = levels.setdefault(level, len(levels))
    return Categories(np.fromiter(map(codes.__getitem__, cells), np.intp), tuple(levels))
