"""Sizes past which input is refused at once. All lie well above real use."""

from kmexp.errors import KmexpError

MAX_ROWS = 50_000_000
MAX_FEATURES = 100_000
MAX_FITS = 10_000_000
MAX_FILE_BYTES = 4 * 2**30  # after unpacking


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse `count` of `what` (a plural, such as "rows in big.csv") if it is past `limit`."""
    if count > limit:
        raise KmexpError(f"Too many {what}: {count:,}, and the limit is {limit:,}. Use fewer.")
