"""Reading each file format into a sheet. A file's first bytes tell its format, not its name."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kmexp.data.dataset import Dataset
from kmexp.data.tables.delimited import decode, find_delimiter, split
from kmexp.data.tables.layout import lay_out
from kmexp.data.tables.sheet import Column, Sheet
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FEATURES, MAX_FILE_BYTES, MAX_ROWS, check_limit


def read_sheet(path: Path) -> Sheet:
    if not path.exists() or path.is_dir():
        raise KmexpError("There is no such file. Check the path.")
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = _gunzip(content)
    readers = (read for magic, read in _READERS.items() if content.startswith(magic))
    return next(readers, _text)(content)


def sheet_in_memory(source: Any) -> Sheet:
    """The sheet of a Dataset, a DataFrame, an array or a list of rows."""
    if isinstance(source, Dataset):
        header, columns = list(source.features), list(source.points.T)
        if source.classes is not None:
            # As text, so that labels.csv can be read back without them becoming a feature.
            classes = np.strings.add("class ", source.classes.astype(str))
            header, columns = (
                [*header, "class"],
                [*columns, np.where(source.classes < 0, "", classes)],
            )
        return _typed(header, columns)
    if hasattr(source, "columns"):
        columns = [
            column.to_numpy() if column.dtype.kind == "f" else column.to_numpy(object, na_value="")
            for _, column in source.items()
        ]
        return _typed(list(map(str, source.columns)), columns)
    return _array(np.asarray(source))


def _damaged(kind: str, error: Exception) -> KmexpError:
    return KmexpError(f"It cannot be read as {kind} ({error}). Save it again, or as CSV.")


def _gunzip(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            # Seeking unpacks without keeping anything, so an oversized file fills no memory.
            if len(content) * 1032 > MAX_FILE_BYTES:  # deflate packs no tighter
                check_limit(file.seek(MAX_FILE_BYTES + 1), MAX_FILE_BYTES, "bytes once unpacked")
                file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged("gzip", error) from error


def _text(content: bytes) -> Sheet:
    text = decode(content)
    if text.count("\n") > MAX_ROWS + 1:  # before the slow work of splitting
        check_limit(text.count("\n"), MAX_ROWS, "lines")
    delimiter = find_delimiter(text)
    return lay_out(split(text, delimiter), delimiter)


def _workbook(content: bytes) -> Sheet:
    """The largest visible sheet: the others tend to be notes and summaries."""
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_limit(sum(p.file_size for p in parts), MAX_FILE_BYTES, "bytes once unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _damaged("a workbook", error) from error
    if not sheets:
        raise KmexpError("It has no visible sheet of cells. Unhide the one with the table.")
    chosen = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rows = ([_cell_text(cell) for cell in row] for row in chosen.to_python(skip_empty_area=False))
    table = lay_out(enumerate(rows, 1), None)
    if others := [repr(sheet.name) for sheet in sheets if sheet is not chosen and sheet.height]:
        table.notes.insert(
            0,
            f"Read the largest sheet, {chosen.name!r}, and not {', '.join(others)}. "
            "To use another, save it as a file of its own.",
        )
    return table


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _npy(content: bytes) -> Sheet:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise _damaged("a NumPy array of numbers", error) from error
    return _array(array)


def _array(array: Column) -> Sheet:
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise KmexpError(f"Its array has shape {array.shape}. Save one of rows by features.")
    if array.dtype.names:
        _check_shape(len(array), len(array.dtype.names))
        return _typed(list(array.dtype.names), [array[name] for name in array.dtype.names])
    array = array[:, None] if array.ndim == 1 else array
    _check_shape(*array.shape)
    return _typed([f"column {at + 1}" for at in range(array.shape[1])], list(array.T))


def _parquet(content: bytes) -> Sheet:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise KmexpError("Parquet needs one more package: pip install pyarrow") from error
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        shape = file.metadata.num_rows, file.metadata.num_columns
        _check_shape(*shape)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = max(sum(group.total_byte_size for group in groups), 8 * shape[0] * shape[1])
        check_limit(size, MAX_FILE_BYTES, "bytes once unpacked")
        table = file.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged("Parquet", error) from error

    def cells(column: Any) -> Column:
        # Whole numbers with gaps would become floats, and long identifiers would lose digits.
        whole = pyarrow.types.is_integer(column.type) and not column.null_count
        if whole or pyarrow.types.is_floating(column.type):
            return np.asarray(column)
        return np.fromiter(column.to_pylist(), object, len(column))

    return _typed(table.column_names, [cells(column) for column in table.columns])


def _check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_FEATURES, "columns")
    if not rows * columns:
        raise KmexpError("It is empty. Give a table with a row for each point.")


def _typed(header: list[str], arrays: list[Column]) -> Sheet:
    columns = [
        array if array.dtype.kind in "iuf" and array.ndim == 1 else _as_text(array)
        for array in arrays
    ]
    return Sheet(header, columns, np.arange(1, len(columns[0]) + 1))


def _as_text(array: Column) -> Column:
    return np.fromiter(map(_cell_text, array), object, len(array))


_READERS: dict[bytes, Callable[[bytes], Sheet]] = {
    b"PK\x03\x04": _workbook,
    b"\xd0\xcf\x11\xe0": _workbook,
    b"\x93NUMPY": _npy,
    b"PAR1\x15": _parquet,
}
