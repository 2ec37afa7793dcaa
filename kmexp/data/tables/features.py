"""Reading the values of a sheet's features."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kmexp.core.engine.threads import spread
from kmexp.data.tables.column import Column, Floats, Numbers, Rows
from kmexp.data.tables.decimal_marks import decimal_marks
from kmexp.data.tables.missing import Code, found_codes
from kmexp.data.tables.numbers import is_missing, read_number, read_numbers, unit_of
from kmexp.data.tables.request import Request
from kmexp.data.tables.roles import TRUTH, Look
from kmexp.data.tables.sheet import Sheet, named, quoted
from kmexp.errors import KmexpError
from kmexp.wording import counted, listing, option

_BLOCK_ROWS = 2**15
_FOLD = 32


@dataclass
class Features:
    """Columns of numbers, and how they were read. Dicts are keyed by position in the sheet."""

    positions: list[int]
    values: Floats  # rows by features, in C order; NaN is missing
    marks: dict[int, str]  # the decimal mark of each column that has one
    codes: dict[int, list[Code]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_features(
    sheet: Sheet,
    names: list[str],
    positions: list[int],
    looks: Mapping[int, Look],
    codes: Mapping[int, list[Code]],
    request: Request,
) -> Features:
    """The values of the columns at these positions. A cell that is not a number is an error."""
    for matrix in sheet.matrices:
        if positions == list(matrix.positions):
            kind = np.float32 if matrix.values.dtype == np.float32 else np.float64
            return Features(positions, np.require(matrix.values, kind, ["C", "WRITEABLE"]), {})
    columns = [sheet.columns[at] for at in positions]
    is_single = all(isinstance(c, Numbers) and c.values.dtype == np.float32 for c in columns)
    values = np.empty((len(sheet.lines), len(columns)), np.float32 if is_single else np.float64)
    texts = [at for at in positions if not isinstance(sheet.columns[at], Numbers)]
    units = {at: looks[at].unit or "" for at in texts}
    marks = decimal_marks(
        sheet, names, {at: looks[at] for at in texts}, request.decimal, request.usual_decimal
    )

    def fill(start: int) -> list[Rows]:
        """Fill a block of rows, which stays in the cache meanwhile. Return each column's faults."""
        rows, faults = slice(start, start + _BLOCK_ROWS), []
        for place, (at, column) in enumerate(zip(positions, columns, strict=True)):
            if at in units and looks[at].is_truth:
                values[rows, place], wrong = _read_truth(column.take(rows))
            else:
                written = marks.get(at, "."), units.get(at, ""), codes[at]
                values[rows, place], wrong = read_numbers(column.take(rows), *written)
            faults.append(start + wrong)
        return faults

    blocks = spread(fill, range(0, len(values), _BLOCK_ROWS))
    for at, *faults in zip(positions, *blocks, strict=True):
        if len(wrong := np.concatenate(faults)):
            raise _not_a_number(sheet, at, names[at], units[at], wrong, request)
    return Features(positions, values, marks, notes=_notations(names, texts, looks, marks))


def _read_truth(column: Column) -> tuple[Floats, Rows]:
    codes, cells = column.distinct()
    values = np.array([TRUTH.get(cell.strip().casefold(), np.nan) for cell in cells])
    wrong = np.isnan(values) & ~np.array([is_missing(cell) for cell in cells])
    return values[codes], np.flatnonzero(wrong[codes])


def _notations(
    names: list[str], positions: list[int], looks: Mapping[int, Look], marks: dict[int, str]
) -> list[str]:
    """A note for each way of writing numbers that is not the plain one."""
    groups: dict[object, list[str]] = defaultdict(list)
    examples: dict[object, str] = {}
    for at in positions:
        look, mark = looks[at], marks.get(at, ".")
        key: object = "truth" if look.is_truth else (mark, look.unit)
        unusual = (
            c for c in look.sample if look.unit or re.search(",|\\." if mark == "," else ",", c)
        )
        if look.is_truth:
            examples[key] = "as 1 for true or yes and 0 for false or no"
        elif (cell := next(unusual, None)) and (number := read_number(cell, mark)):
            examples.setdefault(key, f"as numbers: {quoted(cell)} is {number[0]:.15g}")
        else:
            continue
        groups[key].append(names[at])
    largest_first = sorted(groups, key=lambda key: -len(groups[key]))
    return [f"Read {named(groups[key])} {examples[key]}." for key in largest_first]


def _not_a_number(
    sheet: Sheet, at: int, name: str, unit: str, wrong: Rows, request: Request
) -> KmexpError:
    cell = sheet.columns[at].cell(wrong[0])
    fault = "is not a number"
    if unit_of(cell) == unit:
        fault = "has another decimal mark than the rest"
    elif unit:
        fault += f" in {unit} like the rest"
    cure = "Correct it, or empty the cell."
    if not request.is_for_new_rows:
        cure += f" If it stands for a missing value, name it with {option('missing')}."
        cure += f" To do without the column, use {option('exclude')}."
    more = f" (the first of {len(wrong):,} such cells)" if len(wrong) > 1 else ""
    return KmexpError(
        f"Column {name!r} holds {quoted(cell)} on {sheet.place(wrong[0])}, which {fault}{more}. "
        + cure
    )


def blank_out_codes(
    features: Features, sheet: Sheet, names: list[str], codes: Mapping[int, list[Code]] | None
) -> None:
    """Turn missing-value codes into NaN, and refuse infinity. With no `codes`, look for some."""
    values, positions = features.values, features.positions
    lows, highs = _by_column(np.fmin, values), _by_column(np.fmax, values)
    for place in np.flatnonzero(np.isinf(lows) | np.isinf(highs)).tolist():
        at, rows = positions[place], np.flatnonzero(np.isinf(values[:, place]))
        if len(rows := rows[~np.isin(values[rows, place], _numbers((codes or {}).get(at, ())))]):
            raise KmexpError(
                f"Column {names[at]!r} holds {quoted(sheet.columns[at].cell(rows[0]))} on "
                f"{sheet.place(rows[0])}, which is infinite. Correct it, or empty the cell."
            )
    if codes is None:
        found = found_codes(values, lows, highs)
        features.codes = {positions[place]: own for place, own in found.items()}
    else:
        features.codes = {at: codes[at] for at in positions if codes.get(at)}
    counts: dict[float, dict[str, int]] = defaultdict(dict)
    for place, at in enumerate(positions):
        for code in _numbers(features.codes.get(at, ())):
            if len(rows := np.flatnonzero(values[:, place] == code)):
                if any(np.may_share_memory(values, own.values) for own in sheet.matrices):
                    features.values = values = values.copy()  # It is the user's own array.
                values[rows, place] = np.nan
                counts[code][names[at]] = len(rows)
    cure = f" If it is a real value, use {option('missing', 'none')}." if codes is None else ""
    for code, own in sorted(counts.items(), key=lambda item: -sum(item[1].values())):
        where = listing(map(repr, sorted(own, key=lambda name: -own[name])), 5)
        cells = counted(sum(own.values()), "cell")
        features.notes.append(f"Treated {code:.15g} as a missing value in {where} ({cells}).{cure}")


def _by_column(extreme: np.ufunc, values: Floats) -> Floats:
    """Each column's extreme. Rows are joined, since NumPy is slow on short ones."""
    width = values.shape[1]
    whole = len(values) // _FOLD * _FOLD
    folded = values[:whole].reshape(whole // _FOLD, _FOLD * width)
    rest = extreme.reduce(folded, axis=0, initial=np.nan).reshape(_FOLD, width)
    return np.asarray(extreme.reduce(np.vstack([rest, values[whole:]]), axis=0))


def _numbers(codes: Sequence[Code]) -> list[float]:
    return [code for code in codes if not isinstance(code, str)]


def drop_mostly_empty(features: Features) -> list[int]:
    """Drop the columns with under half as many values as the fullest, and say which."""
    if not features.values.size or not np.isnan(features.values.min()):
        return []
    filled = len(features.values) - np.isnan(features.values).sum(axis=0)
    is_kept = 2 * filled >= filled.max()
    positions = np.array(features.positions)
    if not is_kept.all():
        features.values = features.values.compress(is_kept, axis=1)
        features.positions = positions[is_kept].tolist()
    return positions[~is_kept].tolist()  # type: ignore[no-any-return]
