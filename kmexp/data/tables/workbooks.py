"""Reading the sheet that holds a workbook's table."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kmexp.data.tables.column import as_text
from kmexp.data.tables.grid import Grid
from kmexp.data.tables.layout import lay_out
from kmexp.data.tables.numbers import unit_of
from kmexp.data.tables.sheet import EMPTY, Sheet, damaged
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, check_limit
from kmexp.wording import listing

Cells = dict[int, list[str]]  # the rows that are not blank, by their numbers from 1

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_SMALL_AREA = 2_000_000
_JUDGED_ROWS = 100


def workbook_sheet(file: BinaryIO) -> Sheet:
    """The table on the visible sheet with the most numbers. Others tend to be summaries."""
    file.seek(0)
    content = file.read()
    try:
        try:
            sheets = dict(_sparse_sheets(content) if _is_sparse(content) else _sheets(content))
        except OverflowError:  # Calamine stops at an impossible date, and openpyxl reads on.
            sheets = dict(_sparse_sheets(content))
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        SyntaxError,
        KeyError,
        RuntimeError,
        ValueError,
    ) as error:
        raise damaged("a workbook", error) from error
    if not (names := [name for name, rows in sheets.items() if rows]):
        raise KmexpError(
            EMPTY if sheets else "It has no visible sheet. Unhide the one with the table."
        )
    chosen = max(names, key=lambda name: _numbers_in(sheets[name]))
    table = lay_out(_grid(sheets[chosen]), None)
    if others := [repr(name) for name in names if name != chosen]:
        table.notes.insert(
            0,
            f"Read the sheet with the most numbers, {chosen!r}, and not {listing(others, 10)}. "
            "To use another, save it as a file of its own.",
        )
    return table


def _is_sparse(content: bytes) -> bool:
    """Whether a stray cell makes a sheet span far more cells than it has bytes.

    Calamine would set memory aside for every one of them.
    """
    if not content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as part:
                    found = _DIMENSION.search(part.read(4096))
                letters, rows = found.groups() if found else (b"", b"0")
                width = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
                if width * int(rows) > max(member.file_size, _SMALL_AREA):
                    return True
    return False


def _sheets(content: bytes) -> Iterator[tuple[str, Cells]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merged = book.get_sheet_by_name(about.name, load_merged_cells=False), []
            yield about.name, _filled(_unmerged(sheet, merged))


def _unmerged(sheet: CalamineSheet, merged: Sequence[Any]) -> Iterator[list[Any]]:
    """The rows, with a merged cell's value in each row that it spans.

    Only a number spreads sideways, since a title that did would pass for a header.
    """
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in merged:
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            end = min(right + 1, len(rows[top])) if isinstance(value, int | float) else left + 1
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
    return ([c.value if type(c) is CellError else c for c in row] for row in rows)


def _sparse_sheets(content: bytes) -> Iterator[tuple[str, Cells]]:
    """The same through openpyxl, which is far slower but holds only the cells that exist."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()
                yield sheet.title, _filled(sheet.iter_rows(values_only=True))


def _filled(rows: Iterator[Sequence[Any]]) -> Cells:
    texts = ((number, as_text(row)) for number, row in enumerate(rows, 1) if row)
    return {number: row for number, row in texts if "".join(row).strip()}


def _numbers_in(rows: Cells) -> float:
    """About how many cells are numbers."""
    sample = list(rows.values())[:: max(len(rows) // _JUDGED_ROWS, 1)]
    numbers = sum(unit_of(cell) is not None for row in sample for cell in row)
    return numbers * len(rows) / len(sample)


def _grid(rows: Cells) -> Grid:
    """The grid of the columns that hold anything, with one blank row for each gap."""
    width = max(map(len, rows.values()))
    used = [at for at in range(width) if any(at < len(row) and row[at] for row in rows.values())]

    check_limit(len(used), MAX_FEATURES, "columns")

    def numbered() -> Iterator[tuple[int, list[str]]]:
        for number, row in rows.items():
            is_whole = len(row) == len(used) == width
            yield number, row if is_whole else [row[at] if at < len(row) else "" for at in used]
            if number + 1 not in rows:
                yield number + 1, []

    return Grid.of(numbered(), len(used))
