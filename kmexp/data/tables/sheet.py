"""What every file format is read into, before any column is given a meaning."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from kmexp.data.tables.column import Column, Rows
from kmexp.errors import KmexpError
from kmexp.wording import listing, printable

EMPTY = "It is empty. Give a table with a row for each point."


class Matrix(NamedTuple):
    """Neighbouring columns that are stored as one array, such as an embedding."""

    name: str  # of the column of lists; "" for a bare array
    start: int  # the position of its first column
    values: NDArray[Any]  # rows by columns

    @property
    def positions(self) -> range:
        return range(self.start, self.start + self.values.shape[1])


@dataclass(frozen=True, eq=False)
class Sheet:
    """Named columns of equal length."""

    header: list[str]  # as the user wrote it; all "" if there is none
    columns: list[Column]
    lines: Rows  # where each row starts in the file, from 1
    line_word: str = "row"
    delimiter: str | None = None  # None where the format stores numbers as numbers
    notes: list[str] = field(default_factory=list)
    indexes: frozenset[int] = frozenset()  # the columns that the format says name the rows
    nominal: frozenset[int] = frozenset()  # the columns that the format says are categories
    matrices: tuple[Matrix, ...] = ()

    def take(self, rows: Rows | slice) -> "Sheet":
        """The sheet of these rows."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            lines=self.lines[rows],
            matrices=tuple(own._replace(values=own.values[rows]) for own in self.matrices),
        )

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def places(self, rows: Rows) -> str:
        return listed(self.line_word, self.lines[rows])


def as_slice(rows: Rows) -> Rows | slice:
    """Rising rows as a slice if they have no gaps, so that taking them copies nothing."""
    has_gaps = not len(rows) or rows[-1] - rows[0] >= len(rows)
    return rows if has_gaps else slice(int(rows[0]), int(rows[-1]) + 1)


def named(names: Iterable[str]) -> str:
    """Such as "column 'a'" or "columns 'a', 'b' and 3 more"."""
    shown = [quoted(name) for name in names]
    return f"column{'s' * (len(shown) > 1)} {listing(shown, 12)}"


def listed(word: str, numbers: Rows) -> str:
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


def damaged(kind: str, error: BaseException) -> KmexpError:
    """The error for a file that starts like this kind, but that its library cannot read."""
    cause = printable(str(error))[:200].strip()
    return KmexpError(f"It cannot be read as {kind} ({cause}). Save it again, or as CSV.")
