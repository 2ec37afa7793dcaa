"""Choosing a sheet's features and reading their values."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables.decimal_marks import read_columns
from kmexp.data.tables.identifiers import counts_rows, numbers_rows, why_not_measured
from kmexp.data.tables.numbers import common_unit, is_missing, unit_of
from kmexp.data.tables.sheet import Column, Sheet, quoted
from kmexp.errors import KmexpError

_SAMPLE = 60
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*|\d\d?:\d\d.*")


def read_features(
    sheet: Sheet, names: list[str], wanted: Sequence[int], chosen: bool, decimal: str | None
) -> tuple[dict[int, NDArray[np.float64]], list[str], list[int]]:
    """The values of the measurements among the `wanted` columns, NaN where missing.

    Notes follow, and the columns that have a decimal comma. Columns that the user has `chosen` are
    all features, or else an error.
    """
    values: dict[int, NDArray[np.float64]] = {}
    units: dict[int, str] = {}
    notes = []
    for at in wanted:
        column, sample = sheet.columns[at], _filled_sample(sheet.columns[at])
        unit = common_unit(sample) if column.dtype == object else ""
        if not len(sample):
            if chosen:
                raise KmexpError(f"Column {names[at]!r} is empty. Leave it out of --columns.")
            notes.append(f"Left out column {names[at]!r}: empty.")
        elif not chosen and (reason := _why_left_out(sheet, at, sample, unit)):
            notes.append(f"Left out column {names[at]!r}: {reason}.")
        elif column.dtype != object:
            values[at] = column.astype(np.float64)
        elif all(is_missing(cell) or cell.strip().casefold() in _TRUTH for cell in column):
            values[at] = np.array([_TRUTH.get(cell.strip().casefold(), np.nan) for cell in column])
            notes.append(f"Read column {names[at]!r} as 1 for true or yes and 0 for false or no.")
        else:
            units[at] = unit or ""
    parsed, with_comma = read_columns(sheet, names, units, decimal, notes)
    values |= parsed
    if not values:
        raise KmexpError(
            " ".join(["It has no numeric column to cluster.", *notes[:10]])
            + " Add a column of numbers, or name one with --columns."
        )
    for at, column in values.items():
        if not chosen and len(column) > 2 and counts_rows(sheet.columns[at]):
            notes.append(
                f"Column {names[at]!r} counts the rows, and is a feature. If it is only a row "
                "number, leave it out with --columns."
            )
        if (infinite := np.isinf(column)).any():
            row = int(infinite.argmax())
            raise KmexpError(
                f"Column {names[at]!r} holds {quoted(sheet.columns[at][row])} on "
                f"{sheet.place(row)}, which is infinite. Correct it, or empty the cell to leave "
                "the row out."
            )
    return {at: values[at] for at in wanted if at in values}, notes, with_comma


def _filled_sample(column: Column) -> Column:
    """Filled cells from all along the column."""
    if column.dtype != object:
        return np.asarray(column[~np.isnan(column)][:_SAMPLE])
    step = max(len(column) // _SAMPLE, 1) | 1  # odd, in case the rows alternate
    cells = [cell for cell in column[::step] if not is_missing(cell)]
    if len(cells) < _SAMPLE // 2:  # a sparse column
        cells = list(islice((cell for cell in column if not is_missing(cell)), _SAMPLE))
    return np.array(cells, object)


def _why_left_out(sheet: Sheet, at: int, sample: Column, unit: str | None) -> str | None:
    if unit is not None:
        if at == 0 and numbers_rows(sheet.header, sheet.columns[0]):
            return "row numbers"
        return why_not_measured(sheet.header[at], sample)
    if all(cell.strip().casefold() in _TRUTH for cell in sample):
        return "true or false (name it in --columns to use it as 1 or 0)"
    if all(_DATE.fullmatch(cell.strip()) for cell in sample):
        return "dates or times"
    if any(unit_of(cell) is not None for cell in sample):
        return "text, with too few numbers in one unit to be a measurement"
    return "text"
