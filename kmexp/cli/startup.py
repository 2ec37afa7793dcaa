"""Starting and ending a command quickly, by searching less often for garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Compiling and drawing make many objects that live long. Python's default is 700 or 2,000.
_OBJECTS_BETWEEN_SEARCHES = 50_000


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep what the block imports out of every search for garbage, the one at exit included.

    Searching Numba's objects alone takes as long as a short study.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
        gc.enable()
        atexit.register(gc.freeze)
