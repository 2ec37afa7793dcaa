"""Keeping NumPy's matrix products on the thread that calls them.

BLAS has threads of its own. They ignore kmexp's limit, and spin on the cores that its threads need.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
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
            _limit.enter_context(_libraries("blas").limit(limits=1))
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                _limit.close()


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Limit BLAS and also OpenMP, which a user's function may use. OpenMP's limit is per thread."""
    with single_threaded_blas(), _libraries("openmp").limit(limits=1):
        yield


def _libraries(kind: str) -> Any:
    return _search(len(sys.modules)).select(user_api=kind)


@lru_cache(maxsize=1)
def _search(modules: int) -> Any:
    """Find the loaded libraries. That is slow, so it is repeated only after new imports."""
    return ThreadpoolController()
