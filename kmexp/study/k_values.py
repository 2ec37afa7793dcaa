"""The entries of a config's `k`: numbers, and ranges such as "2..10" or "truth-2..truth+2"."""

import re
from collections.abc import Iterable

from kmexp.errors import KmexpError
from kmexp.limits import MAX_FITS, check_limit

_BOUND = r"\s*(-?\d{1,18}|truth(?:\s*[-+]\s*\d{1,18})?)\s*"
_RANGE = re.compile(rf"{_BOUND}(?:\.\.{_BOUND})?")


def values_of_k(entries: Iterable[int | str], true_k: int | None) -> tuple[int, ...]:
    """The values that the entries stand for. A range counted from the truth is cut off below 1."""
    values: dict[int, None] = {}
    for entry in entries:
        low, high = (_value(bound, true_k) for bound in _bounds(entry))
        if low > high:
            raise KmexpError(f"The range of k {entry!r} is empty. Put the smaller end first.")
        if (high if "truth" in str(entry) else low) < 1:
            raise KmexpError(f"k must be 1 or more, not {entry}.")
        check_limit(len(values) + high - low + 1, MAX_FITS, "values of k")
        values.update(dict.fromkeys(range(max(low, 1), high + 1)))
    return tuple(values)


def check_k(entries: Iterable[int | str]) -> None:
    """Refuse every mistake that can be seen before the true k is known."""
    values_of_k([entry for entry in entries if "truth" not in "".join(_bounds(entry))], None)


def _bounds(entry: int | str) -> tuple[str, str]:
    if not (match := _RANGE.fullmatch(str(entry))):
        raise KmexpError(f"Cannot read {entry!r} as k. Give a number, or a range such as 2..10.")
    return match[1], match[2] or match[1]


def _value(bound: str, true_k: int | None) -> int:
    if not bound.startswith("truth"):
        return int(bound)
    if true_k is None:
        raise KmexpError(
            "k is counted from the truth, but no true classes are known. Give numbers."
        )
    return true_k + int("".join(bound.removeprefix("truth").split()) or 0)
