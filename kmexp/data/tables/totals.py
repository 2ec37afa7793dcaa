"""Finding the rows that summarise a table and so are not points."""

import re

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables.sheet import Sheet

_LAST_ROWS = 6
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|totale|sum|summe|gesamt|somme|suma|mean|average|avg|mittelwert"
    r"|median)( \(.*\))?:?"
)
_SUBTOTAL = re.compile(r"sub[- ]?total\b", re.IGNORECASE)
# Alone, these are as likely to be a name or a state.
_BESIDE_TOTAL = re.compile(r"(min(imum)?|max(imum)?|count|n|sd|std|st\.? ?dev):?")


def labelled_totals(sheet: Sheet) -> NDArray[np.bool_]:
    """The last rows, while each starts with a word such as Total that no row above has there."""
    count = len(sheet.lines)
    totals = np.zeros(count, bool)
    is_sure = False
    for row in range(count - 1, max(count - 1 - _LAST_ROWS, 1), -1):
        column = next((c for c in sheet.columns if str(c[row]).strip()), sheet.columns[0])
        label = str(column[row]).strip().casefold()
        if not (_TOTAL.fullmatch(label) or _BESIDE_TOTAL.fullmatch(label)):
            break
        if column[row] in column[:row]:  # a category, such as an average rating
            break
        totals[row] = True
        is_sure |= bool(_TOTAL.fullmatch(label))
    return totals & is_sure


def subtotals(sheet: Sheet) -> NDArray[np.bool_]:
    """The rows anywhere that start with Subtotal."""
    first = sheet.columns[0]
    if first.dtype != object or "total" not in "".join(first).casefold():
        return np.zeros(len(first), bool)
    return np.array([bool(_SUBTOTAL.match(cell)) for cell in first])


def ends_in_sums(sheet: Sheet, points: NDArray[np.float64]) -> bool:
    """Whether the last row is the sum of the others, in too many ways to be chance."""
    label = str(sheet.columns[0][-1]).strip().casefold()
    least_terms, least_features = (2, 1) if not label or "total" in label else (4, 2)
    above, last = points[:-1], points[-1]
    return bool(
        len(last) >= least_features
        and last.all()
        and np.allclose(np.nansum(above, axis=0), last, rtol=1e-12, atol=0)
        and (np.count_nonzero(above, axis=0) >= least_terms).all()
    )
