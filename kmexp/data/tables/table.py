"""A user's table: the points in it, what was left out, and the way back to its rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.data.dataset import Dataset
from kmexp.data.tables.column import Column, Floats, Numbers, Rows, coded_column
from kmexp.data.tables.decimal_marks import with_decimal_points
from kmexp.data.tables.export import write_rows
from kmexp.data.tables.formats import read_sheet
from kmexp.data.tables.missing import Code, Missing
from kmexp.data.tables.names import Names, renamed_like
from kmexp.data.tables.numbers import MARKS, common_unit, is_missing, read_number
from kmexp.data.tables.reading import Reading, interpret
from kmexp.data.tables.request import Request
from kmexp.data.tables.sheet import Sheet, unique_names
from kmexp.data.tables.typed import sheet_in_memory
from kmexp.errors import KmexpError
from kmexp.files import replacing
from kmexp.limits import reporting_memory
from kmexp.wording import counted, listing, option

__all__ = ["Categories", "Code", "Missing", "Table", "read_like", "read_table"]

# A matrix that is both this wide and this large is an embedding, which nobody reads as CSV.
_EMBEDDING_COLUMNS, _EMBEDDING_VALUES = 32, 1_000_000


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
    values: Floats  # data rows by features, in C order; NaN is missing
    categories: dict[str, Categories]  # the text columns that were chosen as features
    used: NDArray[np.bool_]  # for each of the user's rows, whether it is a data row
    missing_codes: dict[str, list[Code]]  # what was treated as missing, by column
    notes: tuple[str, ...]  # every row and column left out or reinterpreted, and why
    text_columns: tuple[str, ...]  # the columns that could describe clusters
    row_names: str | None  # the column that best names the rows
    labels: tuple[str, ...]  # the columns that were named as labels
    sheet: Sheet
    marks: dict[int, str]  # the decimal mark of each feature that has one, by position

    @property
    def layout(self) -> tuple[str, ...]:
        """The columns but for an index, which are those that an array of its rows would have."""
        return tuple(name for at, name in enumerate(self.names) if at not in self.sheet.indexes)

    @property
    def decimal(self) -> str | None:
        """The decimal mark of the features, if they have one and agree on it."""
        marks = set(self.marks.values())
        return marks.pop() if len(marks) == 1 else None

    def text(self, name: str) -> Categories:
        """Any column as categories, numbered in order of appearance."""
        at = Names(self.names).position(name)
        column = self.sheet.columns[at]
        if not self.used.all():
            column = column.take(np.flatnonzero(self.used))
        codes = self.missing_codes.get(self.names[at], ())
        return _categories(column, codes, are_labels=self.names[at] in self.labels)

    def cells(self, name: str, rows: Sequence[int] | Rows) -> list[str]:
        """Some cells of a column, as they were written."""
        column = self.sheet.columns[Names(self.names).position(name)]
        return column.take(self._in_sheet(rows)).cells()

    def place(self, row: int) -> str:
        """Where a row is in the file, such as "line 8"."""
        return self.places([row])

    def places(self, rows: Sequence[int] | Rows) -> str:
        """Where rows are in the file, such as "lines 3, 8"."""
        return self.sheet.places(self._in_sheet(rows))

    def _in_sheet(self, rows: Sequence[int] | Rows) -> Rows:
        return np.flatnonzero(self.used)[np.asarray(rows, np.intp)]

    def write(self, target: Path | BinaryIO, added: Mapping[str, NDArray[Any]]) -> None:
        """Write the user's rows as CSV, with added columns that have a value for each data row.

        A negative integer or NaN is written as an empty cell. A large embedding is not written;
        the number of each row stands in its place.
        """
        bulky = {
            at
            for matrix in self.sheet.matrices
            if len(matrix.positions) >= _EMBEDDING_COLUMNS
            and matrix.values.size > _EMBEDDING_VALUES
            for at in matrix.positions
        }
        header = ["row"] if bulky else []
        columns: list[Column] = [Numbers(self.sheet.lines)] if bulky else []
        for at, (name, column) in enumerate(zip(self.names, self.sheet.columns, strict=True)):
            if at not in bulky:
                header.append(f"previous {name}" if name in added else name)
                columns.append(with_decimal_points(column) if self.marks.get(at) == "," else column)
        header = unique_names([*header, *added])
        columns += map(self._for_each_row, added.values())
        if isinstance(target, Path):
            with replacing(target) as temporary, temporary.open("wb") as file:
                write_rows(file, header, columns)
        else:
            write_rows(target, header, columns)

    def _for_each_row(self, values: NDArray[Any]) -> Column:
        """A value for each data row as a column that is blank in the user's other rows."""
        if values.dtype == bool:
            words = np.zeros(len(self.used), np.intp)
            words[self.used] = values + 1
            return coded_column(words, ["", "false", "true"])
        spread_out = np.full(len(self.used), np.nan, np.result_type(values, np.float32))
        spread_out[self.used] = values
        if values.dtype.kind == "i":
            spread_out[spread_out < 0] = np.nan
        return Numbers(spread_out)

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
        counts = gaps.sum(axis=0)
        emptiest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        gappy = listing((repr(self.features[at]) for at in emptiest), 5)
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
    """Read a table, and choose its features.

    Parameters
    ----------
    source : path, DataFrame, array of shape (rows, columns), list of rows or Dataset
    columns : sequence of str, optional
        The features. By default they are all the measurements. Text becomes categories.
    exclude : sequence of str
        Columns that are not to be features.
    labels : sequence of str
        Columns of classes or clusters. They are never features.
    decimal : {".", ","}, optional
        The decimal mark, whatever the file shows.
    missing : number, str, sequence of them, or dict of sequences by column, optional
        The codes for a missing value, or "none". By default the usual codes are found.
    """
    with _opened(source, decimal) as (name, sheet):
        request = Request(columns or (), exclude, labels, decimal, missing)
        return _table(name, sheet, interpret(sheet, request))


def read_like(
    source: object,
    features: Sequence[str],
    categories: Sequence[str] = (),
    *,
    names: Sequence[str] = (),
    missing: Missing = "none",
    decimal: str | None = None,
    usual_decimal: str | None = None,
) -> Table:
    """Read new rows with exactly the features and categories of an earlier table.

    Columns are matched by name. If either table has no header they are matched by position, among
    the features or among `names`, which is the `layout` of the earlier table. Its decimal mark,
    `usual_decimal`, counts where the new rows do not show their own.
    """
    with _opened(source, decimal) as (name, sheet):
        sheet = renamed_like(sheet, [*features, *categories], names)
        request = Request(features, (), (), decimal, missing, categories, usual_decimal)
        return _table(name, sheet, interpret(sheet, request))


@contextmanager
def _opened(source: object, decimal: str | None) -> Iterator[tuple[str, Sheet]]:
    """Yield a source's name and sheet. An error in the block names the file."""
    if decimal not in (None, *MARKS):
        raise KmexpError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    path = Path(source) if isinstance(source, str | PathLike) else None
    with reporting_memory():
        try:
            if path:
                yield Path(path.name.removesuffix(".gz")).stem or "table", read_sheet(path)
            else:
                name = source.name if isinstance(source, Dataset) else "table"
                yield name, sheet_in_memory(source)
        except KmexpError as error:
            raise KmexpError(f"{path or 'The table'}: {error}") from error


def _table(name: str, sheet: Sheet, reading: Reading) -> Table:
    names, features = reading.names, reading.features
    table = Table(
        name=name,
        names=names,
        features=tuple(names[at] for at in features.positions),
        values=features.values,
        categories={},
        used=reading.used,
        missing_codes={names[at]: codes for at, codes in features.codes.items()},
        notes=(),
        text_columns=tuple(names[at] for at in reading.describing),
        row_names=None if reading.row_names is None else names[reading.row_names],
        labels=tuple(names[at] for at in reading.labels),
        sheet=sheet,
        marks=features.marks,
    )
    categories = {names[at]: table.text(names[at]) for at in reading.categories}
    return replace(table, categories=categories, notes=(*reading.notes, *_unlabelled(table)))


def _unlabelled(table: Table) -> Iterator[str]:
    for label in table.labels:
        blanks = np.flatnonzero(table.text(label).codes < 0)
        if len(blanks) == len(table.values):
            raise KmexpError(f"Column {label!r} holds no labels. Fill it in, or name another.")
        if len(blanks):
            yield (
                f"Scores that need labels leave out {counted(len(blanks), 'row')} with none in "
                f"{label!r} ({table.places(blanks)})."
            )


def _categories(column: Column, blanks: Sequence[Code], are_labels: bool) -> Categories:
    codes, cells = column.distinct()
    are_numbers = common_unit(cells[:1000]) == ""
    levels: dict[str, int] = {}

    def level_of(cell: str) -> int:
        level = cell.removesuffix(".0") if cell.endswith(".0") and cell[-3:-2].isdecimal() else cell
        # Among words, "None" is an answer, and any word at all may be the name of a class.
        is_word = not are_numbers and (are_labels or level.casefold() in ("none", "unknown"))
        if not level or (is_missing(level) and not is_word) or level in blanks:
            return -1
        if blanks and (number := read_number(level, ".")) and number[0] in blanks:
            return -1
        return levels.setdefault(level, len(levels))

    by_code = np.array([level_of(cell.strip()) for cell in cells], np.intp)
    return Categories(by_code[codes], tuple(levels))
