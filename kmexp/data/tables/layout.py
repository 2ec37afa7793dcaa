"""Finding the table among the rows of a file: past its title, and short of its footnotes."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables.header import find_header
from kmexp.data.tables.identifiers import counts_rows
from kmexp.data.tables.numbers import unit_of
from kmexp.data.tables.sheet import Column, Sheet, listed, quoted
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, MAX_ROWS, check_limit

_TOP_ROWS = 200
_TOP_CELLS = 20_000


class _Rows:
    """The rows that are not blank, as one array of cells: far cheaper than a list per row."""

    def __init__(self, numbered: Iterable[tuple[int, list[str]]]) -> None:
        cells: list[str] = []
        lines, widths, blanks = [], [], []
        for line, row in islice(numbered, MAX_ROWS + _TOP_ROWS):
            if row and (row[0].strip() or "".join(row).strip()):
                cells += row
                lines.append(line)
                widths.append(len(row))
            else:
                blanks.append(line)
        check_limit(len(lines) + len(blanks) - 1, MAX_ROWS, "rows")
        self.cells: Column = np.fromiter(cells, object, len(cells))
        self.lines, self.widths = np.array(lines, np.intp), np.array(widths, np.intp)
        self.blanks = np.array(blanks, np.intp)
        self.starts = np.cumsum(self.widths) - self.widths

    def __getitem__(self, at: int) -> list[str]:
        return list(self.cells[self.starts[at] : self.starts[at] + self.widths[at]])


def lay_out(numbered: Iterable[tuple[int, list[str]]], delimiter: str | None) -> Sheet:
    """The table in these numbered rows. A spreadsheet's rows have no delimiter."""
    rows = _Rows(numbered)
    if not len(rows.lines):
        raise KmexpError("It is empty. Give a table with a row for each point.")
    check_limit(int(rows.widths.max()), MAX_FEATURES, "columns")
    word = "line" if delimiter else "row"
    count = min(len(rows.lines), _TOP_ROWS, max(_TOP_CELLS // int(rows.widths.max()), 20))
    first = [rows[at] for at in range(count)]
    widths = Counter(len(row) for row in first if _has_number(row))
    width = max(widths, key=lambda size: (widths[size], size), default=len(first[0]))
    first = [
        ["# " + row[1], *row[2:]] if row[0] == "#" and len(row) > width else row for row in first
    ]
    header_at, data_at = find_header(first, list(rows.lines[:count]), width)

    notes = []
    kept = np.arange(len(rows.lines)) >= data_at
    header = [] if header_at is None else _uncommented(first[header_at])

    def skip(positions: Iterable[int], why: str) -> None:
        if chosen := list(positions):
            kept[chosen] = False
            sample = quoted(" ".join(rows[chosen[0]]))
            notes.append(f"Skipped {listed(word, rows.lines[chosen])} ({sample}): {why}.")

    skip((at for at in range(data_at) if at != header_at), "above the data")
    skip(_footnotes(rows, data_at, width), "below the table")
    odd = np.flatnonzero(kept & (rows.widths != width)).tolist()
    skip((at for at in odd if rows[at][0].startswith("#")), "a comment")
    if header:
        alike = np.flatnonzero(kept & (rows.cells[rows.starts] == header[0])).tolist()
        skip((at for at in alike if rows[at] == header), "the header again")
    if not kept.any():
        raise KmexpError("It has a header but no rows of data. Add a row for each point.")
    lines, starts = rows.lines[kept], rows.starts[kept]
    if len(blanks := rows.blanks[(rows.blanks > lines[0]) & (rows.blanks < lines[-1])]):
        notes.append(f"Skipped {listed(word, blanks)}: empty.")

    if header_at is None:
        notes.append(f"There is no header: {word} {lines[0]} is data.")
        header = [""] * width
    elif any(unit_of(name) == "" for name in header):
        notes.append(f"Took {word} {rows.lines[header_at]} as the header, though it has numbers.")
    if len(header) == width - 1 and _are_row_names(rows.cells[starts]):
        header = ["", *header]  # as R writes it
    while len(header) > width and not header[-1].strip():
        header = header[:-1]
    _require_width(rows, kept, len(header))
    columns = [rows.cells[starts + at] for at in range(len(header))]
    filled = [at for at, name in enumerate(header) if name.strip() or any(columns[at])]
    return Sheet(
        [header[at] for at in filled], [columns[at] for at in filled], lines, word, delimiter, notes
    )


def _uncommented(row: list[str]) -> list[str]:
    """NumPy and gnuplot start a header with "# "."""
    return [re.sub("^# (?!of )", "", row[0]), *row[1:]]


def _footnotes(rows: _Rows, first_data: int, width: int) -> range:
    """The last rows, if they hold only text that is not spread over the columns."""
    end = len(rows.lines)
    while end > first_data + 1:
        row = rows[end - 1]
        set_apart = any(np.diff(rows.lines[max(end - 4, first_data) : end]) > 1)
        if len(row) == width and not (set_apart and sum(map(bool, row)) == 1 < width):
            break
        if unit_of(row[0]) == "" or (len(row) > 1 and not set_apart and _has_number(row)):
            break
        end -= 1
    return range(end, len(rows.lines))


def _has_number(row: list[str]) -> bool:
    return any(unit_of(cell) is not None for cell in row)


def _are_row_names(cells: Column) -> bool:
    if unit_of(cells[0]) is None:
        return len(set(cells)) == len(cells)
    return counts_rows(cells)


def _require_width(rows: _Rows, kept: NDArray[np.bool_], width: int) -> None:
    for at in np.flatnonzero(kept & (rows.widths != width)).tolist():
        row = rows[at]
        if len(row) < width or "".join(row[width:]).strip():
            raise KmexpError(
                f"The table has {width} column{'s' * (width > 1)}, but line {rows.lines[at]} has "
                f"{len(row)} ({quoted(' | '.join(row))}). Give every row one cell per column, and "
                "put quotes around a cell that holds the delimiter."
            )
