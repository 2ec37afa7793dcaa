"""Checks the whole numbers that callers pass."""

import numpy as np

from kmexp.errors import KmexpError


def as_count(value: object, name: str, least: int = 1, most: int = 2**32 - 1) -> int:
    """Return `value` as an int, or raise if it is not a whole number from `least` to `most`."""
    if isinstance(value, int | np.integer) and type(value) is not bool and least <= value <= most:
        return int(value)
    raise KmexpError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
