"""Seeded draws. Taking every nth row would not do, since a table's groups often take turns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def some_of(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """All of `rows`, or `most` of them drawn at random if there are more."""
    if len(rows) <= most:
        return rows
    return rows[np.random.RandomState(0).permutation(len(rows))[:most]]
