"""The sizes past which input is refused at once, and the one message for a lack of memory."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kmexp.errors import KmexpError

MAX_ROWS = 50_000_000
MAX_FEATURES = 100_000
MAX_FITS = 10_000_000
MAX_FILE_BYTES = 4 * 2**30  # after unpacking

OUT_OF_MEMORY = "There is not enough memory for this. Use fewer rows or columns, or free some."

# A thread that cannot start, or a library that cannot load, raises no MemoryError but says this.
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


@contextmanager
def reporting_memory() -> Iterator[None]:
    """Turn running out of memory in the block into a KmexpError."""
    try:
        yield
    except KmexpError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _NO_ROOM):
            raise KmexpError(OUT_OF_MEMORY) from error
        raise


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
