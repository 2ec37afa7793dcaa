"""Columns of large tables, held, parsed and written by Arrow.

Arrow imports pandas as soon as it converts a Python object or makes a NumPy array. That would cost
as much as the reading itself, so values go in and out through their buffers.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from kmexp.data.tables.column import Column, Floats, Numbers, Rows
from kmexp.data.tables.export import escaped
from kmexp.data.tables.numbers import CURRENCY, OTHER

_CHUNK_ROWS = 2**16
_FEW_ROWS = 500
_HARMLESS = r'^(-[\d.]*([eE][-+]?\d+)?|[\w.#$(][^",\r\n]*|)$'


@dataclass(frozen=True, eq=False)
class Packed(Column):
    """Cells held as Arrow strings, with no nulls."""

    array: Any  # a ChunkedArray

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Packed":
        starts = range(0, len(cells), _CHUNK_ROWS)
        chunks = [_strings(cells[start : start + _CHUNK_ROWS]) for start in starts]
        return cls(pa.chunked_array(chunks, pa.string()))

    @classmethod
    def joined(cls, parts: Sequence[Column]) -> "Packed":
        chunks = [chunk for part in parts for chunk in _packed(part).array.chunks]
        return cls(pa.chunked_array(chunks, pa.string()))

    @classmethod
    def cast(cls, array: Any) -> "Packed":
        """A ChunkedArray of any simple type as text, with blanks for its nulls."""
        return cls(pc.coalesce(array.cast(pa.string()), _strings([""])[0]))

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Rows | slice) -> "Packed":
        if isinstance(rows, slice):
            return Packed(self.array[rows])
        if len(rows) < min(_FEW_ROWS, len(self) // 100):  # Arrow would first join all the chunks.
            return Packed.of([self.array[row].as_py() for row in rows.tolist()])
        return Packed(self.array.take(_from_numpy(rows)))

    def cells(self) -> list[str]:
        return list(self.array.to_pylist())

    def is_ascii(self) -> bool:
        return all(_bytes_of(chunk).to_pybytes().isascii() for chunk in self.array.chunks)

    def distinct(self) -> tuple[Rows, list[str]]:
        chunks = self.array.dictionary_encode().chunks
        if not chunks:
            return super().distinct()
        codes = np.concatenate([to_numpy(chunk.indices) for chunk in chunks], dtype=np.intp)
        return codes, chunks[-1].dictionary.to_pylist()

    def find(self, pattern: str, most: int | None = None, needs: str = "") -> Rows:
        found, start, count = [np.zeros(0, np.intp)], 0, 0
        for chunk in self.array.chunks:
            content = _bytes_of(chunk).to_pybytes() if needs else b""
            if not needs or any(character.encode() in content for character in needs):
                found.append(start + _true_rows(pc.match_substring_regex(chunk, pattern)))
                count += len(found[-1])
            start += len(chunk)
            if most is not None and count >= most:
                break
        return np.concatenate(found)[:most]

    def blanks(self) -> Rows:
        lengths = pc.binary_length(pc.utf8_ltrim_whitespace(self.array)).chunks
        return np.flatnonzero(np.concatenate([[1], *map(to_numpy, lengths)])[1:] == 0)

    def replaced(self, pattern: str, new: str) -> "Packed":
        is_literal = re.escape(pattern) == pattern
        replace = pc.replace_substring if is_literal else pc.replace_substring_regex
        return Packed(replace(self.array, pattern, new))

    def plain_numbers(self, mark: str, unit: str) -> Floats:
        parts = [_plain_numbers(chunk, mark, unit) for chunk in self.array.chunks]
        return np.concatenate([np.zeros(0), *parts])


def _plain_numbers(cells: Any, mark: str, unit: str) -> Floats:
    """Read the commonest forms of number. `numbers.read_number` would give the same values."""
    if not unit and OTHER[mark].encode() not in (content := _bytes_of(cells).to_pybytes()):
        # Most chunks hold nothing but bare numbers and empty cells, and need no pattern.
        offsets = _offsets(cells)
        filled = np.packbits(np.diff(offsets) > 0, bitorder="little")
        buffers = offsets - offsets[0], content.replace(b",", b"."), filled
        with suppress(pa.ArrowInvalid):
            bare = pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, buffers))
            return to_numpy(bare.cast(pa.float64()))
    number = rf"(\d+|[1-9]\d{{0,2}}([{OTHER[mark]}]\d{{3}})+)([{mark}]\d+)?"
    if not unit:
        number = rf"({number}|\d+([{mark}]\d+)?[eE][-+]?\d+)"
    elif CURRENCY.fullmatch(unit):
        number = f"({re.escape(unit)} ?{number}|{number} ?{re.escape(unit)})"
    else:
        number += f" ?{re.escape(unit)}"
    is_plain = pc.match_substring_regex(cells, f"^ *-?{number} *$")
    plain = cells.filter(is_plain)
    for old, new in (unit, ""), (" ", ""), (OTHER[mark], ""), (mark, "."):
        if old not in ("", new):
            plain = pc.replace_substring(plain, old, new)
    values = np.full(len(cells), np.nan)
    values[_true_rows(is_plain)] = to_numpy(plain.cast(pa.float64()))
    return values


def split_regular(text: str, delimiter: str, width: int) -> list[Column] | None:
    """The columns of whole lines, if each has `width` cells and no stray quotation mark."""
    if text.startswith("\ufeff"):  # Arrow would drop it.
        return None
    has_quotes = '"' in text
    if has_quotes:
        other = rf'[^"\r\n{re.escape(delimiter)}]'
        cell = rf'("([^"\r\n]|"")*"|([^" \r\n{re.escape(delimiter)}]{other}*)?)'
        pattern = rf"^({cell}[\r\n{re.escape(delimiter)}])*{cell}$"
        if not pc.match_substring_regex(_strings([text]), pattern)[0].as_py():
            return None
    content, names = text.encode(), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(content) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if " " in text and not has_quotes:
        return [Packed(pc.ascii_ltrim(column, " ")) for column in table.columns]
    return [Packed(column) for column in table.columns]


def csv_lines(columns: Sequence[Column]) -> list[Any]:
    """Buffers that hold these columns as lines of CSV, as `export.write_rows` would write them."""
    comma, line_end, nothing = _strings([",", "\n", ""])
    cells = [_safe_cells(column) for column in columns]
    cells[-1] = pc.binary_join_element_wise(cells[-1], nothing, line_end)
    return [_bytes_of(chunk) for chunk in pc.binary_join_element_wise(*cells, comma).chunks]


def _safe_cells(column: Column) -> Any:
    packed = _packed(column)
    if isinstance(column, Numbers) or all(map(_is_harmless, packed.array.chunks)):
        return packed.array
    codes, texts = packed.distinct()
    return Packed.of(escaped(texts)).take(codes).array


def _is_harmless(cells: Any) -> bool:
    """Whether `escaped` would surely leave all these cells as they are."""
    content = _bytes_of(cells).to_pybytes()
    if not content.translate(None, b"0123456789.-"):  # The pattern takes ten times as long.
        minuses = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("-"))
        if minuses == pc.starts_with(cells, "-").true_count:
            return True
    return bool(pc.all(pc.match_substring_regex(cells, _HARMLESS), min_count=0).as_py())


def _packed(column: Column) -> Packed:
    if isinstance(column, Numbers):
        return Packed.cast(pa.chunked_array([_from_numpy(column.values)]))
    return column if isinstance(column, Packed) else Packed.of(column.cells())


def _strings(cells: Sequence[str]) -> Any:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(cells), *buffers)


def _bytes_of(strings: Any) -> Any:
    """The text of all the cells, with nothing between them."""
    offsets = _offsets(strings)
    return strings.buffers()[2][int(offsets[0]) : int(offsets[-1])]


def _offsets(strings: Any) -> NDArray[np.int32]:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset)


def _from_numpy(values: NDArray[Any]) -> Any:
    """Numbers as an Arrow array, with nulls for NaN."""
    values = np.ascontiguousarray(values)
    valid = pa.py_buffer(np.packbits(values == values, bitorder="little"))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])


def to_numpy(array: Any) -> NDArray[Any]:
    """An Arrow array of numbers, with NaN for its nulls. If it has none, nothing is copied."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    if not len(array):
        return np.zeros(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    if array.null_count:
        values = values.astype(np.result_type(dtype, np.float32))
        values[_true_rows(array.is_null())] = np.nan
    return values


def _true_rows(flags: Any) -> Rows:
    return np.flatnonzero(to_numpy(flags.cast(pa.uint8())))
