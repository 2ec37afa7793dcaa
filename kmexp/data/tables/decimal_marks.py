"""Reading columns of numbers with the decimal mark that the file itself shows."""

import re
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables.numbers import (
    CURRENCY,
    MARKS,
    NOT_THOUSANDS,
    OTHER,
    read_number,
    read_numbers,
    unit_of,
)
from kmexp.data.tables.sheet import Column, Sheet, quoted
from kmexp.errors import KmexpError

_MARK = re.compile("[.,]")
_TELLING = re.compile(rf"[.,](?:{NOT_THOUSANDS}|\d{{3}}[.,eE])")
_VOTERS = 15


def read_columns(
    sheet: Sheet, names: list[str], units: dict[int, str], decimal: str | None, notes: list[str]
) -> tuple[dict[int, NDArray[np.float64]], list[int]]:
    """The values of the columns in `units`, and which of them have a decimal comma.

    Adds a note for each column that is not written plainly.
    """
    texts = {at: "\n".join(sheet.columns[at]) for at in units}
    shown = {at: decimal or _shown_mark(text) for at, text in texts.items()}
    in_file = set(shown.values()) - {None}
    values, with_comma = {}, []
    for at, unit in units.items():
        cells = sheet.columns[at].tolist()
        mark = shown[at] or _likely_mark(sheet, cells, texts[at], unit, in_file)
        if mark is None:
            _refuse_ambiguous(sheet, at, names[at])
            mark = "."
        if mark == ",":
            with_comma.append(at)
        values[at], wrong = read_numbers(cells, mark, unit)
        if wrong.any():
            raise _not_a_number(sheet, at, names[at], unit, wrong)
        if unit or "," in texts[at] or OTHER[mark] in texts[at]:
            row = next((row for row, cell in enumerate(cells) if _MARK.search(cell)), None)
            row = int(np.isnan(values[at]).argmin()) if row is None else row
            notes.append(
                f"Read column {names[at]!r} as numbers: "
                f"{quoted(cells[row])} is {values[at][row]:.15g}."
            )
    return values, with_comma


def with_decimal_points(column: Column) -> Column:
    """Cells such as 1.200,5 rewritten as 1200.5, which is how a comma-separated file is read."""
    text = re.sub(r"\.(?<=\d\.)", "", "\x1f".join(column)).replace(",", ".")
    return np.array(text.split("\x1f"), object)


def _shown_mark(text: str) -> str | None:
    """The decimal mark of most of the first cells that can be read in only one way."""
    votes = dict.fromkeys(MARKS, 0)
    for found in islice(_TELLING.finditer(text), _VOTERS):
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start())
        cell = text[start : end if end >= 0 else None]
        for mark in MARKS:
            votes[mark] += read_number(cell, mark) is not None
    return max(MARKS, key=votes.__getitem__) if len(set(votes.values())) > 1 else None


def _likely_mark(
    sheet: Sheet, cells: list[str], text: str, unit: str, in_file: set[str | None]
) -> str | None:
    """The decimal mark of a column in which every mark might as well separate thousands."""
    found = re.search(r"([.,])\d{3}", text)
    if not found:
        return "."
    mark = found[1]
    if mark == "." and sheet.delimiter in (None, ","):
        return "."  # as workbooks and comma-separated files write it
    if len(in_file) == 1:
        return next(iter(in_file))
    if CURRENCY.fullmatch(unit):  # prices do not have three decimals
        return OTHER[mark]
    # A program that writes 950 and not 950.000 would write 1.2 and not 1.200.
    has_bare = any(cell.strip().isdecimal() for cell in cells)
    if has_bare and re.search(r"[.,]\d\d0", text):
        return OTHER[mark]
    if mark == ",":  # where the comma is the decimal mark, spreadsheets save with semicolons
        return {";": ",", ",": "."}.get(sheet.delimiter or "")
    return None if sheet.delimiter == ";" else "."


def _refuse_ambiguous(sheet: Sheet, at: int, name: str) -> None:
    for row, cell in enumerate(sheet.columns[at]):
        point, comma = (read_number(cell, mark) for mark in MARKS)
        if point and comma and point != comma:
            raise KmexpError(
                f"Column {name!r} holds {quoted(cell)} on {sheet.place(row)}, which may be "
                f"{point[0]:g} or {comma[0]:g}, and nothing in the file tells which. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )


def _not_a_number(
    sheet: Sheet, at: int, name: str, unit: str, wrong: NDArray[np.bool_]
) -> KmexpError:
    row = int(wrong.argmax())
    cell = sheet.columns[at][row]
    fault = "is not a number"
    if unit_of(cell) == unit:
        fault = "has another decimal mark than the rest"
    elif unit:
        fault += f" in {unit} like the rest"
    more = f" (the first of {wrong.sum():,} such cells)" if wrong.sum() > 1 else ""
    return KmexpError(
        f"Column {name!r} holds {quoted(cell)} on {sheet.place(row)}, which {fault}{more}. Correct "
        "it, empty the cell to leave the row out, or choose other columns with --columns."
    )
