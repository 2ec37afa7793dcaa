"""Finding the rows that summarise a table and so are not points."""

import re

import numpy as np
from numpy.typing import NDArray

from kmexp.data.sheet import Sheet

_LAST_ROWS = 6
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|totale|sum|summe|gesamt|somme|suma|mean|average|avg|mittelwert"
    r"|median|min(imum)?|max(imum)?|count|sd|std|st\.? ?dev)( \(.*\))?:?"
)


def labelled_totals(sheet: Sheet) -> NDArray[np.bool_]:
    """The last rows, while each starts with a word such as Total that no row above has there."""
    count = len(sheet.lines)
    totals = np.zeros(count, bool)
    for row in range(count - 1, max(count - 1 - _LAST_ROWS, 1), -1):
        column = next((cells for cells in sheet.columns if str(cells[row]).strip()), None)
        if column is None or not _SUMMARY.fullmatch(str(column[row]).strip().casefold()):
            break
        if column[row] in column[:row]:  # a category, such as an average rating
            break
        totals[row] = True
    return totals


def ends_in_sums(points: NDArray[np.float64]) -> bool:
    """Whether the last row is the sum of the others, in too many ways to be chance."""
    if len(points) < 5 or points.shape[1] < 2 or not points[-1].all():
        return False
    above = points[:-1]
    several = (np.count_nonzero(above, axis=0) > 2).all()
    return bool(several and np.allclose(above.sum(axis=0), points[-1], rtol=1e-9, atol=0))
