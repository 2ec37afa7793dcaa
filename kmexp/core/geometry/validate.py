"""Turning what callers pass into the arrays and numbers that the kernels take."""

import math
import operator
from typing import Any

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.extent import Extent, extent_of
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, MAX_ROWS, check_limit

_NARROWEST_SPAN = 1e-152


def as_points(values: Any, what: str = "points") -> tuple[Floats, Extent]:
    """Finite float64 rows in C order, and their extent. A flat sequence is one feature."""
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) in (1, 2):  # before any copy is made
        check_limit(shape[0], MAX_ROWS, f"rows in the {what}")
        check_limit(math.prod(shape[1:]), MAX_FEATURES, f"features in the {what}")
    points = _as_floats(values, what)
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2:
        raise KmexpError(f"The {what} must be rows by features, not of shape {points.shape}.")
    if not points.size:
        raise KmexpError(f"The {what} are empty: {len(points)} rows by {points.shape[1]} features.")

    points = np.require(points, requirements=["C", "A", "W", "E"])
    extent = extent_of(points)
    # Below this bound no sum of squared distances can overflow.
    bound = math.sqrt(np.finfo(float).max / points.size) / 2
    if extent.largest > bound:
        row, column = np.argwhere(~(np.abs(points) <= bound))[0]
        value = points[row, column]
        place = f"in row {row}, column {_column_name(values, column)} (counted from 0)"
        if np.isfinite(value):
            raise KmexpError(f"The {what} hold {value:g} {place}: too large to square. Rescale it.")
        kind = "a missing value" if np.isnan(value) else "an infinite value"
        raise KmexpError(f"The {what} hold {kind} {place}. Drop that row or fill it in.")
    return points, extent


def by_name(values: Any, what: str, features: tuple[Any, ...] | None) -> Any:
    """A DataFrame's columns in the order of a fit's `features`. Anything else stays as it is."""
    if features is None or tuple(getattr(values, "columns", features)) == features:
        return values
    if missing := [name for name in features if name not in values.columns]:
        raise KmexpError(f"The {what} lack the column {missing[0]!r}, which the fit uses.")
    return values[list(features)]


def require_measurable(extent: Extent) -> None:
    """Refuse points so close together that their squared distances vanish."""
    if (
        extent.smallest < 1e-100
        and 0 < (span := (extent.high - extent.low).max()) < _NARROWEST_SPAN
    ):
        raise KmexpError(f"The points span only {span:g}: too small to square. Rescale them.")


def _as_floats(values: Any, what: str) -> Floats:
    if hasattr(values, "iloc"):  # pandas, which the core does not import
        table = values.to_frame() if values.ndim == 1 else values
        for column, (_, cells) in enumerate(table.items()):
            if (cells if cells.dtype != object else cells.infer_objects()).dtype.kind not in "biuf":
                raise KmexpError(
                    f"Column {_column_name(table, column)} of the {what} holds {cells.dtype} "
                    "values, not numbers. Pass only the numeric columns."
                )
        return np.asarray(table.to_numpy(np.float64, na_value=np.nan))
    if hasattr(values, "toarray"):
        raise KmexpError(f"The {what} are a sparse matrix. Pass its .toarray() instead.")
    try:
        array = np.asanyarray(values)
    except ValueError as error:
        raise KmexpError(f"The rows of the {what} differ in length. Make them equal.") from error
    if array.dtype.kind not in "biufO":
        kind = "text" if array.dtype.kind in "SU" else f"{array.dtype} values"
        raise KmexpError(f"The {what} hold {kind}, not real numbers. Pass only numbers.")
    try:
        floats = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise KmexpError(f"The {what} must all be numbers: {error}.") from error
    return np.asarray(floats if type(floats) is np.ndarray else np.ma.filled(floats, np.nan))


def _column_name(values: Any, column: int) -> str:
    return repr(str(values.columns[column])) if hasattr(values, "columns") else str(column)


def as_labels(values: Any) -> Ints:
    """Number any values that can be compared for equality from 0 up, leaving no gap."""
    if isinstance(values, list | tuple):  # NumPy would merge 1 with "1", and split tuples
        return _number_objects(values)
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise KmexpError(f"The labels must be one value per point, not of shape {labels.shape}.")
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


def _number_objects(values: Any) -> Ints:
    try:
        distinct = list(dict.fromkeys(values))
        number_of = {value: number for number, value in enumerate(distinct)}.__getitem__
    except TypeError:  # unhashable values can still be compared
        distinct = []
        for value in values:
            if value not in distinct:
                distinct.append(value)
        number_of = distinct.index
    labels = np.fromiter(map(number_of, values), np.intp, len(values))
    for number, value in enumerate(distinct):
        if value is None or str(value == value) != "True":  # NaN, NaT and pandas's NA
            raise _missing_label(int((labels == number).argmax()))
    return labels


def _missing_label(row: int) -> KmexpError:
    return KmexpError(f"The label of row {row} (counted from 0) is missing. Drop or label it.")


def as_count(value: Any, name: str, least: int = 1, most: int = 2**32 - 1) -> int:
    """A whole number within bounds."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        raise KmexpError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return operator.index(value)
