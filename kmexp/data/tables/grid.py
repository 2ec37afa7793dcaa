"""A file's rows as columns, before it is known which of them belong to the table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kmexp.data.tables.column import Column, Rows, joined, text_column
from kmexp.data.tables.numbers import unit_of
from kmexp.data.tables.sheet import as_slice
from kmexp.limits import MAX_FEATURES, check_limit

COMMENT = r"^\s*(#|%|//)"


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows that are cut or padded to one width."""

    columns: list[Column]
    lines: Rows  # where each row starts in the file, from 1
    odd: dict[int, list[str]]  # the rows of another width, whole, by their line

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, list[str]]], width: int) -> "Grid":
        """The grid of rows that come with their line numbers."""
        cells: list[str] = []
        lines, odd = [], {}
        for line, row in numbered:
            if len(row) != width:
                if "".join(row).strip():
                    odd[line] = row
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(line)
        columns = [text_column(cells[at::width], width) for at in range(width)]
        return cls(columns, np.array(lines, np.intp), odd)

    @classmethod
    def joined(cls, parts: Sequence["Grid"]) -> "Grid":
        """Grids of one width, one below the other."""
        columns = [joined(pieces) for pieces in zip(*(p.columns for p in parts), strict=True)]
        odd = {line: row for part in parts for line, row in part.odd.items()}
        return cls(columns, np.concatenate([part.lines for part in parts]), odd)

    def rows(self, positions: Rows) -> list[list[str]]:
        """Rows at rising positions, each with as many cells as it has in the file."""
        if not len(positions):
            return []
        span = as_slice(positions)
        cells = zip(*(column.take(span).cells() for column in self.columns), strict=True)
        lines = self.lines[positions].tolist()
        return [self.odd.get(line, list(row)) for line, row in zip(lines, cells, strict=True)]

    @property
    def odd_rows(self) -> Rows:
        return np.searchsorted(self.lines, list(self.odd))

    def blank_rows(self) -> Rows:
        """The rows in which no cell is filled."""
        rows = self.columns[0].blanks()
        for column in self.columns[1:]:
            if len(rows):
                rows = rows[column.take(rows).blanks()]
        return np.setdiff1d(rows, self.odd_rows)


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells among the rows that hold a number."""
    widths = Counter(len(row) for row in rows if has_number(row))
    width = max(widths, key=lambda size: (widths[size], size), default=len(rows[0]) if rows else 1)
    check_limit(width, MAX_FEATURES, "columns")
    return width


def has_number(row: list[str]) -> bool:
    return any(unit_of(cell) is not None for cell in row)


def without_comments(lines: list[str]) -> list[str]:
    """The lines that do not start like comments, unless only those hold digits, as "#1,5" does."""
    rest = [line for line in lines if not re.match(COMMENT, line)]
    return rest if any(re.search(r"\d", line) for line in rest[1:] or rest) else lines
