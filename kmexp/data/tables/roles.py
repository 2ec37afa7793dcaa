"""Deciding what each column is: a measurement, text, or something that is no feature."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kmexp.data.tables.column import Column, Numbers
from kmexp.data.tables.identifiers import (
    DATES,
    LABELS,
    ROW_NUMBERS,
    UNNAMED_INDEX,
    is_added_by_fit,
    why_not_measured,
)
from kmexp.data.tables.numbers import common_unit, is_missing, read_either, unit_of
from kmexp.data.tables.sheet import Sheet

TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
TEXT, EMPTY, TRUE_OR_FALSE = "text", "empty", "true or false"
CATEGORIES, MIXED = "categories", "text, with too few numbers in one unit to be a measurement"

_SAMPLE, _LEAST_SAMPLE, _SAMPLE_CELLS = 60, 8, 12_000
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}(\b|T).*|\d\d?:\d\d.*")
_MADE_UP_NAME = re.compile(r"column \d+|0")


class Look(NamedTuple):
    """What some of a column's cells show."""

    sample: list[str]  # filled cells from all along the column
    unit: str | None  # of its numbers; "" for none, and None if the cells are not numbers

    @property
    def is_truth(self) -> bool:
        return bool(self.sample) and all(cell.casefold() in TRUTH for cell in self.sample)

    @property
    def size(self) -> float:
        """The typical size of its numbers."""
        numbers = map(read_either, self.sample[::6])
        sizes = sorted(abs(number[0]) for number in numbers if number)
        return sizes[len(sizes) // 2] if sizes else 0.0


def looks_of(
    sheet: Sheet, positions: Sequence[int], blanks: Mapping[int, Collection[object]]
) -> dict[int, Look]:
    """A look at each of these columns that may be no measurement. Wide tables get less."""
    # Of a matrix, only the first column of a bare one is in doubt.
    measured = {at for own in sheet.matrices for at in own.positions if at or own.name}
    doubtful = [at for at in positions if at not in measured]
    size = min(_SAMPLE, max(_SAMPLE_CELLS // max(len(doubtful), 1), _LEAST_SAMPLE))
    return {at: _look_at(sheet.columns[at], blanks[at], size) for at in doubtful}


def _look_at(column: Column, blanks: Collection[object] = (), size: int = _SAMPLE) -> Look:
    """Sample about `size` of a column's cells, but for those that are missing or in `blanks`."""

    def filled(cells: list[str]) -> list[str]:
        return [c for c in map(str.strip, cells) if not is_missing(c) and c not in blanks]

    step = max(len(column) // size, 1) | 1  # odd, in case the rows alternate
    sample = filled(column.take(np.arange(0, len(column), step)).cells())
    if len(sample) < size // 2 and step > 1:  # a sparse column
        sample = filled(column.distinct()[1])[:size]
    return Look(sample, "" if isinstance(column, Numbers) else common_unit(sample))


def reasons_to_leave_out(
    sheet: Sheet, looks: dict[int, Look], skipped: Collection[int]
) -> dict[int, str]:
    """The reason for each column in `looks` that is neither a measurement nor `skipped`."""
    numeric = [at for at, look in looks.items() if look.unit is not None and look.sample]
    sizes = [(looks[at].size, at) for at in numeric if not is_added_by_fit(sheet.header[at])]
    in_matrices = [at for at in range(len(sheet.columns)) if at not in looks]
    sizes += [(_look_at(sheet.columns[at]).size, at) for at in in_matrices[:_SAMPLE]]
    sizes = sorted(sizes, reverse=True)[:3]  # The largest two of the others are all that matters.
    reasons = {}
    for at, look in looks.items():
        if at in skipped:
            continue
        if at in sheet.indexes:
            reason: str | None = "the names of the rows"
        elif not look.sample:
            reason = EMPTY
        elif look.unit is None:
            reason = _kind_of_text(look)
        elif at in sheet.nominal:
            reason = CATEGORIES
        elif len(sheet.columns) == 1:
            reason = None
        else:
            others = [size for size, other in sizes if other != at]
            reason = _kind_of_number(sheet, at, look, others)
        if reason:
            reasons[at] = reason
    return reasons


def _kind_of_number(sheet: Sheet, at: int, look: Look, others: list[float]) -> str | None:
    name = sheet.header[at].strip()
    if not name or _MADE_UP_NAME.fullmatch(name):
        # A blank over the first column, beside real names, marks a saved index.
        beside = sheet.header[1] or sheet.header[-1]
        is_named = beside and not _MADE_UP_NAME.fullmatch(beside) and not is_added_by_fit(beside)
        is_index = at == 0 and (any(sheet.header) if not name else name != "0" and is_named)
        name = UNNAMED_INDEX if is_index else ""
    return why_not_measured(name, sheet.columns[at], look.sample, at == 0, others)


def _kind_of_text(look: Look) -> str:
    if look.is_truth:
        return TRUE_OR_FALSE
    if all(map(_DATE.fullmatch, look.sample)):
        return DATES
    if any(unit_of(cell) is not None for cell in look.sample):
        return MIXED
    return TEXT


def best_row_names(looks: dict[int, Look], reasons: dict[int, str]) -> int | None:
    """The column that best names the rows: short, distinct text, or else an identifier."""

    def is_distinct(sample: Sequence[str]) -> bool:
        return len(set(sample)) > 0.9 * len(sample) and max(map(len, sample)) <= 80

    naming = [
        at
        for at, reason in reasons.items()
        if reason not in (DATES, TRUE_OR_FALSE, LABELS) and is_distinct(looks[at].sample)
    ]
    return min(
        naming,
        key=lambda at: (looks[at].unit is not None, reasons[at] == ROW_NUMBERS),
        default=None,
    )
