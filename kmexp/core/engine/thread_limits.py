"""How many threads the machine, the environment and threadpoolctl allow."""

import os
from functools import cache

import threadpoolctl

_VARIABLES = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"


def cores() -> int:
    """Count the cores that this process may use, given its affinity and its container's quota."""
    affinity = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return _cores(len(affinity))


@cache
def _cores(affinity: int) -> int:
    """Reading the quota is slow, so the count is kept until the affinity changes."""
    from loky import cpu_count  # slow to import, and small inputs never ask

    return int(cpu_count())


def default_threads() -> int:
    """Return the number of threads to use when the caller names none."""
    # OpenMP takes a list, with one number for each level of nesting.
    values = [os.environ.get(name, "").partition(",")[0].strip() for name in _VARIABLES]
    limits = [int(value) for value in values if value.isdecimal() and int(value) > 0]
    return min([cores(), *([_Controller.limit] if _Controller.limit else limits)])


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """Makes `threadpoolctl.threadpool_limits` apply to kmexp as it does to BLAS and OpenMP."""

    user_api = internal_api = "kmexp"
    # threadpoolctl finds a pool by a loaded library, and this one runs the kernels.
    filename_prefixes = "libllvmlite", "llvmlite"
    limit: int | None = None

    def get_num_threads(self) -> int:
        return default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        # threadpoolctl lifts a limit by setting the former count, which must not become a limit.
        _Controller.limit = None
        if num_threads != default_threads():
            _Controller.limit = max(1, num_threads)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)
