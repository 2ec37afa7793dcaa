"""Keeping NumPy's matrix products on the thread that calls them.

BLAS has threads of its own. They ignore kmexp's limit, and spin on the cores that its threads need.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np  # noqa: F401  # Its BLAS must be loaded in order to be found.
from threadpoolctl import ThreadpoolController

_lock, _limit = threading.Lock(), ExitStack()
_open_blocks = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is the process's, so the last block to end lifts it."""
    global _open_blocks
    with _lock:
        if not _open_blocks:
            _limit.enter_context(_libraries().limit(limits=1))
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                _limit.close()


@cache
def _libraries() -> Any:
    """Searching the loaded libraries takes longer than some fits."""
    return ThreadpoolController().select(user_api="blas")
