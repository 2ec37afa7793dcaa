"""Telling a column that identifies or dates its rows from one that measures them.

Being whole, sorted or distinct is never enough: ages and years are all three.
"""

import re

from kmexp.data.sheet import Column

_THINGS = (
    "account|case|client|customer|cust|employee|emp|invoice|item|member|order|participant|patient"
    "|person|player|product|record|respondent|row|sample|serial|session|store|student|subject"
    "|ticket|transaction|user"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier|code|sku|isbn|ssn|zip|zipcode|postcode)|id [^(\[]*"
    rf"|({_THINGS}|phone|card) ?(id|key|no|nr|num|number|#)|(tele)?phone|ticket"
    r"|unnamed: \d+|index level \d+|level \d+ index"
)
_COUNTER = re.compile(rf"|#|no|nr|n°|num|number|index|idx|level 0|obs|s ?no|key|({_THINGS})")
_DATE = re.compile(r"(.* )?(date|datetime|timestamp|datum|dob)|date of .*|(created|updated) at")
_WHOLE = re.compile(r"\s*\d+(\.0*)?\s*")


def why_not_measured(name: str, sample: Column, is_first: bool) -> str | None:
    """What a column is, if it is no measurement. `sample` holds its filled cells, in order."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])|[_.\-/]", " ", name)  # CustomerID, customer_id
    words = " ".join(words.casefold().split())
    cells = [str(cell) for cell in sample]
    if re.fullmatch(r"cluster( \d+)?|previous cluster.*", words):
        return "an earlier clustering"
    if _DATE.fullmatch(words):
        return "dates"
    # An identifier may hold letters. A pipe's inner diameter, also called ID, has fractions.
    if _IDENTIFIER.fullmatch(words) and not any(
        re.fullmatch(r"\d*[.,]0*[1-9]\d*", c) for c in cells
    ):
        return "an identifier"
    if not all(map(_WHOLE.fullmatch, cells)):
        return None
    if len(set(map(len, cells))) == 1 and all(map(str.isdecimal, cells)):
        padded = len(cells[0]) >= 5 and any(cell[0] == "0" for cell in cells)
        if padded or (len(cells[0]) > 16 and sample.dtype == object):
            return "codes, written as digits of one length"
    if is_first and _COUNTER.fullmatch(words) and len(set(cells)) == len(cells) > 1:
        numbers = [int(float(cell)) for cell in cells]
        counts_up = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if counts_up or words in ("", "#", "index", "idx") or re.fullmatch(_THINGS, words):
            return "row numbers"
    return None
