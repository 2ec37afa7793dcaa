"""Sheets of Parquet files, of folders of them, and of Arrow tables."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from numpy.typing import NDArray

from kmexp.data.tables.column import Numbers, as_text, text_column
from kmexp.data.tables.packed import Packed, to_numpy
from kmexp.data.tables.sheet import Sheet, damaged
from kmexp.data.tables.typed import Part, check_shape, sheet_of, with_blank_rows
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FILE_BYTES, check_limit, check_memory

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def file_sheet(file: BinaryIO) -> Sheet:
    """The sheet of one Parquet file."""
    with _reading():
        return arrow_sheet(_read([file])[0])


def folder_sheet(folder: Path) -> Sheet:
    """The rows of all the Parquet files in a folder. Subfolders like `year=2024` add a column."""
    paths = sorted(filter(_is_part, folder.rglob("*")), key=_natural_order)
    paths = [p for p in paths if not any(n[0] in "._" for n in p.relative_to(folder).parts)]
    if not paths:
        raise KmexpError("It is a folder with no Parquet files in it. Name a file.")
    keys: set[str] = set()
    with _reading():
        tables = _read(paths)
        for at, path in enumerate(paths):
            for name in path.relative_to(folder).parts[:-1]:
                key, is_partition, value = map(unquote, name.partition("="))
                if is_partition and key not in tables[at].column_names:
                    cells = [value.replace(_NO_PARTITION, "")] * len(tables[at])
                    tables[at] = tables[at].append_column(key, Packed.of(cells).array)
                    keys.add(key)
        if len({frozenset(table.column_names) for table in tables}) > 1:
            raise KmexpError("The Parquet files in it have different columns. Name one of them.")
        return arrow_sheet(pa.concat_tables(tables, promote_options="permissive"), keys)


def arrow_sheet(source: Any, nominal: Collection[str] = ()) -> Sheet:
    """The sheet of an Arrow table, or of anything that can hand one over."""
    table = source if isinstance(source, pa.Table) else pa.table(source)
    check_shape(table.num_rows, table.num_columns)
    pandas = table.schema.pandas_metadata or {}
    categorical = [
        c.get("name") for c in pandas.get("columns", ()) if c.get("pandas_type") == "categorical"
    ]
    indexes = [name for name in pandas.get("index_columns", ()) if name in table.column_names]
    order = sorted(range(table.num_columns), key=lambda at: table.field(at).name not in indexes)
    names = [table.field(at).name for at in order]
    return sheet_of(
        names,
        [_part(table.column(at)) for at in order],
        range(len(indexes)),
        [at for at, name in enumerate(names) if name in nominal or name in categorical],
    )


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (MemoryError, KmexpError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged("Parquet", error) from error


def _is_part(path: Path) -> bool:
    """Spark and Hive give their files all kinds of endings, or none."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == ".parquet" or file.read(4) == b"PAR1"


def _natural_order(path: Path) -> list[str]:
    """Puts part.2 before part.10."""
    return [
        piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", str(path))
    ]


def _read(sources: Sequence[BinaryIO | Path]) -> list[Any]:
    """The table in each file, once their footers show that together they keep to the limits."""
    footers = [pyarrow.parquet.read_metadata(source) for source in sources]
    check_shape(sum(footer.num_rows for footer in footers), footers[0].num_columns)
    groups = [footer.row_group(at) for footer in footers for at in range(footer.num_row_groups)]
    size = sum(
        max(
            group.total_byte_size,
            4 * sum(group.column(at).num_values for at in range(group.num_columns)),
        )
        for group in groups
    )
    check_limit(size, MAX_FILE_BYTES, "bytes once unpacked")
    check_memory(size)
    return [pyarrow.parquet.ParquetFile(source).read(use_threads=False) for source in sources]


def _part(column: Any) -> Part:
    kind = column.type
    # Whole numbers with gaps go on as text, since as floats long identifiers would lose digits.
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not column.null_count):
        return Numbers(_numbers(column))
    if not pa.types.is_nested(kind):
        try:
            return Packed.cast(column)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # such as bytes
            pass
    elif (matrix := _matrix(column)) is not None:
        return matrix
    try:
        return text_column(as_text(column.to_pylist()))
    except OverflowError as error:  # an impossible date inside a list or a record
        raise damaged("Parquet", error) from error


def _numbers(column: Any) -> NDArray[Any]:
    if column.type == pa.float16():
        column = column.cast(pa.float32())
    chunks = [to_numpy(chunk) for chunk in column.chunks]
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _matrix(column: Any) -> NDArray[Any] | None:
    """Lists of numbers of one length as a matrix, or None for any other column."""
    item = getattr(column.type, "value_type", pa.null())
    if not (pa.types.is_floating(item) or pa.types.is_integer(item)):
        return None
    lengths = _numbers(pc.list_value_length(column))
    filled = lengths > 0
    if len(widths := np.unique(lengths[filled])) != 1:
        return None
    return with_blank_rows(_numbers(pc.list_flatten(column)).reshape(-1, int(widths[0])), filled)
