"""Codes that stand for a missing value, such as 9999."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from kmexp.data.tables.column import Floats
from kmexp.data.tables.numbers import read_either
from kmexp.errors import KmexpError
from kmexp.wording import option

Code = float | str
Missing = Code | Sequence[Code] | Mapping[str, Sequence[Code]] | None

_NINES = [float("9" * digits + end) for digits in range(2, 11) for end in ("", ".9", ".99")]
# The last three are the fill values of well logs, of 16-bit rasters and of NetCDF.
_USUAL = [*_NINES, *(-code for code in _NINES), -1.0, -9.0, -999.25, -32768.0, 9.969209968386869e36]
_LEAST_OTHERS = 4
_MANY_LEVELS = 8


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
    number = read_either(code)
    return number[0] if number and not number[1] else code.strip()


def found_codes(values: Floats, lows: Floats, highs: Floats) -> dict[int, list[Code]]:
    """The usual codes in each column that has any, given each column's least and greatest value."""
    usual = np.array(_USUAL, values.dtype)
    suspects = np.flatnonzero(np.isin(lows, usual) | np.isin(highs, usual)).tolist()
    return {at: codes for at in suspects if (codes := _codes_in(values[:, at], usual))}


def _codes_in(column: Floats, usual: Floats) -> list[Code]:
    """The usual codes that stand apart from the column's other values."""
    is_usual = np.isin(column, usual)
    others = column[~is_usual & ~np.isnan(column)]
    if len(others) < _LEAST_OTHERS or len(levels := np.unique(others)) < 2:
        return []
    low, high = float(levels[0]), float(levels[-1])
    # Among a few prices, such as 9 and 29, or among 199 and 499, a row of nines is one more price.
    is_scale = high - low < 2 * len(levels)
    are_tiers = len(levels) < min(_MANY_LEVELS, len(others) / 2) and not is_scale
    are_prices = are_tiers or float(np.mean(np.abs(others) % 100 // 1 == 99)) > 0.2
    spacing = float(np.median(np.diff(levels[:_MANY_LEVELS])))
    codes: list[Code] = []
    for at in np.flatnonzero(np.isin(usual, column[is_usual])):
        code, is_repeated = _USUAL[at], int(np.sum(column == usual[at])) > 1
        margin = (high - low) * (2 if abs(code) < 1000 else 1)  # Short codes are often real values.
        if code > 0:
            is_code = code > high + margin and (code > 1000 or not are_prices)
        elif code > -99:
            is_alone = low >= 0 and is_repeated and low - code > 4 * spacing
            is_code = is_alone or (code != -1 and code < low - margin)
        else:
            is_code = low >= 0 or code < low - margin
        if is_code:
            codes.append(code)
    return codes
