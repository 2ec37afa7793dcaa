"""Sizes past which input is refused at once. All lie well above real use."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from kmexp.errors import OUT_OF_MEMORY, KmexpError

MAX_ROWS = 50_000_000
MAX_FEATURES = 100_000
MAX_FITS = 10_000_000
MAX_FILE_BYTES = 4 * 2**30  # after unpacking

_NO_ROOM = "start new thread", "Failed to launch worker thread", "failed to map segment"
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse `count` of `what` (a plural, such as "rows in big.csv") if it is past `limit`."""
    if count > limit:
        raise KmexpError(f"Too many {what}: {count:,}, and the limit is {limit:,}. Use fewer.")


def check_memory(needed: int) -> None:
    """Refuse work that needs more bytes than this process could ever have.

    Past a container's limit the system ends the process without a word, so it is asked first.
    """
    if needed > _most_memory():
        raise KmexpError(OUT_OF_MEMORY)


def is_out_of_memory(error: Exception) -> bool:
    """Whether an error says that memory ran out, as it also can for a thread or a library."""
    return isinstance(error, MemoryError) or any(words in str(error) for words in _NO_ROOM)


def _most_memory() -> float:
    if sys.platform == "win32":  # It refuses an allocation, which gives the same message.
        return float("inf")
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)
