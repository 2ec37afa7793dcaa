"""Codes that stand for a missing value, such as 9999."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from kmexp.data.tables.column import Floats
from kmexp.data.tables.numbers import read_number
from kmexp.errors import KmexpError
from kmexp.wording import option

Code = float | str
Missing = Code | Sequence[Code] | Mapping[str, Sequence[Code]] | None

_NINES = [float("9" * digits + end) for digits in range(2, 11) for end in ("", ".9", ".99")]
# The last three are the fill values of well logs, of 16-bit rasters and of NetCDF.
_USUAL = [*_NINES, *(-code for code in _NINES), -9.0, -999.25, -32768.0, 9.969209968386869e36]
_LEAST_OTHERS = 4


def named_codes(missing: Missing, column: str) -> list[Code]:
    """The codes that the user gave for a column. Those that are numbers become floats."""
    if isinstance(missing, Mapping):
        missing = missing.get(column, ())
    if missing is None or (isinstance(missing, str) and missing.casefold() == "none"):
        return []
    several = isinstance(missing, Iterable) and not isinstance(missing, str)
    return [_code(code) for code in (missing if several else [missing])]  # type: ignore[union-attr]


def _code(code: object) -> Code:
    if isinstance(code, Real):
        return float(code)
    if not isinstance(code, str):
        raise KmexpError(f"{option('missing')} takes numbers, texts or 'none', not {code!r}.")
    number = read_number(code, ".") or read_number(code, ",")
    return number[0] if number and not number[1] else code.strip()


def found_codes(values: Floats, lows: Floats, highs: Floats) -> dict[int, list[Code]]:
    """The usual codes in each column that has any, given each column's least and greatest value."""
    usual = np.array(_USUAL, values.dtype)
    suspects = np.flatnonzero(np.isin(lows, usual) | np.isin(highs, usual)).tolist()
    return {at: codes for at in suspects if (codes := _codes_in(values[:, at], usual))}


def _codes_in(column: Floats, usual: Floats) -> list[Code]:
    """The usual codes that lie well outside the range of the column's other values."""
    is_usual = np.isin(column, usual)
    others = column[~is_usual & ~np.isnan(column)]
    if len(others) < _LEAST_OTHERS or (low := others.min()) == (high := others.max()):
        return []
    if (np.abs(others) % 100 // 1 == 99).mean() > 0.2:  # prices, such as 199 and 499
        return []
    codes: list[Code] = []
    for at in np.flatnonzero(np.isin(usual, column[is_usual])):
        code = _USUAL[at]
        margin = (high - low) * (2 if abs(code) < 1000 else 1)  # Short codes are often real values.
        if code > high + margin or code < low - margin or code <= -99 < 0 <= low:
            codes.append(code)
    return codes
