"""The forms in which Python users hand over a single new row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def as_table(rows: Any, needed: Sequence[str]) -> object:
    """Turn a single row into a table of one row, and leave any table as it is.

    A Series or a flat sequence is one row, unless the fit has `needed` only one column.
    """
    if hasattr(rows, "iloc") and rows.ndim == 1:
        is_column = len(needed) == 1 and needed[0] not in map(str, rows.index)
        return rows.to_frame(needed[0]) if is_column else rows.to_frame().T.infer_objects()
    if hasattr(rows, "_asdict"):  # a named tuple, as `DataFrame.itertuples` gives
        return [rows._asdict()]
    if isinstance(rows, np.void):  # one record of an array with named fields
        return np.atleast_1d(rows)
    if isinstance(rows, Mapping):
        return [rows] if any(map(_is_cell, rows.values())) else rows
    is_sequence = isinstance(rows, list | tuple | np.ndarray) and np.iterable(rows)
    return (
        [list(rows)] if is_sequence and len(needed) > 1 and any(map(_is_cell, rows[:1])) else rows
    )


def _is_cell(value: object) -> bool:
    """Whether a value is one cell, and not a row, a record or a column of them."""
    return isinstance(value, str) or not (np.iterable(value) or isinstance(value, np.void))
