"""The forms in which Python users hand over one new row, or a few."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kmexp.errors import KmexpError


def as_table(rows: Any, needed: Sequence[str]) -> object:
    """Turn new rows into something that the table reader takes.

    A Series or a flat sequence is one row, unless the fit has `needed` only one column.
    """
    if hasattr(rows, "iloc") and rows.ndim == 1:
        is_column = len(needed) == 1 and needed[0] not in map(str, rows.index)
        return rows.to_frame(needed[0]) if is_column else rows.to_frame().T.infer_objects()
    if hasattr(rows, "_asdict"):  # a named tuple, as `DataFrame.itertuples` gives
        rows = rows._asdict()
    if isinstance(rows, Mapping):
        return _frame([rows] if any(map(_is_cell, rows.values())) else rows)
    if isinstance(rows, list | tuple | np.ndarray) and np.iterable(rows) and len(rows):
        if isinstance(rows[0], Mapping):
            return _frame(rows)
        if len(needed) > 1 and _is_cell(rows[0]):
            return [list(rows)]
    return rows


def _is_cell(value: object) -> bool:
    """Whether a value is one cell, and not a row, a record or a column of them."""
    return isinstance(value, str) or not (np.iterable(value) or isinstance(value, np.void))


def _frame(cells: Any) -> object:
    import pandas as pd

    try:
        return pd.DataFrame(cells)
    except (TypeError, ValueError) as error:
        raise KmexpError(f"The rows do not form a table: {error}.") from error
