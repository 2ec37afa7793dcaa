"""Finding the rows that summarise a table and so are not points."""

import re

import numpy as np

from kmexp.data.tables.column import Floats, Numbers, Rows
from kmexp.data.tables.sheet import Sheet

_LAST_ROWS = 6
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|totale|sum|summe|gesamt|somme|suma|mean|average|avg|mittelwert"
    r"|median)( \(.*\))?:?"
)
# Alone, these are as likely to be a name or a state.
_BESIDE_TOTAL = re.compile(r"(min(imum)?|max(imum)?|count|n|sd|std|st\.? ?dev):?")


def labelled_totals(sheet: Sheet) -> Rows:
    """The last rows, while each starts with a word such as Total that no row above has there."""
    count = len(sheet.lines)
    first, is_sure = count, False
    for row in range(count - 1, max(count - 1 - _LAST_ROWS, 1), -1):
        column = next((c for c in sheet.columns if c.cell(row).strip()), sheet.columns[0])
        label = column.cell(row).strip().casefold()
        if not (_TOTAL.fullmatch(label) or _BESIDE_TOTAL.fullmatch(label)):
            break
        if (column.find(f"^{re.escape(column.cell(row))}$", 1) < row).any():
            break  # a category, such as an average rating
        first = row
        is_sure |= bool(_TOTAL.fullmatch(label))
    return np.arange(first if is_sure else count, count)


def subtotals(sheet: Sheet) -> Rows:
    """The rows anywhere that start with Subtotal."""
    if isinstance(first := sheet.columns[0], Numbers):
        return np.zeros(0, np.intp)
    return first.find(r"(?i)^sub[- ]?total\b", needs="bB")


def ends_in_sums(sheet: Sheet, points: Floats) -> bool:
    """Whether the last row is the sum of the others, in too many ways to be chance."""
    label = sheet.columns[0].cell(len(points) - 1).strip().casefold()
    least_terms, least_features = (2, 1) if not label or "total" in label else (4, 2)
    return points.shape[1] >= least_features and all(
        column[-1]
        and np.isclose(np.nansum(column[:-1], dtype=float), column[-1], rtol=1e-12, atol=0)
        and np.count_nonzero(column[:-1]) >= least_terms
        for column in points.T
    )
