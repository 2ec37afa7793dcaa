"""Splitting a text file into rows of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from bs4.dammit import UnicodeDammit

from kmexp.data.tables.numbers import unit_of
from kmexp.errors import KmexpError

_ONE_COLUMN = "\x1f"  # a delimiter that no file holds
_DELIMITERS = ("\t", ";", ",", "|", " ", _ONE_COLUMN)  # the first wins a tie
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_ROWS = 100


def decode(content: bytes) -> str:
    """A byte-order mark decides; without one, the first encoding that fits."""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def find_delimiter(text: str) -> str:
    """The delimiter that fits the header, and then the one that reveals the most numbers.

    Counting delimiters would not do: `1,5;10,0` has more commas than semicolons.
    """
    end = text.find("\n", _SAMPLE_CHARACTERS)
    sample = text if end < 0 else text[:end]
    return max(_DELIMITERS, key=lambda delimiter: _merit(sample, delimiter))


def _merit(sample: str, delimiter: str) -> tuple[bool, bool, int]:
    rows = [row for _, row in islice(split(sample, delimiter, strict=False), _SAMPLE_ROWS) if row]
    digits = [
        sum(sum(map(str.isdecimal, cell)) for cell in row[:200] if unit_of(cell) is not None)
        for row in rows
    ]
    widths = Counter(len(row) for row, count in zip(rows, digits, strict=True) if count)
    if not widths:
        return False, False, max(map(len, rows), default=0) * (delimiter != " ")
    width = widths.most_common(1)[0][0]
    if width == 1 and delimiter != _ONE_COLUMN:
        return False, False, 0
    body = [at for at, row in enumerate(rows) if digits[at] and len(row) == width]
    above = [row for row in rows[: body[0]] if "".join(row).strip()]
    fits_header = bool(above) and len(above[-1]) == width and 2 * len(body) >= len(rows) - body[0]
    if delimiter == _ONE_COLUMN:  # `1,5` is one number only under a header of one name
        return True, fits_header and "," not in above[-1][0], 0
    return True, fits_header, sum(digits[at] for at in body)


def split(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row and the line it starts on. A quoted cell may span lines."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise KmexpError(
                f"The row on line {start} cannot be split into cells ({error}). "
                "Check that its quotation marks come in pairs, around whole cells."
            ) from error
