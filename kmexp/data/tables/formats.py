"""Reading a file into a sheet. Its first bytes tell its format, not its name."""

import gzip
import io
import math
import os
import re
import zipfile
import zlib
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO, TextIO

import numpy as np

from kmexp.data.tables.column import Numbers, as_text, text_column
from kmexp.data.tables.delimited import decode, split
from kmexp.data.tables.layout import lay_out
from kmexp.data.tables.sheet import Sheet, damaged
from kmexp.data.tables.typed import array_sheet, check_shape, with_embeddings
from kmexp.errors import KmexpError
from kmexp.limits import MAX_FILE_BYTES, MAX_ROWS, check_limit, check_memory

_BLOCK_BYTES = 2**20
_SPARE_LINES = 1000  # for titles and footnotes
_JSON = re.compile(r'\ufeff?\s*((\[\s*)?\{\s*"|\[\s*\[)')
_ARFF = re.compile(r"\ufeff?(\s*%.*\n)*\s*@relation\s", re.IGNORECASE)
_ARFF_SPACED_ROW = re.compile(r"""^[^,'"{@%\n]+$""", re.MULTILINE)
_ARFF_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)[ \t]*(.*)""", re.IGNORECASE | re.MULTILINE
)


def read_sheet(path: Path) -> Sheet:
    """The sheet of a file in any format, or of a folder of Parquet files."""
    if not path.exists():
        raise KmexpError("There is no such file. Check the path.")
    if path.is_dir():
        from kmexp.data.tables.parquet import folder_sheet

        return folder_sheet(path)
    try:
        with path.open("rb") as file:
            return _read(file if file.seekable() else io.BytesIO(file.read(MAX_FILE_BYTES + 1)))
    except OSError as error:
        raise KmexpError(f"It cannot be read: {error.strerror or error}.") from error


def _read(file: BinaryIO, may_be_packed: bool = True) -> Sheet:
    check_limit(size := file.seek(0, os.SEEK_END), MAX_FILE_BYTES, "bytes")
    file.seek(0)
    magic = file.read(8)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b") and may_be_packed:
        return _read(_gunzip(file, size), may_be_packed=False)
    if magic.startswith(b"PK\x03\x04") and (only := _only_member(file)) and may_be_packed:
        return _read(only, may_be_packed=False)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from kmexp.data.tables.workbooks import workbook_sheet

        return workbook_sheet(file)
    if magic.startswith(b"PAR1\x15"):
        from kmexp.data.tables.parquet import file_sheet

        return file_sheet(file)
    return _npy(file, size) if magic.startswith(b"\x93NUMPY") else _text(file, size)


def _gunzip(file: BinaryIO, size: int) -> BinaryIO:
    try:
        with gzip.open(file) as packed:
            # Seeking unpacks without keeping anything, so an oversized file fills no memory.
            if size * 1032 > MAX_FILE_BYTES:  # Deflate packs no tighter.
                check_limit(packed.seek(MAX_FILE_BYTES + 1), MAX_FILE_BYTES, "bytes once unpacked")
                packed.seek(0)
            return io.BytesIO(packed.read())
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("gzip", error) from error


def _only_member(file: BinaryIO) -> BinaryIO | None:
    """The one file in a zip archive. A workbook is an archive of several."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not member.filename.startswith("__MACOSX")
            ]
            check_limit(sum(m.file_size for m in members), MAX_FILE_BYTES, "bytes once unpacked")
            return io.BytesIO(archive.read(members[0])) if len(members) == 1 else None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeError) as error:
        raise damaged("a workbook or a zip file", error) from error


def _text(file: BinaryIO, size: int) -> Sheet:
    _check_lines(file, size)
    check_memory(2 * size)  # the least that its cells and their values take
    with decode(file) as text:
        start = text.read(2**17).replace("\r", "\n")
        text.seek(0)
        if _JSON.match(start):
            raise KmexpError("It is JSON, which is not read. Save it as CSV or Parquet.")
        if _ARFF.match(start):
            return _arff(text)
        grid, delimiter = split(text, size)
    return with_embeddings(lay_out(grid, delimiter))


def _check_lines(file: BinaryIO, size: int) -> None:
    """Count the lines before the slow work of splitting them, if there may be too many."""
    start = file.read(_BLOCK_BYTES)
    if 2 * start.count(b"\n") * size > MAX_ROWS * len(start):
        rest = iter(lambda: file.read(_BLOCK_BYTES), b"")
        lines = sum(block.count(b"\n") for block in chain([start], rest))
        if lines > MAX_ROWS + _SPARE_LINES:
            check_limit(lines, MAX_ROWS, "lines")
    file.seek(0)


def _arff(text: TextIO) -> Sheet:
    import arff

    # The library knows neither dates nor ranges, and refuses a category that was not declared.
    kinds = []

    def simplified(attribute: re.Match[str]) -> str:
        kinds.append(kind := attribute[2].casefold())
        is_number = kind.startswith(("numeric", "real", "integer"))
        return f"@attribute {attribute[1]} {'numeric' if is_number else 'string'}"

    content = re.sub("\r\n?", "\n", text.read().removeprefix("\ufeff"))
    content = re.sub(r"(?i)@relation\s.*", "@relation table", content, count=1)
    content = _ARFF_SPACED_ROW.sub(lambda row: ",".join(row[0].split()), content)
    try:
        found = arff.loads(_ARFF_ATTRIBUTE.sub(simplified, content))
    except (arff.ArffException, ValueError) as error:
        raise damaged("ARFF", error) from error
    check_shape(len(found["data"]), len(kinds))
    columns = [
        Numbers(np.array(cells, float)) if kind == "NUMERIC" else text_column(as_text(cells))
        for (_, kind), cells in zip(
            found["attributes"], zip(*found["data"], strict=True), strict=True
        )
    ]
    return Sheet(
        [name for name, _ in found["attributes"]],
        columns,
        np.arange(1, len(columns[0]) + 1),
        nominal=frozenset(at for at, kind in enumerate(kinds) if kind.startswith(("{", "date"))),
    )


def _npy(file: BinaryIO, size: int) -> Sheet:
    npy = np.lib.format
    try:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if not dtype.hasobject and math.prod(shape) * dtype.itemsize > size - file.tell():
            raise ValueError(f"it is too short for its shape, {shape}")
        if len(shape) in (1, 2):
            check_shape(shape[0], math.prod(shape[1:]))
        check_memory(size)
        file.seek(0)
        array = np.load(file, allow_pickle=False)
    except KmexpError:
        raise
    except (ValueError, SyntaxError, TokenError, TypeError, OverflowError, EOFError) as error:
        raise damaged("a NumPy array of numbers", error) from error
    return array_sheet(array)
