"""Numbers as people write them: with either decimal mark, grouped digits, and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

MARKS = (".", ",")
OTHER = {".": ",", ",": "."}
# After a point or a comma, this matches where that mark cannot separate thousands.
NOT_THOUSANDS = r"(?:(?!\d{3}(?!\d))|(?<=\d{4}.)|(?<!\d.)|(?<=\b0.))"
MISSING = frozenset(
    (
        *("", "NA", "na", "N/A", "n/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "-nan"),
        *("NULL", "Null", "null", "None", "none", "missing", "\\N", "?", ".", "-", "--", "–", "—"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"),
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
_NO_GROUPING = {
    mark: re.compile(rf"[{group}]{NOT_THOUSANDS}|[{mark}eE][-+]?\d*[{group}]")
    for mark, group in OTHER.items()
}
_PLAIN = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_WITHOUT_GROUPS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = str.maketrans("−–’", "--'", "\u200b\u200e\u200f\ufeff\0")
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """The value and unit of a cell whose decimal mark is `mark`, if it is a number."""
    text = cell.strip()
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
    return float(sign + digits.translate(_WITHOUT_GROUPS[mark]) + exponent), prefix + unit


def unit_of(cell: str) -> str | None:
    """The unit ("" for none) of a number with either decimal mark; None for any other cell."""
    if _PLAIN.fullmatch(cell):
        return ""
    number = read_number(cell, ".") or read_number(cell, ",")
    return number[1] if number else None


def is_missing(cell: str) -> bool:
    return cell.strip() in MISSING


def common_unit(cells: Iterable[str]) -> str | None:
    """The unit that at least half of the filled cells have as numbers. None means text."""
    # A column full of "<0.5" is a measurement that needs mending, not text.
    units = Counter(unit_of(cell.lstrip("<>≤≥~")) for cell in cells if not is_missing(cell))
    for unit, count in units.most_common(2):
        if unit is not None and 2 * count >= units.total():
            return unit
    return None


def read_numbers(
    cells: list[str], mark: str, unit: str
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each cell's value, and whether it is neither missing nor a number. Both of those are NaN."""
    with suppress(ValueError):
        return _read_at_once(cells, mark, unit), np.zeros(len(cells), bool)
    values = dict.fromkeys(cells, math.nan)
    wrong = set()
    for cell in values:
        if (number := read_number(cell, mark)) and number[1] == unit:
            values[cell] = number[0]
        elif not is_missing(cell):
            wrong.add(cell)
    return np.array([values[cell] for cell in cells]), np.array([cell in wrong for cell in cells])


def _read_at_once(cells: list[str], mark: str, unit: str) -> NDArray[np.float64]:
    """Reads the common forms from one string, many times faster. Raises ValueError for others."""
    written = text = "\n" + "\n".join(cells) + "\n"
    if unit:
        text = text.replace(f"\n{unit}", "\n").replace(f"\n-{unit}", "\n-")
        text = text.replace(f"{unit}\n", "\n")
    unit_characters = len(written) - len(text)
    if "_" in text or (OTHER[mark] in text and _NO_GROUPING[mark].search(text)):
        raise ValueError  # float() would take 1_0
    text = text.replace(OTHER[mark], "").replace(mark, ".")
    plain = cells if text == written else text.split("\n")[1:-1]
    try:
        values = np.array(plain, np.float64)
    except ValueError:
        pairs = zip(cells, plain, strict=True)
        values = np.array(["nan" if cell in MISSING else bare for cell, bare in pairs], np.float64)
    if len(values) != len(cells) or unit_characters != len(unit) * np.sum(~np.isnan(values)):
        raise ValueError
    return values
