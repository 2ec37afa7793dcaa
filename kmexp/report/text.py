"""Numbers, names and the cells of tables as text."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from kmexp.report.blocks import Column, ReportTable, as_columns
from kmexp.wording import printable

if TYPE_CHECKING:
    import pandas as pd

MISSING = "–"
_MOST_DIGITS = 15
_SMALLEST_SPREAD = 1e-5  # that is shown without an exponent
_YEARS = range(1800, 2100)


def one_line(text: str) -> str:
    """The text with no line breaks, control codes or runs of spaces."""
    return " ".join(printable(text).split())


def short(text: str, width: int = 32) -> str:
    """A name on one line. A long one loses its middle, since names often differ at the end."""
    text = one_line(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def is_missing(value: object) -> bool:
    """Whether a cell is None or NaN."""
    return value is None or (isinstance(value, Real) and math.isnan(value))


def number(value: float | None, digits: int = 4) -> str:
    """At least `digits` significant digits, with no exponent where a reader would expect none."""
    if value is None or math.isnan(value):
        return MISSING
    is_long = 10 ** (digits - 1) <= abs(value) < 10**_MOST_DIGITS
    return f"{value:,.0f}" if is_long else f"{value:z,.{digits}g}"


def numbers(values: Sequence[Any], digits: int = 4) -> list[str]:
    """Numbers to be read together. Those far from zero get the digits that tell them apart."""
    known = [value for value in values if not is_missing(value)] or [0]
    spread = max(known) - min(known)
    if 0 < spread < math.inf:
        shared = int(math.log10(max(max(map(abs, known)) / spread, 1)))
        if shared < _MOST_DIGITS - 3:  # past that, only rounding parts them
            digits = min(digits + shared, _MOST_DIGITS)
    return [f"{v:,}" if isinstance(v, Integral) else number(v, digits) for v in values]


def amounts(values: Sequence[float | None], spread: float | None) -> list[str]:
    """Values of one kind, with just enough decimals to show a thirtieth of their `spread`.

    Years get no thousands separator.
    """
    known = [value for value in values if value is not None and math.isfinite(value)] or [0]
    if not spread or not _SMALLEST_SPREAD < spread < 10**_MOST_DIGITS:
        return numbers(values, 3)
    decimals = max(math.ceil(math.log10(30 / spread)), 0)
    comma = "" if all(int(value) in _YEARS for value in known) else ","
    return [MISSING if is_missing(v) else f"{v:z{comma}.{decimals}f}" for v in values]


def percent(share: float) -> str:
    """A share as a whole percentage. One that would round to 0% or 100% keeps a decimal."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def shares_as_text(table: "pd.DataFrame") -> list[str]:
    """The columns share, low and high, as "77% (68% to 84%)"."""
    shares = table[["share", "low", "high"]].map(percent).to_numpy()
    return [f"{share} ({low} to {high})" for share, low, high in shares]


def text_columns(table: ReportTable) -> list[Column]:
    """The table's columns with every cell as text, and `numeric` set on those of numbers."""
    return [_as_text(column) for column in as_columns(table.content)]


def _as_text(column: Column) -> Column:
    known = [value for value in column.values if not is_missing(value)]
    numeric = column.numeric or (bool(known) and all(map(_is_number, known)))
    if numeric and all(map(_is_number, known)):
        cells = numbers(column.values, column.digits)
    else:
        blank = MISSING if numeric else ""
        cells = [blank if is_missing(value) else one_line(str(value)) for value in column.values]
    return column._replace(name=one_line(column.name), values=cells, numeric=numeric)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
