"""Giving new rows the clusters of an earlier fit."""

import filecmp
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kmexp.core.engine.arrays import reporting_memory
from kmexp.core.engine.threads import using
from kmexp.data.catalogue.sets import resolve
from kmexp.data.tables.table import Table
from kmexp.errors import KmexpError
from kmexp.files import replacing
from kmexp.selection.model import Assignment
from kmexp.study.files.ownership import own_files, spare_name
from kmexp.study.saved_fit.predictor import Predictor, added_columns
from kmexp.wording import option

_NOT_CSV = {".arff", ".gz", ".json", ".npy", ".ods", ".parquet", ".tsv", ".xls", ".xlsx", ".zip"}

_log = logging.getLogger(__name__)


def predict_file(
    folder: Path,
    file: str,
    out: Path | BinaryIO,
    *,
    decimal: str | None = None,
    threads: int | None = None,
) -> None:
    """Write the rows of a file as CSV, with their clusters under the fit in `folder`.

    `out` is a path or a binary stream. A different file at that path is set aside, not replaced.
    """
    from kmexp.study.saved_fit.reading import read_predictor

    if isinstance(out, Path):
        _check_out(out, Path(file), folder)
    with using(threads), reporting_memory():
        table, found = assign(read_predictor(folder), file, decimal)
        if isinstance(out, Path):
            _write_losing_nothing(table, found, out)
        else:
            table.write(out, added_columns(found))


def assign(
    predictor: Predictor, source: object, decimal: str | None, threads: int | None = None
) -> tuple[Table, Assignment]:
    """Read a table as the fitted one was read, assign its rows, and log what is amiss."""
    with using(threads), reporting_memory():
        table = predictor.read(resolve(source), decimal)
        found = predictor.model.assign(table)
    for note in (*table.notes, *found.notes):
        _log.warning(note)
    return table, found


def as_table(rows: Any, predictor: Predictor) -> object:
    """New rows in a form that the table reader takes. One row becomes a table of one row."""
    needed = predictor.columns
    if hasattr(rows, "to_frame"):  # A Series is a column only if the fit needs no other.
        is_column = len(needed) == 1 and needed[0] not in map(str, rows.index)
        return rows.to_frame(needed[0]) if is_column else rows.to_frame().T.infer_objects()
    if isinstance(rows, Mapping):
        return _frame(rows if all(np.ndim(cells) for cells in rows.values()) else [rows])
    if isinstance(rows, list | tuple | np.ndarray) and np.iterable(rows) and len(rows):
        if isinstance(rows[0], Mapping):
            return _frame(rows)
        if len(needed) > 1 and (rows[0] is None or np.isscalar(rows[0])) and not _has_fields(rows):
            return [list(rows)]
    return rows


def _has_fields(rows: object) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.names is not None


def _frame(cells: Any) -> object:
    import pandas as pd

    try:
        return pd.DataFrame(cells)
    except (TypeError, ValueError) as error:
        raise KmexpError(f"The rows do not form a table: {error}.") from error


def _check_out(out: Path, file: Path, folder: Path) -> None:
    cure = f"Choose another {option('out')}."
    if out.is_dir():
        raise KmexpError(f"{out} is a folder, not a file. {cure}")
    if out.suffix.casefold() in _NOT_CSV:
        raise KmexpError(f"The rows are written as CSV, so {out} would be misnamed. {cure}")
    for path in (file, *(folder / name for name in own_files(folder) if folder.is_dir())):
        if out.is_file() and path.exists() and out.samefile(path):
            raise KmexpError(f"The labelled rows would replace {path}. {cure}")


def _write_losing_nothing(table: Table, found: Assignment, out: Path) -> None:
    if out.exists() and not out.is_file():  # A pipe or a device is written to, never replaced.
        with out.open("wb") as stream:
            table.write(stream, added_columns(found))
        return
    out = out.resolve() if out.is_symlink() else out
    try:
        with replacing(out) as new:
            table.write(new, added_columns(found))
            if out.exists() and out.stat().st_size and not filecmp.cmp(out, new, shallow=False):
                spare = out.rename(out.with_name(spare_name(out.parent, out.name)))
                _log.warning("The earlier %s is now %s.", out, spare.name)
    except OSError as error:
        raise KmexpError(
            f"Cannot write to {out}: {error.strerror or error}. Choose another {option('out')}."
        ) from error
