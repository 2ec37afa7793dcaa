"""Writing cells as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from kmexp.core.engine.threads import raise_if_stopped
from kmexp.data.tables.column import MANY_CELLS, Column

_CHUNK_CELLS = 500_000
_LEAST_CHUNK_ROWS = 200
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_NUMBER = r"[-+][$€£]?[\d.,' ]*(?:[eE][-+]?\d+)? ?[%€]?"
_FORMULA = re.compile(rf"\s*(?!{_NUMBER}\s*\Z)[-+=@＝＋－＠]")


def write_rows(file: BinaryIO, header: list[str], columns: Sequence[Column]) -> None:
    """Write UTF-8, with the byte-order mark that Excel needs unless all of it is ASCII."""
    is_ascii = "".join(header).isascii() and all(column.is_ascii() for column in columns)
    names = ",".join(escaped(header)) + "\n"
    file.write(names.encode("utf-8" if is_ascii else "utf-8-sig", "replace"))
    if len(columns) * len(columns[0]) < MANY_CELLS:
        rows = zip(*(escaped(column.cells()) for column in columns), strict=True)
        file.write("".join(",".join(row) + "\n" for row in rows).encode(errors="replace"))
        return
    from kmexp.data.tables.packed import csv_lines

    step = max(_CHUNK_CELLS // len(columns), _LEAST_CHUNK_ROWS)
    for start in range(0, len(columns[0]), step):
        raise_if_stopped()
        for lines in csv_lines([column.take(slice(start, start + step)) for column in columns]):
            file.write(lines)


def escaped(cells: list[str]) -> list[str]:
    """Cells as CSV holds them. An apostrophe keeps a formula as text; numbers stay as they are."""
    cells = ["'" + cell if _FORMULA.match(cell) else cell for cell in cells]
    return ['"' + c.replace('"', '""') + '"' if _NEEDS_QUOTES.search(c) else c for c in cells]
