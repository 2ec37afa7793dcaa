"""Finding the header among a table's first rows."""

import re
from dataclasses import dataclass
from itertools import pairwise

from kmexp.data.tables.numbers import CURRENCY, common_unit, is_missing, read_either, unit_of

_UNIT = re.compile(
    rf"[(\[].*[)\]]|{CURRENCY.pattern}|%|°[CF]?|[kcmµμn]?[mgsLl][23²³]?(/\w+)?"
    r"|in|ft|lbs?|oz|min|h|days|years|units?|k?Pa|k?Hz|k?Wh?|:?[-=]{3,}:?"
)
_YEARS = range(1800, 2101)
_WHOLE = re.compile(r"(\d{1,18})(?:[.,]00?)?")
_MISTYPED = re.compile(r"[<>≤≥~].*|[-+\d.,]+.{0,3}|.?[.,]\d+|[lIO]\d+")
_LONGEST_TYPO = 15
_JUDGED_COLUMNS = 200


@dataclass(frozen=True)
class _Row:
    """A row, and what it holds in the columns where the table has numbers."""

    cells: list[str]
    numbers: list[str]
    words: list[str]
    after_gap: bool

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells[:_JUDGED_COLUMNS])

    @property
    def is_data(self) -> bool:
        return bool(self.numbers) and not self.words

    @property
    def may_be_header(self) -> bool:
        """True of `width,2020`, but not of data with a typo, such as `l.5,10`."""
        if not self.words or len(self.words) > len(self.numbers):
            return bool(self.words)
        has_digits = any(map(str.isdecimal, "".join(self.words)))
        return not has_digits and all(map(_WHOLE.fullmatch, self.numbers))


def find_header(cells: list[list[str]], places: list[int], width: int) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data.

    The header is the row above the data with the most words over columns of numbers. `places`
    counts the rows together with the blank ones and comments between them.
    """
    if has_flags(cells[0][0]):  # Its flagged numbers would pass for words.
        return 0, 1
    # Titles and the header are at the top, so the later rows show best what each column holds.
    full = [row for row in cells if len(row) >= width]
    body = full[len(full) // 2 :]
    judged = range(min(width, _JUDGED_COLUMNS))
    units = {at: common_unit(row[at] for row in body) for at in judged}
    numeric = {at: unit for at, unit in units.items() if unit is not None}
    is_only_an_index = list(numeric) == [0] and not cells[0][0].strip() and all(cells[0][1:])
    if not numeric or is_only_an_index:
        return 0, 1
    gaps = [False, *(place > before + 1 for before, place in pairwise(places))]
    rows = [_tally(row, numeric, gap) for row, gap in zip(cells, gaps, strict=True)]
    in_use = sum(any(row[at].strip() for row in body) for at in judged)

    header = None
    for at in range(_end_of_details(rows), len(rows)):
        row = rows[at]
        if row.is_data and header is not None:
            break
        if header == at - 1 and holds_units(row.words) and not row.numbers:
            break
        # A title fills few cells. So may a header, if its first cell is blank.
        if 2 * row.filled <= in_use and (row.filled < in_use - 1 or row.cells[0].strip()):
            continue
        if row.is_data:
            return (at, at + 1) if _names_columns(row, rows[at + 1 :]) else (None, _start(rows, at))
        if row.may_be_header and (header is None or _is_better_header(row, rows[header])):
            header = at
    if header is None:
        return None, 0
    start = header + 1
    while start < len(rows) - 1 and _explains_header(rows[start]):
        start += 1
    return header, start


def has_flags(first_name: str) -> bool:
    """Whether a table is Eurostat's, where letters qualify numbers, as in "7.5 p"."""
    return bool(re.search(r"\w\\time(_period)?\s*$", first_name, re.IGNORECASE))


def _tally(cells: list[str], numeric: dict[int, str], after_gap: bool) -> _Row:
    row = _Row(cells, [], [], after_gap)
    for at, unit in numeric.items():
        if at < len(cells) and not is_missing(cells[at]):
            (row.numbers if unit_of(cells[at]) == unit else row.words).append(cells[at].strip())
    return row


def _end_of_details(rows: list[_Row]) -> int:
    """Where a header follows a gap and details such as `Samples,150`; or else 0."""
    for at, (row, following) in enumerate(pairwise(rows)):
        if row.after_gap and row.words and not row.numbers and following.is_data:
            return at if row.filled > 1 and len(row.words) > len(rows[0].words) else 0
        if row.filled > 2 or unit_of(row.cells[0]) is not None:
            break
    return 0


def _is_better_header(row: _Row, earlier: _Row) -> bool:
    if len(row.words) == len(earlier.words):
        # Right below a header, words are typos; below a comment or group names, they are not.
        is_remark = earlier.cells[0].endswith(":")
        return row.after_gap or is_remark or len(set(earlier.words)) < len(set(row.words))
    return len(row.words) > len(earlier.words)


def holds_units(cells: list[str]) -> bool:
    """Whether the cells are all units, such as "cm" or "(kg)"."""
    return bool(cells) and all(map(_UNIT.fullmatch, cells))


def _explains_header(row: _Row) -> bool:
    """Whether a row holds units, types or questions over the numbers, as opposed to typos."""
    if row.numbers or not row.words:
        return not "".join(row.cells).strip("-–— ")  # Dashes say that there are no units.
    if holds_units(row.words) or all(len(word) > _LONGEST_TYPO for word in row.words):
        return True
    return len(row.words) > 1 and not any(map(_MISTYPED.fullmatch, row.words))


def _start(rows: list[_Row], at: int) -> int:
    """Where data with no header begin. Rows with typos or gaps count, to be reported."""
    while at and not rows[at].after_gap:
        if not rows[at - 1].numbers and not all(map(is_missing, rows[at - 1].cells)):
            break
        at -= 1
    return at


def _names_columns(row: _Row, below: list[_Row]) -> bool:
    """Whether a first row of numbers is a header: wavelengths, or years, or 0, 1, 2."""
    below = [later for later in below if later.numbers]
    if not below or len(row.numbers) < 2:
        return False
    if _is_axis(row) and not any(map(_is_axis, below[:3])):
        return True
    if len(values := _whole_numbers(row.numbers)) < len(row.numbers):
        return False
    cells = [cell for later in below for cell in later.numbers]
    whole, counts_up = _whole_numbers(cells), _steps(row) == {1}
    if all(value in _YEARS for value in values) and len(set(values)) == len(values):
        # Measurements of that size would have neighbours of that size, and seldom count up.
        alike = _YEARS if counts_up else range(1000, 3000)
        return 4 * sum(value in alike for value in whole) < len(cells)
    if not counts_up or values[0] > 1 or not all(map(str.isdecimal, row.numbers)):
        return False
    unlike = not any(later.numbers[0].isdecimal() for later in below)
    far_off = values[0] == 0 and min(whole, default=0) > 100
    return unlike or far_off or (values[0] == 0 and not row.cells[0].strip())


def _is_axis(row: _Row) -> bool:
    """Whether numbers rise or fall too evenly to be chance. A long axis may have been rounded."""
    sizes = sorted(steps := _steps(row), key=abs)
    if len(row.numbers) < 5 or min(steps) * max(steps) <= 0:
        return False
    return sizes[-1] / sizes[0] <= (1.25 if len(row.numbers) >= 10 else 1)


def _whole_numbers(cells: list[str]) -> list[int]:
    return [int(found[1]) for found in map(_WHOLE.fullmatch, cells) if found]


def _steps(row: _Row) -> set[float]:
    numbers = map(read_either, row.numbers)
    return {round(b - a, 9) for a, b in pairwise(number[0] for number in numbers if number)}
