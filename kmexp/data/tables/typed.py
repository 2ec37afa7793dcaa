"""Sheets of sources whose columns have types: arrays, DataFrames and lists of rows."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmexp.data.dataset import Dataset
from kmexp.data.tables.column import Column, Numbers, Texts, as_text, coded_column, text_column
from kmexp.data.tables.sheet import EMPTY, Matrix, Sheet
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, MAX_ROWS, check_limit

Part = Column | NDArray[Any]  # one column, or a matrix of numbers that stands for several

# In text, a shorter list is more often a position, a colour or a set of tags.
_LONG_LIST = re.compile(r"\[\s*([-+\d.eE]+[,\s]+){7}[-+\d.]")


def sheet_in_memory(source: Any) -> Sheet:
    """The sheet of a Dataset, a DataFrame, an Arrow table, an array, or a list of rows."""
    if isinstance(source, Dataset):
        return _dataset_sheet(source)
    if hasattr(source, "iloc"):
        return _frame_sheet(source.to_frame(source.name or "") if source.ndim == 1 else source)
    if hasattr(source, "columns") and hasattr(source, "__arrow_c_stream__"):
        from kmexp.data.tables.parquet import arrow_sheet

        return arrow_sheet(source)
    if hasattr(source, "toarray"):
        raise KmexpError("A sparse matrix cannot be clustered. Pass its .toarray().")
    if isinstance(source, Mapping):
        return sheet_of([str(name) for name in source], [_part(_array(c)) for c in source.values()])
    if isinstance(source, list | tuple) and source and all(isinstance(r, Mapping) for r in source):
        names = dict.fromkeys(name for row in source for name in row)
        return sheet_in_memory({name: [row.get(name) for row in source] for name in names})
    if not (array := _array(source)).ndim:
        raise KmexpError(
            f"It is of type {type(source).__name__}. Give a DataFrame, an array, rows or a path."
        )
    return array_sheet(array)


def array_sheet(array: NDArray[Any]) -> Sheet:
    """The sheet of rows by features, of one feature, or of records."""
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise KmexpError(f"Its array has shape {array.shape}. Give one of rows by features.")
    if array.dtype.names:
        return sheet_of(array.dtype.names, [_part(array[name]) for name in array.dtype.names])
    array = array[:, None] if array.ndim == 1 else array
    check_shape(*array.shape)
    if array.dtype.kind in "biuf":
        return sheet_of([""], [_native(array)])
    return sheet_of([""] * array.shape[1], [_part(column) for column in array.T])


def sheet_of(
    names: Sequence[str],
    parts: Sequence[Part],
    indexes: Collection[int] = (),
    nominal: Collection[int] = (),
) -> Sheet:
    """A sheet with a column for each part, or for each column of a part that is a matrix."""
    if len({len(part) for part in parts}) > 1:
        raise KmexpError("Its columns differ in length. Give each a value for every row.")
    width = sum(1 if isinstance(part, Column) else part.shape[1] for part in parts)
    check_shape(len(parts[0]) if parts else 0, width)
    header: list[str] = []
    columns: list[Column] = []
    starts, matrices = [], []
    for name, part in zip(names, parts, strict=True):
        starts.append(len(columns))
        if isinstance(part, Column):
            header.append(name)
            columns.append(part)
        else:
            matrices.append(Matrix(name, len(columns), part))
            header += [name and f"{name}[{at}]" for at in range(part.shape[1])]
            columns += map(Numbers, part.T)
    return Sheet(
        header,
        columns,
        np.arange(1, len(columns[0]) + 1),
        indexes=frozenset(starts[at] for at in indexes),
        nominal=frozenset(starts[at] for at in nominal),
        matrices=tuple(matrices),
    )


def with_embeddings(sheet: Sheet) -> Sheet:
    """A sheet of text with each column of long lists, such as "[0.1, 0.7, …]", as a matrix."""
    parts = [_listed_numbers(column) for column in sheet.columns]
    if all(isinstance(part, Column) for part in parts):
        return sheet
    wide = sheet_of(sheet.header, parts, sheet.indexes)
    return replace(
        sheet,
        header=wide.header,
        columns=wide.columns,
        indexes=wide.indexes,
        matrices=wide.matrices,
    )


def _listed_numbers(column: Column) -> Part:
    if not _LONG_LIST.match(column.cell(0)):
        return column
    lists = np.full(len(column), None)
    try:
        for row, cell in enumerate(column.cells()):
            if cell.strip():
                lists[row] = np.array(cell.strip("[] ").replace(",", " ").split(), float)
    except ValueError:
        return column
    return column if (matrix := _stacked(lists)) is None else matrix


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is empty or past the limits."""
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_FEATURES, "columns")
    if not rows * columns:
        raise KmexpError(EMPTY)


def _dataset_sheet(dataset: Dataset) -> Sheet:
    header, columns = list(dataset.features), [_part(column) for column in dataset.points.T]
    if dataset.classes is not None:
        # As text, so that labels.csv can be read back without them becoming a feature.
        levels = [f"class {number}" for number in range(dataset.classes.max() + 1)]
        header.append("class")
        columns.append(coded_column(dataset.classes + 1, ["", *levels]))
    return sheet_of(header, columns)


def _frame_sheet(frame: Any) -> Sheet:
    """The columns of a pandas DataFrame, after its index if that is more than row numbers."""
    check_shape(*frame.shape)
    index = frame.index
    has_index = index.dtype.kind not in "iu" or index.name is not None
    levels = [index.get_level_values(at) for at in range(index.nlevels * has_index)]
    levels = [level for level in levels if level.name is None or level.name not in frame.columns]
    series = [*levels, *(column for _, column in frame.items())]
    names = ["" if level.name is None else str(level.name) for level in levels]
    names += [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    nominal = [at for at, column in enumerate(series) if column.dtype.name == "category"]
    return sheet_of(names, [_series_part(own) for own in series], range(len(levels)), nominal)


def _series_part(series: Any) -> Part:
    kind = series.dtype.kind
    if kind == "f":
        return _part(series.to_numpy(na_value=np.nan, copy=True))
    if kind in "iu" and not series.hasnans:  # As floats, long identifiers would lose digits.
        return _part(series.to_numpy(copy=True))
    if series.dtype != object and kind in "Ob":  # text, categories, or true and false
        codes, levels = series.factorize()
        return coded_column(codes + 1, ["", *as_text(levels.tolist())])
    cells = np.array(series.astype(str) if kind in "mM" else series, object)
    cells[np.asarray(series.isna())] = None
    return _part(cells)


def _array(source: Any) -> NDArray[Any]:
    """A copy, since the caller may change the original before the table is written."""
    if len(shape := getattr(source, "shape", ())) == 2:
        check_shape(*shape)
    if hasattr(source, "mask") and hasattr(source, "filled"):  # a masked array
        kind = np.result_type(source.dtype, np.float32) if source.dtype.kind in "biuf" else object
        return np.asarray(source.astype(kind).filled(np.nan))
    try:
        return np.array(source, order="C")
    except (TypeError, ValueError) as error:
        raise KmexpError("Its rows differ in length. Give every row one value a column.") from error


def _part(cells: NDArray[Any]) -> Part:
    """One column of a typed source as numbers, as a matrix if it holds lists, or else as text."""
    if not cells.ndim:
        raise KmexpError("A column is a single value. Give each a value for every row.")
    if cells.dtype.kind in "iuf" and cells.ndim <= 2:
        return Numbers(_native(cells)) if cells.ndim == 1 else _native(cells)
    if cells.dtype == object and (matrix := _stacked(cells)) is not None:
        return matrix
    if cells.dtype.kind == "S":
        return Texts([cell.decode(errors="replace") for cell in cells.tolist()])
    return text_column(as_text(cells.tolist() if cells.dtype.kind in "OU" else cells))


def _stacked(cells: NDArray[Any]) -> NDArray[Any] | None:
    """Lists of numbers of one length as a matrix. None among them is a row of blanks."""
    if not isinstance(next((c for c in cells if c is not None), None), list | tuple | np.ndarray):
        return None
    filled = np.array([cell is not None for cell in cells])
    try:
        matrix = np.array(cells[filled].tolist())
    except ValueError:
        return None
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "iuf":
        return None
    return with_blank_rows(_native(matrix), filled)


def with_blank_rows(matrix: NDArray[Any], filled: NDArray[np.bool_]) -> NDArray[Any]:
    """The rows of a matrix in the `filled` places, and NaN in the others."""
    if filled.all():
        return matrix
    whole = np.full((len(filled), matrix.shape[1]), np.nan, np.result_type(matrix, np.float32))
    whole[filled] = matrix
    return whole


def _native(numbers: NDArray[Any]) -> NDArray[Any]:
    """Numbers as integers, float32 or float64 in this machine's byte order."""
    if numbers.dtype.kind == "f":
        return numbers.astype(np.float32 if numbers.itemsize <= 4 else np.float64, copy=False)
    kind = np.uint8 if numbers.dtype.kind == "b" else numbers.dtype.newbyteorder("=")
    return numbers.astype(kind, copy=False)
