"""Telling a column that identifies or dates its rows from one that measures them.

Being whole, sorted or distinct is never enough: ages and years can be all three.
"""

import re

from kmexp.data.tables.sheet import Column

_PEOPLE = (
    "client|customer|employee|member|participant|patient|person|respondent|student|subject|user"
)
_THINGS = (
    "account|case|invoice|item|order|product|record|row|sample|serial|store|ticket|transaction"
)
_IDENTIFIER = re.compile(
    rf"({_PEOPLE}|{_THINGS}|cust|emp|card|phone|session|player|movie|zip|post|postal|area|country)"
    r" ?(id|key|code|no|nr|num|number|#)|(.* )?(uuid|guid|identifier|sku|isbn|ssn|zip)"
    r"|unnamed: 0( \d+)?|index level \d+"
)
_ID = re.compile(r"(.* )?u?id|id [^(\[]*")
_LONG_CODE = re.compile(r"(tele)?phone|ticket|account|code|ref|reference")
_DATE = re.compile(r"(.* )?((?<!to )date|datetime|timestamp|datum|dob)|date of .*|\w+ed at")
_MOMENT = re.compile(r"when|day|month|created|updated|joined|born")
_SPREADSHEET_DAYS = re.compile(r"[2-4]\d{4}(\.\d+)?")  # 1954 to 2036
_ROW_NAMES = re.compile(rf"|#|index|idx|{_PEOPLE}")
_COUNTER = re.compile(rf"no|nr|n°|num|number|obs|s ?no|key|level 0|{_THINGS}")
_FRACTION = re.compile(r"\d*(\.|,(?!\d{3}$))0*[1-9]\d*")
_WHOLE = re.compile(r"\d+(\.0)?")
_LEAST_NAMELESS_COUNT = 10


def why_not_measured(name: str, sample: Column) -> str | None:
    """What a column of numbers is, if it is no measurement, going by some of its filled cells."""
    words = _words(name)
    cells = [str(cell).strip() for cell in sample]
    lengths = sorted(len(cell.partition(".")[0]) for cell in cells)
    if re.fullmatch(r"(previous )?(cluster|distance to center)( \(.*)?", words):
        return "an earlier clustering"
    if _DATE.fullmatch(words) and lengths[0] >= 5:  # 20240131, or days or seconds since an epoch
        return "dates"
    if _MOMENT.fullmatch(words) and all(map(_SPREADSHEET_DAYS.fullmatch, cells)):
        return "dates"
    if _IDENTIFIER.fullmatch(words):
        return "an identifier"
    if any(map(_FRACTION.fullmatch, cells)):  # such as a pipe's inner diameter, also called ID
        return None
    if _ID.fullmatch(words) or (_LONG_CODE.fullmatch(words) and lengths[len(cells) // 2] >= 5):
        return "an identifier"
    if sample.dtype == object and lengths[0] == lengths[-1] and all(map(str.isdecimal, cells)):
        padded = lengths[0] >= 5 and any(cell[0] == "0" for cell in cells)
        if padded or lengths[0] > 16:  # more digits than a float holds
            return "codes, written as digits of one length"
    return None


def numbers_rows(header: list[str], first: Column) -> bool:
    """Whether the first of several columns is a saved index."""
    words = _words(header[0])
    if len(header) < 2 or len(first) < 2:
        return False
    if any(header) and _ROW_NAMES.fullmatch(words):  # which may be filtered or shuffled
        return all(_WHOLE.fullmatch(str(cell).strip()) for cell in first[:1000]) and (
            not words or len(set(first)) == len(first)
        )
    nameless = not any(header) and len(first) >= _LEAST_NAMELESS_COUNT
    return (nameless or bool(_COUNTER.fullmatch(words))) and counts_rows(first)


def counts_rows(column: Column) -> bool:
    """Whether the cells run 0, 1, 2, … or 1, 2, 3, …"""
    return any(
        all(str(cell).strip() == str(number) for number, cell in enumerate(column, start))
        for start in (0, 1)
    )


def _words(name: str) -> str:
    """CustomerID and customer_id are both "customer id"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])|[_.\-/]", " ", name).casefold().split())
