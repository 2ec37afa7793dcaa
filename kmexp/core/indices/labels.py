"""Turns labels of any kind into the numbers that the indices take."""

import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Ints
from kmexp.errors import KmexpError


def as_labels(values: ArrayLike) -> Ints:
    """Number any values that can be compared for equality from 0 up, leaving no gap.

    `values` has shape (rows,) or (rows, 1). A missing or masked value is an error.
    """
    if isinstance(values, list | tuple):  # NumPy would merge 1 with "1", and split tuples
        return _number_objects(values)
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise KmexpError(f"The labels must be one value per point, not of shape {labels.shape}.")
    if labels.dtype.names:
        raise KmexpError("The labels must be one value per point, not records.")
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise _missing_label(int(np.ma.getmask(values).argmax()))
    if labels.dtype.kind == "O":
        return _number_objects(labels.tolist())
    if labels.dtype.kind in "biu":
        if len(labels) and labels.min() >= 0 and labels.max() <= len(labels):
            labels = labels.astype(np.intp)
            used = np.bincount(labels) > 0
            return labels if used.all() else (np.cumsum(used) - 1)[labels]
    elif (missing := labels != labels).any():
        raise _missing_label(int(missing.argmax()))
    return np.unique(labels, return_inverse=True)[1]


def rows_without(label: object, values: ArrayLike, numbers: Ints) -> Ints:
    """Return the rows whose value is not `label`. `numbers` is `as_labels(values)`."""
    if not isinstance(label, Hashable):
        raise KmexpError(f"noise must be one label, not {reprlib.repr(label)}.")
    given = values if isinstance(values, list | tuple) else np.ravel(values)
    firsts = np.unique(numbers, return_index=True)[1]
    return np.flatnonzero(np.array([not _equal(given[row], label) for row in firsts])[numbers])


def _equal(a: object, b: object) -> bool:
    """A comparison may also give an array or pandas's NA, and neither counts as true."""
    same = a == b
    return isinstance(same, bool | np.bool) and bool(same)


def _number_objects(values: Any) -> Ints:
    try:
        distinct = list(dict.fromkeys(values))
        number_of = {value: number for number, value in enumerate(distinct)}.__getitem__
    except TypeError:  # unhashable values can still be compared
        distinct = []
        for row, value in enumerate(values):
            if value is np.ma.masked:
                raise _missing_label(row) from None
            if isinstance(value, np.ndarray):
                raise KmexpError("The labels must be one value per point, not arrays.") from None
            if value not in distinct:
                distinct.append(value)
        number_of = distinct.index
    labels = np.fromiter(map(number_of, values), np.intp, len(values))
    for number, value in enumerate(distinct):
        if value is None or not _equal(value, value):  # NaN, NaT and pandas's NA
            raise _missing_label(int((labels == number).argmax()))
    return labels


def _missing_label(row: int) -> KmexpError:
    return KmexpError(f"The label of row {row} (counted from 0) is missing. Drop or label it.")
