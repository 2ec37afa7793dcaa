"""Numbers as people write them: with either decimal mark, grouped digits, and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable

import numpy as np

from kmexp.data.tables.column import Column, Floats, Numbers, Rows

MARKS = (".", ",")
OTHER = {".": ",", ",": "."}
_MISSING = frozenset(
    (
        *("", "?", ":", ".", "..", "...", "…", "-", "--", "---", "–", "—", "\\n", "(blank)"),
        *("na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "null", "(null)", "none", "nil"),
        *("missing", "unknown", "n.d.", "n/d", "k.a."),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!"),
        *("#calc!", "#error!", "#nv", "#wert!", "#bezug!", "#zahl!"),
    )
)
CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CAD|AUD|kr\.?|zł")

_AROUND_DIGITS = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<prefix>{CURRENCY.pattern})? ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-?) ?"
    r"(?!(?:st|nd|rd|th|j|[apAP][mM])$)"  # ordinals, imaginary numbers and times of day
    r"(?!Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    rf"(?P<unit>{CURRENCY.pattern}|[%‰\"]|° ?[CF]?|[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,4}}[23]?)?)?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:([{group}' ])(?:\d\d\1|\d{{3}}\1)*\d{{3}}))(?:[{mark}]\d*)?"
    )
    for mark, group in OTHER.items()
}
_PLAIN = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_WITHOUT_GROUPS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = str.maketrans("−–’", "--'", "\u200b\u200e\u200f\ufeff\0")
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """The value and unit of a cell whose decimal mark is `mark`, if it is a number."""
    text = cell.strip()
    if mark == "." and _PLAIN.fullmatch(text):
        return float(text), ""
    if not (text.isascii() and text.isprintable()):
        if re.search(r"\d[⁰¹²³⁴-⁹]", text):  # normalising would turn 10² into 102
            return None
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    parts = _AROUND_DIGITS.fullmatch(text.removeprefix("'"))
    if not parts:
        return (-math.inf if "-" in text else math.inf, "") if _INFINITY.fullmatch(text) else None
    sign, prefix, late_sign, digits, exponent, last_sign, unit = parts.groups("")
    sign += late_sign + last_sign
    if len(sign) > 1 or not _DIGITS[mark].fullmatch(digits):
        return None
    if exponent and OTHER[mark] in digits:  # Nobody groups the digits before an exponent.
        return None
    return float(sign + digits.translate(_WITHOUT_GROUPS[mark]) + exponent), prefix + unit


def read_either(cell: str) -> tuple[float, str] | None:
    """The value and unit of a number with a decimal point, or else with a decimal comma."""
    return read_number(cell, ".") or read_number(cell, ",")


def unit_of(cell: str) -> str | None:
    """The unit ("" for none) of a number with either decimal mark; None for any other cell."""
    if _PLAIN.fullmatch(cell.replace(",", ".")):
        return ""
    return number[1] if (number := read_either(cell)) else None


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or one of the usual ways to write that a value is not known."""
    return cell.strip().casefold() in _MISSING


def common_unit(cells: Iterable[str]) -> str | None:
    """The unit that at least half of the filled cells have as numbers. None means text."""
    # A column full of "<0.5" is a measurement that needs mending, not text.
    units = Counter(unit_of(cell.lstrip("<>≤≥~")) for cell in cells if not is_missing(cell))
    for unit, count in units.most_common(2):
        if unit is not None and 2 * count >= units.total():
            return unit
    return None


def read_numbers(
    column: Column, mark: str = ".", unit: str = "", blanks: Container[object] = ()
) -> tuple[Floats, Rows]:
    """Each cell's value or NaN, and the rows that are neither a number, missing nor in `blanks`."""
    if isinstance(column, Numbers):
        return column.values, np.zeros(0, np.intp)
    values = column.plain_numbers(mark, unit)
    rest = np.flatnonzero(np.isnan(values))
    if not len(rest):
        return values, rest
    codes, cells = column.take(rest).distinct()
    settled, wrong = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for at, cell in enumerate(cells):
        if (number := read_number(cell, mark)) and number[1] == unit:
            settled[at] = number[0]
        else:
            wrong[at] = not is_missing(cell) and cell.strip() not in blanks
    values[rest] = settled[codes]
    return values, rest[wrong[codes]]
