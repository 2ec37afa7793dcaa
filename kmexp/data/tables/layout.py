"""Finding the table among the rows of a file: past its title, and short of its footnotes."""

import re

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables.column import Column, Rows
from kmexp.data.tables.grid import COMMENT, Grid, has_number
from kmexp.data.tables.header import find_header, holds_units
from kmexp.data.tables.numbers import common_unit, is_missing, unit_of
from kmexp.data.tables.sheet import EMPTY, Sheet, as_slice, listed, quoted
from kmexp.errors import KmexpError
from kmexp.limits import MAX_ROWS, check_limit
from kmexp.wording import counted

_TOP_ROWS = 200
_TOP_CELLS = 20_000
_LAST_ROWS = 100
_WIDE_GAP = 5
_REMARK = re.compile(r".*: .*|(\S+ ){4}.*", re.DOTALL)


def lay_out(grid: Grid, delimiter: str | None) -> Sheet:
    """The table in a grid. A spreadsheet's grid has no delimiter."""
    width, word = len(grid.columns), "line" if delimiter else "row"
    blanks = grid.blank_rows()
    kept = np.ones(len(grid.lines), bool)
    kept[blanks] = False
    if not kept.any():
        raise KmexpError(EMPTY)
    comments = _comments(grid, np.flatnonzero(kept), delimiter)
    header_at, header, first = _header(grid, np.setdiff1d(_top(grid, kept, comments), comments))
    if header_at is None:
        header_at, header = _commented_header(grid, comments[comments < first], delimiter)
    if header_at is not None:
        kept[header_at] = False

    skipped: list[tuple[Rows, str]] = []

    def skip(rows: Rows, why: str) -> None:
        if len(rows := rows[kept[rows]]):
            kept[rows] = False
            skipped.append((rows, f"({quoted(' '.join(grid.rows(rows[:1])[0]))}): {why}"))

    skip(comments, "a comment")
    skip(np.arange(first), "above the data")
    skip(_footnotes(grid, np.flatnonzero(kept)), "below the table")
    if header:
        skip(_repeats_of(header, grid), "the header again")
    if not len(rows := np.flatnonzero(kept)):
        raise KmexpError("It has a header but no rows of data. Add a row for each point.")
    check_limit(len(rows), MAX_ROWS, "rows")
    skipped.append((blanks[(blanks > rows[0]) & (blanks < rows[-1])], "(empty)"))
    skipped.sort(key=lambda own: -len(own[0]))
    notes = [f"Skipped {listed(word, grid.lines[at])} {why}." for at, why in skipped if len(at)]

    if header_at is None:
        notes.append(f"There is no header: {word} {grid.lines[rows[0]]} is data.")
        header = [""] * width
    elif any(unit_of(name) == "" for name in header):
        notes.append(f"Took {word} {grid.lines[header_at]} as the header, though it has numbers.")
    columns = [column.take(as_slice(rows)) for column in grid.columns]
    has_row_names = len(header) == width - 1 and _are_row_names(columns, delimiter)
    header = [""] * has_row_names + header
    while len(header) > width and not header[-1].strip():  # left by a trailing delimiter
        header.pop()
    _require_width(grid, rows, len(header))
    filled = [at for at, name in enumerate(header) if name.strip() or _is_filled(columns[at])]
    if header_at is None:  # Its columns are known by their positions.
        filled = list(range(filled[0], filled[-1] + 1))
    return Sheet(
        [header[at] for at in filled],
        [columns[at] for at in filled],
        grid.lines[rows],
        word,
        delimiter,
        notes,
        indexes=frozenset([0] if has_row_names else []),
    )


def _top(grid: Grid, kept: NDArray[np.bool_], comments: Rows) -> Rows:
    """Enough of the first rows to tell the header from the data."""
    count = min(_TOP_ROWS, max(_TOP_CELLS // len(grid.columns), 20))
    return np.flatnonzero(kept)[: count + len(comments)]


def _header(grid: Grid, top: Rows) -> tuple[int | None, list[str], int]:
    """The header's position and cells, if there is one, and the position of the first data."""
    rows = grid.rows(top)
    header, first = find_header(rows, top.tolist(), len(grid.columns))
    start = int(top[first] if first < len(top) else top[-1] + 1)
    return (None, [], start) if header is None else (int(top[header]), rows[header], start)


def _comments(grid: Grid, rows: Rows, delimiter: str | None) -> Rows:
    """The rows that start with #, % or //, and do not fit the table as "#7" or "% of GDP" may."""
    marked = grid.columns[0].find(COMMENT, needs="#%/")
    others = rows[~np.isin(rows, marked)] if len(marked) else rows
    if len(others) in (0, len(rows)):
        return marked[:0]
    starts_with_number = common_unit(grid.columns[0].take(others[:_TOP_ROWS]).cells()) is not None

    def is_comment(row: list[str]) -> bool:
        if is_missing(row[0]):  # such as #N/A
            return False
        if len(row) != len(grid.columns) or not "".join(row[1:]).strip():
            return True
        return starts_with_number if row[0].strip("#%/ ") else delimiter == " "

    return marked[[is_comment(row) for row in grid.rows(marked)]]


def _commented_header(
    grid: Grid, comments: Rows, delimiter: str | None
) -> tuple[int | None, list[str]]:
    """The last comment that has a name for each column, as NumPy and gnuplot write a header."""
    for at, row in zip(comments[::-1].tolist(), grid.rows(comments)[::-1], strict=True):
        names = [re.sub("^# (?!of )", "", row[0]), *row[1:]]
        if delimiter == " " and not row[0].strip("#%/"):
            names = row[1:]
        is_remark = any(name.endswith(":") or ": " in name for name in names) or has_number(names)
        fits = len(names) == len(grid.columns) and all(name.strip("#%/ ") for name in names)
        if fits and not is_remark and not holds_units(names):
            return at, names
    return None, []


def _footnotes(grid: Grid, kept: Rows) -> Rows:
    """The last rows, if they hold only text that is not spread over the columns."""
    last = kept[-min(_LAST_ROWS, max(_TOP_CELLS // len(grid.columns), 5)) :]
    rows, gaps, width = grid.rows(last), np.diff(grid.lines[last]) - 1, len(grid.columns)
    end = len(last)
    while end > 1:
        row, gap = rows[end - 1], gaps[max(end - 4, 0) : end - 1].max()
        filled = [cell for cell in row if cell.strip()]
        is_alone = len(filled) == 1 < width
        if not (is_alone and gaps[end - 2] >= _WIDE_GAP):  # A stray cell may hold anything.
            if len(row) == width and not (is_alone and (gap or _REMARK.fullmatch(filled[0]))):
                break
            if unit_of(row[0]) == "" or (len(row) > 1 and not gap and has_number(row)):
                break
        end -= 1
    return last[end:]


def _repeats_of(header: list[str], grid: Grid) -> Rows:
    at = next((at for at, name in enumerate(header[: len(grid.columns)]) if name), 0)
    alike = grid.columns[at].find(f"^{re.escape(header[at])}$", needs=header[at][:1])
    return alike.compress([row == header for row in grid.rows(alike)])


def _is_filled(column: Column) -> bool:
    return bool(len(column.find(r"\S", 1)))


def _are_row_names(columns: list[Column], delimiter: str | None) -> bool:
    """Whether the first column names the rows, as it does when R writes a header one cell short."""
    names = columns[0].distinct()[1]
    if len(names) < len(columns[0]) or not _is_filled(columns[-1]):
        return False
    # Between commas, an extra number is more likely the half of one with a decimal comma.
    counts = names == [str(number + 1) for number in range(len(names))]
    has_points = any(len(column.find(r"\d\.\d\d?$", 1, needs=".")) for column in columns)
    return delimiter != "," or unit_of(names[0]) is None or counts or has_points


def _require_width(grid: Grid, rows: Rows, width: int) -> None:
    """Refuse a row that has too few cells, or a filled cell too many."""
    odd = np.intersect1d(grid.odd_rows, rows) if grid.odd else rows[:0]
    suspects = [odd, rows[: int(width > len(grid.columns))]]
    suspects += [rows[column.take(rows).find(r"\S", 1)] for column in grid.columns[width:]]
    positions = np.unique(np.concatenate(suspects))
    for at, row in zip(positions, grid.rows(positions), strict=True):
        if len(row) < width or "".join(row[width:]).strip():
            raise KmexpError(
                f"The table has {counted(width, 'column')}, but line {grid.lines[at]} has "
                f"{len(row)} ({quoted(' | '.join(row))}). Give every row one cell per column, and "
                "put quotes around a cell that holds the delimiter."
            )
    if width > len(grid.columns):
        raise KmexpError(f"Its header has {width} names, but most rows have fewer cells.")
