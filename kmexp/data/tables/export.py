"""Writing the user's cells to a CSV file that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kmexp.data.tables.sheet import Column
from kmexp.files import replacing

_CHUNK_CELLS = 200_000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_NUMBER = r"[-+][$€£]?[\d.,' ]*(?:[eE][-+]?\d+)? ?[%€]?"
_FORMULA = re.compile(rf"\s*(?!{_NUMBER}\s*\Z)[-+=@＝＋－＠]")
# Finds, in cells joined by NUL, any that may be a formula: far faster than a test of each.
_SUSPECT = re.compile(r"\0(?:[\s+=@＝＋－＠]|-(?![\d.,]+(?:e-?\d+)?\0))")


def write_csv(path: Path, header: list[str], columns: list[Column]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        write_rows(file, header, columns)


def write_rows(file: BinaryIO, header: list[str], columns: list[Column]) -> None:
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII does not need.
    texts: list[Iterable[str]] = [header, *(column for column in columns if column.dtype == object)]
    encoding = "utf-8" if all("".join(cells).isascii() for cells in texts) else "utf-8-sig"
    step = max(_CHUNK_CELLS // len(columns), 1)
    file.write((",".join(escaped(header)) + "\n").encode(encoding))
    for start in range(0, len(columns[0]), step):
        chunk = [_cells(column[start : start + step]) for column in columns]
        file.write(("\n".join(map(",".join, zip(*chunk, strict=True))) + "\n").encode())


def _cells(column: Column) -> list[str]:
    if column.dtype == object:
        return escaped(column.tolist())
    cells = list(map(str, column if column.dtype == np.float32 else column.tolist()))
    for row in np.flatnonzero(np.isnan(column)):
        cells[row] = ""
    return cells


def escaped(cells: list[str]) -> list[str]:
    """An apostrophe keeps a formula as text. Numbers, negative ones too, stay as they are."""
    joined = "\0" + "\0".join(cells) + "\0"
    if _SUSPECT.search(joined):
        cells = ["'" + cell if _FORMULA.match(cell) else cell for cell in cells]
    if any(character in joined for character in '",\r\n'):
        cells = ['"' + c.replace('"', '""') + '"' if _NEEDS_QUOTES.search(c) else c for c in cells]
    return cells
