"""How the core's functions are compiled and cached."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from kmexp.core.engine.pipeline import LeanCompiler
from kmexp.core.engine.threads import raise_if_stopped

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (`_nrt`), which threads would contend
# for. There is no fastmath: results must not depend on the processor or the number of threads.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "pipeline_class": LeanCompiler,
}

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_SOURCE_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling for this processor. This is done only once.")


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, made so that a damaged file or a full disk costs only time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, and SciPy's BLAS, which kernels do not need.
        try:
            loaded = self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            loaded = None
        if loaded is None:
            raise_if_stopped()  # or Ctrl-C would wait for other threads to compile all they need
            _announce_compiling()
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)


def _cached(function: Function, nogil: bool) -> Function:
    # Numba names cache files after the function and notices edits to that one file alone.
    # With a digest of the whole core in the name, an edited helper cannot leave a kernel stale.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Compile a kernel that keeps the GIL, which would take longer to win back than the call."""
    return _cached(function, nogil=False)


def inlined(function: Function) -> Function:
    """Compile a helper that only other compiled functions call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)
