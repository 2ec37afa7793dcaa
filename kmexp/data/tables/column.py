"""A column of the user's cells, before it is given a meaning."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Rows = NDArray[np.intp]

# Tables with more cells go through Arrow. Smaller ones are done before it could be imported.
MANY_CELLS = 40_000


class Column(ABC):
    """Cells that can be read as text, however they are stored."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows | slice) -> "Column":
        """The column of these rows."""

    @abstractmethod
    def cells(self) -> list[str]:
        """Every cell as text. A blank is ""."""

    def cell(self, row: int) -> str:
        return self.take(slice(row, row + 1)).cells()[0]

    def is_ascii(self) -> bool:
        return "".join(self.cells()).isascii()

    def distinct(self) -> tuple[Rows, list[str]]:
        """A number for each row, and the text of each number, in order of appearance."""
        numbers: dict[str, int] = {}
        codes = [numbers.setdefault(cell, len(numbers)) for cell in self.cells()]
        return np.array(codes, np.intp), list(numbers)

    def find(self, pattern: str, most: int | None = None, needs: str = "") -> Rows:
        """The first rows that match a pattern, which both Python and RE2 must understand.

        If every match has one of the characters in `needs`, naming them makes the search quicker.
        """
        search = re.compile(pattern).search
        found = (row for row, cell in enumerate(self.cells()) if search(cell))
        return np.fromiter(islice(found, most), np.intp)

    def blanks(self) -> Rows:
        """The rows that are empty but for white space."""
        return np.flatnonzero([not cell.strip() for cell in self.cells()])

    def replaced(self, pattern: str, new: str) -> "Column":
        """The column with every match of a pattern replaced."""
        return Texts([re.sub(pattern, new, cell) for cell in self.cells()])

    def plain_numbers(self, mark: str, unit: str) -> Floats:
        """The values that can be had without looking at each cell in turn. The rest are NaN."""
        return np.full(len(self), np.nan)


@dataclass(frozen=True, eq=False)
class Texts(Column):
    """Cells held as Python strings."""

    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Rows | slice) -> "Texts":
        if isinstance(rows, slice):
            return Texts(self.texts[rows])
        return Texts([self.texts[row] for row in rows.tolist()])

    def cells(self) -> list[str]:
        return list(self.texts)


@dataclass(frozen=True, eq=False)
class Numbers(Column):
    """Cells that their format stores as numbers. NaN is a blank."""

    values: NDArray[Any]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows | slice) -> "Numbers":
        return Numbers(self.values[rows])

    def is_ascii(self) -> bool:
        return True

    def cells(self) -> list[str]:
        # As Python floats, float32 values would gain digits that they never had.
        values = self.values if self.values.dtype == np.float32 else self.values.tolist()
        return ["" if value != value else str(value).removesuffix(".0") for value in values]


def coded_column(codes: Rows, levels: list[str]) -> Column:
    """The column whose cell in each row is `levels[code]`, made without a string for each row."""
    return text_column(levels, len(codes) // len(levels) + 1).take(codes)


def text_column(cells: Sequence[str], width: int = 1) -> Column:
    """These cells in the form that suits a table of `width` such columns."""
    if len(cells) * width < MANY_CELLS:
        return Texts(cells)
    from kmexp.data.tables.packed import Packed

    return Packed.of(cells)


def joined(parts: Sequence[Column]) -> Column:
    """Columns of text, one below the other."""
    if len(parts) == 1:
        return parts[0]
    from kmexp.data.tables.packed import Packed

    return Packed.joined(parts)


def as_text(cells: Iterable[object]) -> list[str]:
    """Python objects as cells. None and NaN are blanks, and 7.0 is "7"."""
    return [cell if type(cell) is str else _text_of(cell) for cell in cells]


def _text_of(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)
