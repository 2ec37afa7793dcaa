"""Giving new rows the clusters of an earlier fit."""

import filecmp
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from kmexp.core.engine.threads import using
from kmexp.data.catalogue.sets import resolve
from kmexp.data.tables.table import Table
from kmexp.errors import KmexpError
from kmexp.files import replacing
from kmexp.limits import reporting_memory
from kmexp.study.files.ownership import own_files, spare_name
from kmexp.study.saved_fit.predictor import Predictor, predicted_columns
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
    from kmexp.study.saved_fit.reading import read_predictor  # `fit` need not wait for pandas

    if isinstance(out, Path):
        _check_out(out, Path(file), folder)
    with using(threads), reporting_memory():
        table, added = assign(read_predictor(folder), file, decimal)
        if isinstance(out, Path):
            _write_file(table, added, out)
        else:
            table.write(out, added)


def assign(
    predictor: Predictor, source: object, decimal: str | None
) -> tuple[Table, dict[str, NDArray[Any]]]:
    """Read new rows, and return them with the columns to add. Whatever is amiss is logged."""
    table = predictor.read(resolve(source), decimal)
    found = predictor.model.assign(table)
    for note in (*table.notes, *found.notes):
        _log.warning(note)
    return table, predicted_columns(found)


def _check_out(out: Path, file: Path, folder: Path) -> None:
    cure = f"Choose another {option('out')}."
    if out.is_dir():
        raise KmexpError(f"{out} is a folder, not a file. {cure}")
    if out.suffix.casefold() in _NOT_CSV:
        raise KmexpError(f"The rows are written as CSV, so {out} would be misnamed. {cure}")
    for path in (file, *(folder / name for name in own_files(folder) if folder.is_dir())):
        if out.is_file() and path.exists() and out.samefile(path):
            raise KmexpError(f"The labelled rows would replace {path}. {cure}")


def _write_file(table: Table, added: Mapping[str, NDArray[Any]], out: Path) -> None:
    if out.exists() and not out.is_file():  # A pipe or a device is written to, never replaced.
        with out.open("wb") as stream:
            table.write(stream, added)
        return
    out = out.resolve() if out.is_symlink() else out
    try:
        with replacing(out) as new:
            table.write(new, added)
            if out.exists() and out.stat().st_size and not filecmp.cmp(out, new, shallow=False):
                spare = out.rename(out.with_name(spare_name(out.parent, out.name)))
                _log.warning("The earlier %s is now %s.", out, spare.name)
    except OSError as error:
        raise KmexpError(
            f"Cannot write to {out}: {error.strerror or error}. Choose another {option('out')}."
        ) from error
