"""Splitting a text file into rows of cells."""

import csv
import io
import math
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, TextIO

import numpy as np
from charset_normalizer import from_bytes

from kmexp.core.engine.threads import spread
from kmexp.data.tables.column import Column
from kmexp.data.tables.grid import Grid, usual_width, without_comments
from kmexp.data.tables.numbers import unit_of
from kmexp.errors import KmexpError

_ONE_COLUMN = "\x1f"  # a delimiter that no file holds
_DELIMITERS = ("\t", ";", ",", "|", " ", _ONE_COLUMN)  # the first wins a tie
_PROSE = re.compile(r"\s*[#%/]+ (?!of )")
_LATE_COMMENT = re.compile(r'(?<=\d)\s+#\s[^"]*$')
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_TWO_HIGH_BYTES = re.compile(rb"[\x80-\xff]{2}")
_LONE_HIGH_BYTE = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])")
_SAMPLE_CHARACTERS = 2**17
_SAMPLE_ROWS = 100
_SMALL_BYTES = 2**18
_BLOCK_CHARACTERS = 2**21
_BLOCK_CHARACTERS_A_COLUMN = 2**12
_BLOCKS_AT_ONCE = 4
_LONGEST_CELL = 2**31 - 1


def decode(file: BinaryIO) -> TextIO:
    """The file as a stream of text. A byte that its encoding does not allow becomes U+FFFD."""
    # Judging by language garbles short tables. These settings take the first that fits.
    best = from_bytes(
        _sample_line(file), steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
    ).best()
    if best is None:
        raise KmexpError("It is neither text nor a format that is known. Save it as CSV.")
    file.seek(0)
    return io.TextIOWrapper(file, best.encoding, "replace", newline="")


def _sample_line(file: BinaryIO) -> bytes:
    """An early line with two bytes beyond ASCII in a row, or else any text with one.

    UTF-8 needs two for a character, so a lone one is a bad byte. Of the first two such lines, one
    without it is taken. UTF-16 and UTF-32 must keep the first, which has their byte-order mark.
    """
    sample = b""
    while block := file.read(2**20) + file.readline():
        if block.isascii():
            continue
        sample = block
        if _TWO_HIGH_BYTES.search(block):
            lines = filter(_TWO_HIGH_BYTES.search, io.BytesIO(block))
            rivals = islice(lines, 1 if b"\0" in block else 2)
            sample = min(rivals, key=lambda line: bool(_LONE_HIGH_BYTE.search(line)))
            break
    return sample + bytes(-len(sample) % 4)  # whole characters, however wide they are


def split(text: TextIO, size: int) -> tuple[Grid, str]:
    """The rows of a text of about `size` bytes, and its delimiter.

    Arrow splits the regular blocks of a large file, and the csv module splits everything else.
    """
    csv.field_size_limit(_LONGEST_CELL)  # It is not put back, since other threads may be reading.
    start = 0 if text.read(1) != "\ufeff" else text.tell()
    text.seek(start)
    sample = without_comments(list(chain(_lines(_read(text, _SAMPLE_CHARACTERS)), islice(text, 5))))
    delimiter = max(_DELIMITERS, key=lambda delimiter: _merit(sample, delimiter))
    width = usual_width([row for _, row in islice(_rows(sample, delimiter), 2000) if any(row)])
    text.seek(start)
    if size <= _SMALL_BYTES:
        return Grid.of(_rows(text, delimiter, 1, strict=True), width), delimiter
    return Grid.joined(list(_grids(text, delimiter, width))), delimiter


def _grids(text: TextIO, delimiter: str, width: int) -> Iterator[Grid]:
    """The grids of a large text, block by block."""
    blocks, line = _blocks(text, delimiter, width), 1
    unread: deque[str] = deque()

    def irregular_lines() -> Iterator[str]:
        """The unread lines, and then those of the next blocks, if a quoted cell runs on."""
        nonlocal line
        while unread:
            line += 1
            yield unread.popleft()
            if not unread:
                unread.extend(_lines(next(blocks, ("", None))[0]))

    def irregular_rows() -> Iterator[tuple[int, list[str]]]:
        for row in _rows(irregular_lines(), delimiter, line, strict=True):
            yield row
            if not unread:
                return

    for block, columns in blocks:
        if columns:
            yield Grid(columns, np.arange(line, line := line + len(columns[0])), {})
        else:
            unread.extend(_lines(block))
            yield Grid.of(irregular_rows(), width)


def _blocks(text: TextIO, delimiter: str, width: int) -> Iterator[tuple[str, list[Column] | None]]:
    """Each block of lines, with its columns if it is regular. Several are split at once."""
    from kmexp.data.tables.packed import split_regular

    def columns_of(block: str) -> list[Column] | None:
        if delimiter == " " and '"' not in block:
            block = re.sub("  +", " ", "".join(map(_trimmed, _lines(block))))
        return split_regular(block, delimiter, width)

    size = max(_BLOCK_CHARACTERS, _BLOCK_CHARACTERS_A_COLUMN * width)
    unsplit = iter(lambda: _read(text, size), "")
    while batch := list(islice(unsplit, _BLOCKS_AT_ONCE)):
        yield from zip(batch, spread(columns_of, batch), strict=True)


def _read(text: TextIO, characters: int) -> str:
    """Whole lines, with at least this many characters."""
    return text.read(characters) + text.readline()


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _trimmed(line: str) -> str:
    """A line whose cells are aligned with spaces or tabs, with only spaces and none at its ends."""
    if "#" in line:
        line = _LATE_COMMENT.sub("", line)
    return line.replace("\t", " ").strip() + "\n"


def _merit(sample: list[str], delimiter: str) -> tuple[bool, bool, int]:
    """Whether a delimiter reveals numbers, whether it fits the header, and the digits it shows.

    Counting delimiters would not do: `1,5;10,0` has more commas than semicolons.
    """
    rows = [row for _, row in islice(_rows(sample, delimiter), _SAMPLE_ROWS) if row]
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
    is_even = 2 * len(body) >= len(rows) - body[0]
    if delimiter == _ONE_COLUMN:  # `1,5` is one number only under a header of one name
        return True, is_even and bool(above) and "," not in above[-1][0], 0
    fits_header = is_even and (not above or len(above[-1]) == width)
    return True, fits_header, sum(digits[at] for at in body)


def _rows(
    lines: Iterable[str], delimiter: str, first: int = 1, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row and the line it starts on. A quoted cell may span lines."""
    if delimiter == " ":
        lines = map(_trimmed, lines)
    start = first

    def mended(line: str) -> str:
        """A comment's quotation marks need not enclose cells."""
        if '"' in line and start == first + reader.line_num and _PROSE.match(line):
            try:
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                return line.replace('"', "'")
        return line

    reader = csv.reader(
        map(mended, lines), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for row in reader:
            yield start, row
            start = first + reader.line_num
    except csv.Error as error:
        if strict:
            raise KmexpError(
                f"The row on line {start} cannot be split into cells ({error}). "
                "Check that its quotation marks come in pairs, around whole cells."
            ) from error
