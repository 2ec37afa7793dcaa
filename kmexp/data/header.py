"""Finding the header among a table's first rows."""

import re
from dataclasses import dataclass
from itertools import pairwise

from kmexp.data.numbers import CURRENCY, common_unit, is_missing, unit_of

_UNIT = re.compile(
    rf"[(\[].*[)\]]|{CURRENCY.pattern}|[%-]|°[CF]?|[kcmµμn]?[mgsLl][23²³]?(/\w+)?"
    r"|in|ft|lbs?|oz|min|h|days|years|units?|k?Pa|k?Hz|k?Wh?"
)
_YEARS = range(1800, 2101)


@dataclass(frozen=True)
class Top:
    """Positions among the first rows. Rows before `data`, other than the header, are no data."""

    header: int | None
    data: int


def find_top(rows: list[list[str]], lines: list[int], width: int) -> Top:
    """The header is the row above the data with the most words over columns of numbers."""
    # Titles and the header are at the top, so the later rows show best what each column holds.
    full = [row for row in rows if len(row) >= width]
    body = full[len(full) // 2 :]
    units = {at: common_unit(row[at] for row in body) for at in range(width)}
    numeric = {at: unit for at, unit in units.items() if unit is not None}
    if not numeric:
        return Top(0, 1)

    def tally(row: list[str]) -> tuple[list[str], list[str]]:
        """The numbers and the words that a row has in the numeric columns."""
        cells = [(row[at].strip(), unit) for at, unit in numeric.items() if at < len(row)]
        numbers = [cell for cell, unit in cells if unit_of(cell) == unit]
        return numbers, [c for c, unit in cells if unit_of(c) != unit and not is_missing(c)]

    def is_wide(row: list[str]) -> bool:
        filled = [cell for cell in row if cell.strip()]
        return 2 * len(filled) > used or (len(filled) == used - 1 and not row[0].strip())

    used = sum(any(row[at].strip() for row in body) for at in range(width))
    best, most = None, 0
    first_data = 0
    for at, row in enumerate(rows):
        numbers, words = tally(row)
        if not is_wide(row) and not (best is not None and numbers and not words):
            continue
        if numbers and not words:
            if best is None and _are_names(numbers, [tally(later)[0] for later in rows[at + 1 :]]):
                return Top(at, at + 1)
            if best is None and _is_detail(rows, lines, at, tally(rows[(at + 1) % len(rows)])[0]):
                continue
            first_data = at
            break
        if best is not None and at == best + 1 and _is_units(row, words):
            return Top(best, at + 1)
        if len(words) >= max(most, 1) and _may_be_header(numbers, words):
            best, most = at, len(words)
    if best is not None:
        return Top(best, best + 1)
    # Data with a typo or a gap still counts as data, so that it is reported.
    return Top(
        None, next((at for at in range(first_data) if _is_data(rows[at], width)), first_data)
    )


def _may_be_header(numbers: list[str], words: list[str]) -> bool:
    """False for a row of data with a typo in it."""
    if not numbers:
        return True
    lettered = all(word[0].isalpha() for word in words)
    return len(words) > len(numbers) or (lettered and all(map(str.isdecimal, numbers)))


def _is_data(row: list[str], width: int) -> bool:
    return len(row) >= width and (unit_of(row[0]) is not None or is_missing(row[0]))


def _is_detail(rows: list[list[str]], lines: list[int], at: int, next_numbers: list[str]) -> bool:
    """Whether a row such as `Samples,150` belongs to the details above a header."""
    return at + 1 < len(rows) and not next_numbers and lines[at + 1] > lines[at] + 1


def _is_units(row: list[str], words: list[str]) -> bool:
    return bool(words) and all(map(_UNIT.fullmatch, words)) and not any(map(_is_bare, row))


def _is_bare(cell: str) -> bool:
    return unit_of(cell) == ""


def _are_names(numbers: list[str], later: list[list[str]]) -> bool:
    """Whether a first row of numbers names the columns: 0, 1, 2, or years, or wavelengths."""
    if not later or len(numbers) < 2 or not all(map(str.isdecimal, numbers)):
        return False
    values = [int(number) for number in numbers]
    steps = {after - before for before, after in pairwise(values)}
    below = [cell for row in later for cell in row]
    whole = [int(cell) for cell in below if cell.isdecimal()]
    if all(value in _YEARS for value in values) and len(set(values)) == len(values):
        return 2 * sum(value in _YEARS for value in whole) < len(below) / 2
    if len(steps) > 1 or min(steps) <= 0:
        return False
    counts_columns = values[0] == 0 and steps == {1}
    if len(values) >= 5:  # too regular to be chance, unless the data are as regular
        return all(len(row) != len(values) or not _rises(row) for row in later[:3])
    return counts_columns and not whole


def _rises(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))
