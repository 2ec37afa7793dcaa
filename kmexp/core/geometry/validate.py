"""Turning what callers pass into the arrays and numbers that the kernels take."""

import math
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kmexp.core.engine.arrays import Floats, Points, for_kernels
from kmexp.core.geometry.extent import Extent, extent_of
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, MAX_ROWS, check_limit

_NARROWEST_SPAN = 1e-152


def as_points(values: ArrayLike, what: str = "points") -> tuple[Floats, Extent]:
    """Return finite float64 rows in C order, and their extent. A flat sequence is one feature."""
    points, extent = as_compact_points(values, what)
    return np.asarray(points, np.float64), extent


def as_compact_points(values: ArrayLike, what: str = "points") -> tuple[Points, Extent]:
    """Do as `as_points` does, but leave a large float32 array as it is, since a copy is slow."""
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

    points = for_kernels(points)
    extent = extent_of(points)
    # Below this bound no sum of squared distances can overflow.
    bound = math.sqrt(sys.float_info.max / points.size) / 8
    if extent.largest > bound:
        row, column = np.argwhere(~(np.abs(points, dtype=float) <= bound))[0]
        value = points[row, column]
        place = f"in row {row}, column {_column_name(values, column)} (counted from 0)"
        if np.isfinite(value):
            raise KmexpError(f"The {what} hold {value:g} {place}: too large to square. Rescale it.")
        kind = "a missing value" if np.isnan(value) else "an infinite value"
        raise KmexpError(f"The {what} hold {kind} {place}. Drop that row or fill it in.")
    return points, extent


def by_name(values: Any, what: str, features: tuple[Hashable, ...] | None) -> Any:
    """Put a DataFrame's columns in the order of a fit's `features`. Leave other values alone."""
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


def _as_floats(values: Any, what: str) -> Points:
    """Return an array of float32 if the values are all that already, and otherwise of float64."""
    if hasattr(values, "iloc"):  # pandas, which the core does not import
        table = values.to_frame() if values.ndim == 1 else values
        for column, (_, cells) in enumerate(table.items()):
            if (cells if cells.dtype != object else cells.infer_objects()).dtype.kind not in "biuf":
                raise KmexpError(
                    f"Column {_column_name(table, column)} of the {what} holds {cells.dtype} "
                    "values, not numbers. Pass only the numeric columns."
                )
        dtype = np.float32 if (table.dtypes == np.float32).all() else np.float64
        return np.asarray(table.to_numpy(dtype, na_value=np.nan))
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
        floats = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise KmexpError(f"The {what} must all be numbers: {error}.") from error
    return np.asarray(floats if type(floats) is np.ndarray else np.ma.filled(floats, np.nan))


def _column_name(values: Any, column: int) -> str:
    return repr(str(values.columns[column])) if hasattr(values, "columns") else str(column)


def require_one_each(labels: int, points: int) -> None:
    """Refuse a number of labels that is not the number of points."""
    if labels != points:
        raise KmexpError(f"There are {labels:,} labels for {points:,} points. Give one for each.")


def require_features(shape: tuple[int, ...], what: str, features: int) -> None:
    """Refuse rows that do not have this many features."""
    if shape[1] != features:
        raise KmexpError(f"The {what} must be rows of {features} features, not of shape {shape}.")


def as_table(values: Any, features: int, names: tuple[Hashable, ...] | None) -> Any:
    """Turn a single row of a fit's features into a table of one row. Anything else stays as it is.

    A flat sequence is a row, unless the fit has only one feature. A Series whose index holds any of
    the features' `names` is a row too, and keeps its index as the names of the columns.
    """
    if isinstance(values, list | tuple):
        values = _as_floats(values, "points")
    if getattr(values, "ndim", None) != 1:
        return values
    # A lone feature that is named by a number could be mistaken for the number of a row.
    telling = [name for name in names or () if features > 1 or isinstance(name, str)]
    if hasattr(values, "iloc") and any(name in values.index for name in telling):
        return values.to_frame().T
    return _as_floats(values, "points")[None] if features > 1 else values
