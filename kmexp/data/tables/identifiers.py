"""Telling a column of numbers that counts, names, dates or labels the rows from a measurement.

What the values do comes first. A name settles only what values cannot show, as in a short table.
Being whole, sorted or distinct is never enough: ages and prices can be all three.
"""

import re

import numpy as np

from kmexp.data.tables.column import Column, Floats
from kmexp.data.tables.numbers import common_unit, read_numbers

ROW_NUMBERS, IDENTIFIER, DATES = "row numbers", "an identifier", "dates or times"
LABELS = "labels, or an earlier clustering"

UNNAMED_INDEX = "_"  # stands for the blank name over a first column

_PEOPLE = (
    "client|customer|employee|member|participant|patient|person|respondent|student|subject|user"
)
_RECORDS = (
    "account|case|invoice|item|order|product|record|row|sample|serial|store|ticket|transaction"
)
_ABBREVIATED = "cust|emp|geo|hh|obj(ect)?|ref|resp|subj"
_SURE_NAME = re.compile(
    rf"({_PEOPLE}|{_RECORDS}|{_ABBREVIATED}|card|phone|session|player|movie|zip|post|postal|area"
    r"|country) ?(id|key|code|no|nb?r|num|number|#)"
    r"|(.* )?(uuid|guid|identifier|sku|isbn|ssn|zip|plz|fips|ean|gtin)"
    r"|(kunden|artikel|auftrags|personal|matrikel) ?(nummer|nr)"
    r"|unnamed: 0( \d+)?|index level \d+"
)
_LIKELY_NAME = re.compile(
    r"(.* |#)?[pu]?id ?[#\d]?|id (?![cm]?m$)[^(\[]*|(?!.* of ).+ code( number)?|code (?!of ).+"
)
_NUMBERED_NAME = re.compile(r".+ (key|nb?r|no|#)")  # "smoker no" may also be a count, or a 0 or 1
_LONG_CODE_NAME = re.compile(r"(tele)?phone|ticket|account|code|ref|reference")
_THING_NAME = re.compile(rf"{_PEOPLE}|store|shop|branch|region|[a-zäöü]+nummer")
_INDEX_NAME = re.compile(rf"|#|index|idx|row ?names?|{_PEOPLE}")
_COUNTER_NAME = re.compile(rf"no|nr|n°|num|number|obs|s ?no?|key|level 0|{_RECORDS}")
_QUANTITY_NAME = re.compile(
    r"[xyz]\d?|.*[(\[].+[)\]]|(.* )?(age|amount|area|balance|cost|count|depth|distance|duration"
    r"|bytes|cum|cumulative|dose|easting|northing|gdp|point|vote"
    r"|height|income|length|mass|population|price|revenue|salary|sales|score|size|spend"
    r"|temp(erature)?|total|value|volume|weight|width|[kcm]?[mg]|usd|eur)s?( .*)?"
)
_DATE_NAME = re.compile(r"(.* )?((?<!to )date|datetime|timestamp|datum|dob)|date of .*|\w+ed at")
_MOMENT_NAME = re.compile(r"when|day|month|created|updated|joined|born")
_ADDED_NAME = re.compile(r"(previous )*(cluster|distance to center|silhouette)( \(.*)?")
_METHODS = "k ?means|k ?medoids|h?dbscan|gmm|hclust|agglo(merative)?|mean ?shift|leiden|louvain"
_LABEL_NAME = re.compile(
    rf"(.* )?({_METHODS})(\d+| .*)?|km ?\d+"
    r"|(ward|pam|optics|hierarchical|spectral|birch)( ?k? ?\d+)?"
    r"|(?!(n|num|number|no) )(.* )?(cluster(s|ing)?|labels?)( ?(id|no|number|k? ?\d+|[a-z]))?"
    r"|((true|pred(icted)?) )?(class|target|segment|group)|y (true|pred)|pred(iction|icted)?|truth"
)
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_SPREADSHEET_DAY = re.compile(r"[2-4]\d{4}(\.\d+)?")  # from 1954 to 2036
_FRACTION = re.compile(r"[-+]?\d*(\.|,(?!\d{3}$))0*[1-9]\d*(e.*)?")
_CODE = re.compile(r"[\dA-Z]+")
_LETTERED_SERIAL = re.compile(r"[A-Z]+\d{4,}|\d{5,}[A-Z]+")
_LEAST_ROWS, _LEAST_ROWS_IF_FIRST = 10, 5


def why_not_measured(
    name: str, column: Column, sample: list[str], is_first: bool, others: list[float]
) -> str | None:
    """What a column of numbers is, if it is no measurement.

    `name` is "" if it has none. `sample` has some of its filled cells, and `others` has the typical
    size of each of the table's other columns of numbers.
    """
    words = _words(name)
    if is_added_by_fit(name):
        return LABELS
    lengths = sorted(len(cell.partition(".")[0]) for cell in sample)
    if _DATE_NAME.fullmatch(words) and lengths[0] >= 5:  # time since an epoch
        return DATES
    if _MOMENT_NAME.fullmatch(words) and all(map(_SPREADSHEET_DAY.fullmatch, sample)):
        return DATES
    if len(set(sample)) > 2 and all(map(_COMPACT_DATE.fullmatch, sample)):  # 20240131 or 202401
        return DATES
    if _SURE_NAME.fullmatch(words):
        return IDENTIFIER
    if any(map(_FRACTION.fullmatch, sample)):  # such as a pipe's inner diameter, also called ID
        return None
    is_round = 2 * sum(cell.removesuffix(".0").endswith("0") for cell in sample) > len(sample)
    is_long = lengths[len(sample) // 2] >= 5 and not is_round
    if _LIKELY_NAME.fullmatch(words) or (is_long and _LONG_CODE_NAME.fullmatch(words)):
        return IDENTIFIER
    if _NUMBERED_NAME.fullmatch(words) and (is_long or is_first) and len(set(sample)) > 2:
        return IDENTIFIER
    if common_unit(sample):
        return None
    values, wrong = read_numbers(column)
    if _is_written_as_code(sample, column.take(wrong).distinct()[1]):
        return "codes"
    values = values[np.isfinite(values)].astype(np.float64)
    if len(values) < 2 or (values % 1).any():
        return None
    if _LABEL_NAME.fullmatch(words) and _are_labels(values):
        return LABELS
    if reason := _why_it_names_rows(name, values, is_first, others):
        return reason
    # "member" over 0 and 1 is a flag, but over more numbers it says which member.
    return IDENTIFIER if _THING_NAME.fullmatch(words) and len(set(sample)) > 2 else None


def is_added_by_fit(name: str) -> bool:
    """Whether a column has the name of one that labels.csv adds, now or in an earlier fit."""
    return bool(_ADDED_NAME.fullmatch(_words(name)))


def _why_it_names_rows(
    name: str, values: Floats, is_first: bool, others: list[float]
) -> str | None:
    """What whole numbers are, if they behave as no measurement does."""
    words, count, ordered = _words(name), len(values), np.sort(values)
    repeats, steps = int((np.diff(ordered) == 0).sum()), np.diff(values)
    counts_up = (steps == 1).mean() > 0.97  # Joined files start again, but so do hours.
    fills_range = not repeats and ordered[-1] - ordered[0] == count - 1
    if is_first and ordered[0] >= 0 and name and _INDEX_NAME.fullmatch(words):
        is_stepwise = np.isin(steps, (0, 1)).mean() > 0.5 and count - repeats > 2
        return ROW_NUMBERS if repeats <= count / 10 or is_stepwise else None
    if (counts_up or fills_range) and _COUNTER_NAME.fullmatch(words):
        return ROW_NUMBERS
    if count < (_LEAST_ROWS_IF_FIRST if is_first and len(others) > 1 else _LEAST_ROWS):
        return None
    is_quantity = _QUANTITY_NAME.fullmatch(words)
    if counts_up and values[0] in (0, 1) and not (is_quantity and len(others) == 1):
        return ROW_NUMBERS  # unless it is the x of a curve
    if ordered[0] < 0 or is_quantity:
        return None
    if repeats > count / 10:
        return None
    is_long_range = fills_range and (count > _LEAST_ROWS or ordered[0] >= 1e4)
    has_one_step = is_first and count >= _LEAST_ROWS and steps.min() == steps.max() > 0
    if counts_up or is_long_range or (has_one_step and len(others) > 1):
        return ROW_NUMBERS
    is_serial = _are_serials(ordered, name, is_first, max(others, default=0))
    return IDENTIFIER if is_serial or _are_keys(values, ordered, repeats, is_first) else None


def _are_keys(values: Floats, ordered: Floats, repeats: int, is_first: bool) -> bool:
    """Whether numbers repeat far less often than measurements that lie so densely would."""
    count, steps = len(values), np.diff(values)
    is_rising, is_far_from_zero = (steps >= 0).all(), ordered[0] > 10 * np.ptp(ordered)
    # A ranking falls and a running total rises, and neither need repeat.
    if (steps <= 0).all() or (is_rising and not is_first and not is_far_from_zero):
        return False
    chance_repeats = count**2 / (8 * (ordered[3 * count // 4] - ordered[count // 4] + 1))
    margin = 10 if not is_first else 2 if is_rising else 5
    return bool(chance_repeats > margin * (repeats + 1))


def _are_serials(ordered: Floats, name: str, is_first: bool, largest_other: float) -> bool:
    """Whether distinct numbers are long, exact to the last digit, and unlike those beside them."""
    middle = ordered[len(ordered) // 2]
    if middle < max(1e5, 100 * largest_other) or (ordered % 10 == 0).mean() > 0.5:
        return False
    if is_first and not name:
        return True
    has_one_length = len(f"{ordered[0]:.0f}") == len(f"{ordered[-1]:.0f}")
    if not has_one_length or (count := len(ordered)) < 2 * _LEAST_ROWS:
        return False
    # Groups and tails leave wider gaps than 99% of random draws from a range do.
    is_even = np.diff(ordered).max() < np.ptp(ordered) * (np.log(count) + 5) / count
    return bool(middle >= 1e12 or (is_first and is_even))


def _is_written_as_code(sample: list[str], not_numbers: list[str]) -> bool:
    """Whether cells mix in letters as codes do, are padded with zeros, or overflow a float."""
    if not all(map(_CODE.fullmatch, sample)):
        return False
    length = len(sample[0])
    has_one_length = all(len(cell) == length for cell in sample)
    has_zeros = any(cell[0] == "0" and len(cell) > 1 for cell in sample)
    # O and I may be misread digits. One letter may be a typo, and 12K an amount.
    lettered = [c for c in not_numbers if _CODE.fullmatch(c) and c.strip("0123456789OI")]
    is_serial = all(map(_LETTERED_SERIAL.fullmatch, lettered))
    if len(lettered) + has_zeros > 1 and (has_one_length or has_zeros or is_serial):
        return True
    # Short padded numbers, such as the months 01 to 12, may be measurements.
    is_distinct = len(set(sample)) == len(sample) >= _LEAST_ROWS_IF_FIRST
    is_padded = length >= (3 if is_distinct else 5) and has_zeros
    return has_one_length and (is_padded or length > 16)


def _are_labels(values: Floats) -> bool:
    """Whether whole numbers run from about 0 with few gaps, as the numbers of classes do."""
    distinct = np.unique(values)
    return bool(-1 <= distinct[0] <= 2 and distinct[-1] <= 2 * len(distinct) + 2)


def _words(name: str) -> str:
    """CustomerID and customer_id are both "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])|[_.\-/]", " ", name)
    return " ".join(spaced.casefold().split())
