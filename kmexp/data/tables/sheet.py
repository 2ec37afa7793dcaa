"""What every file format is read into, before any column is given a meaning."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The user's cells: text, in an array of objects, or numbers where the format stores them.
Column = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Named columns of equal length."""

    header: list[str]  # as the user wrote it
    columns: list[Column]
    lines: NDArray[np.intp]  # where each row starts in the file, from 1
    line_word: str = "row"
    delimiter: str | None = None  # None where the format stores numbers as numbers
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def places(self, rows: NDArray[np.intp]) -> str:
        return listed(self.line_word, self.lines[rows])


def listed(word: str, numbers: NDArray[np.intp]) -> str:
    """Such as "line 3" or "lines 3, 8"."""
    shown = ", ".join(map(str, numbers[:5]))
    rest = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{word}{'s' * (len(numbers) > 1)} {shown}{rest}"


def quoted(cell: object) -> str:
    """A cell, cut to fit in a message."""
    text = str(cell).strip()
    return repr(text if len(text) <= 50 else text[:49] + "…")


def unique_names(header: list[str]) -> list[str]:
    """The header with its spacing tidied, blanks filled in and repeats numbered."""
    tidy = [" ".join(name.split()) for name in header]
    written = set(tidy)
    names: dict[str, None] = {}
    for position, name in enumerate(tidy, 1):
        candidate = name or f"column {position}"
        while candidate in names or (candidate != name and candidate in written):
            candidate += f" ({position})"
        names[candidate] = None
    return list(names)
