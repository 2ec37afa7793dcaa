"""Settling each column's decimal mark from what the file itself shows."""

import re
from itertools import islice

from kmexp.data.tables.column import Column
from kmexp.data.tables.numbers import CURRENCY, MARKS, OTHER, read_number
from kmexp.data.tables.roles import Look
from kmexp.data.tables.sheet import Sheet, quoted
from kmexp.errors import KmexpError
from kmexp.wording import option

# Matches where a point or a comma cannot be separating thousands, or where there are two of them.
_TELLING = r"[.,](\d{0,2}(\D|$)|\d{4}|\d{3}[.,eE])|\d{4}[.,]|(^|\D)0?[.,]"
_VOTERS = 15


def decimal_marks(
    sheet: Sheet,
    names: list[str],
    looks: dict[int, Look],
    decimal: str | None,
    usual: str | None = None,
) -> dict[int, str]:
    """The mark of each column of text in `looks` that holds a point or a comma.

    `decimal` overrides the file's evidence. `usual` counts only where there is none.
    """
    shown = {
        at: decimal or _shown_mark(sheet.columns[at], look.sample)
        for at, look in looks.items()
        if re.search("[.,]", "".join(look.sample))
        or len(sheet.columns[at].find("[.,]", 1, needs=".,"))
    }
    in_file = {mark for mark in shown.values() if mark} or ({usual} if usual else set())
    return {
        at: mark
        or _likely_mark(sheet.columns[at], sheet.delimiter, looks[at].unit or "", in_file)
        or _only_reading(sheet, at, names[at])
        for at, mark in shown.items()
    }


def with_decimal_points(column: Column) -> Column:
    """Cells such as 1.200,5 rewritten as 1200.5, which is how a comma-separated file is read."""
    if len(column.find(r"\d\.", 1, needs=".")):
        column = column.replaced(r"(\d)\.", r"\1")
    return column.replaced(",", ".")


def _shown_mark(column: Column, sample: list[str]) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    cells = list(islice(filter(re.compile(_TELLING).search, sample), _VOTERS))
    if len(cells) < _VOTERS:
        cells = column.take(column.find(_TELLING, _VOTERS)).cells()
    votes = {mark: sum(read_number(cell, mark) is not None for cell in cells) for mark in MARKS}
    return max(MARKS, key=votes.__getitem__) if len(set(votes.values())) > 1 else None


def _likely_mark(column: Column, delimiter: str | None, unit: str, in_file: set[str]) -> str | None:
    """The decimal mark of a column in which every mark might as well separate thousands."""
    if not len(rows := column.find(r"[.,]\d{3}", 1)):
        return "."
    mark = "." if re.search(r"\.\d{3}", column.cell(rows[0])) else ","
    if mark == "." and delimiter in (None, ","):
        return "."  # as workbooks and comma-separated files write it
    if len(in_file) == 1:
        return next(iter(in_file))
    if CURRENCY.fullmatch(unit):  # Prices do not have three decimals.
        return OTHER[mark]
    # A program that writes 950 and not 950.000 would write 1.2 and not 1.200.
    if len(column.find(r"^\s*\d+\s*$", 1)) and len(column.find(r"[.,]\d\d0", 1)):
        return OTHER[mark]
    if mark == ",":  # Where the comma is the decimal mark, spreadsheets save with semicolons.
        return {";": ",", ",": "."}.get(delimiter or "")
    return None if delimiter == ";" else "."


def _only_reading(sheet: Sheet, at: int, name: str) -> str:
    """The point, unless some cell has another value with the comma."""
    for row, cell in enumerate(sheet.columns[at].cells()):
        point, comma = (read_number(cell, mark) for mark in MARKS)
        if point and comma and point != comma:
            raise KmexpError(
                f"Column {name!r} holds {quoted(cell)} on {sheet.place(row)}, which may be "
                f"{point[0]:g} or {comma[0]:g}, and nothing in the file tells which. "
                f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}."
            )
    return "."
