"""Choosing the pool that runs a study's fits."""

import time
from collections.abc import Generator
from contextlib import AbstractContextManager

from kmexp.core.engine.threads import threads
from kmexp.study.grid import Grid
from kmexp.study.pools.threads import Pool, thread_pool
from kmexp.study.records import Run
from kmexp.study.work import Work

# Processes repay their start-up, and their copies of the data, on many fits to small sets.
_MANY_FITS, _FEW_VALUES = 10_000, 500_000
# A user's own function may keep other threads from the interpreter. So after a trial on threads,
# a study that has one moves to processes if it still has long to go.
_TRIAL_SECONDS, _LONG_SECONDS = 0.3, 3.0


def remaining_runs(
    work: Work, grid: Grid, done: int, scheduler: str | None
) -> Generator[list[Run], None, None]:
    """Yield all runs but the first `done`, in batches and in grid order."""
    jobs = threads()
    processes_may_help = (
        jobs > 1
        and sum(dataset.points.size for dataset in work.datasets.values()) <= _FEW_VALUES
        and all(code.rebuild is not None for code in work.code.values())
    )
    if scheduler is None and not (processes_may_help and grid.size - done >= _MANY_FITS):
        with thread_pool(work, grid.size - done, jobs) as pool:
            pace = _Pace() if processes_may_help and work.code else None
            for runs in pool.in_order(grid.batches(done, pool.workers)):
                yield runs
                done += len(runs)
                if pace and pace.seconds_left(done, grid.size) > _LONG_SECONDS:
                    break
    if done < grid.size:
        with _other_pool(work, jobs, scheduler) as pool:
            yield from pool.in_order(grid.batches(done, pool.workers))


def _other_pool(work: Work, jobs: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    # These are slow to import, and Dask is optional.
    if scheduler is not None:
        from kmexp.study.pools.dask import cluster_pool

        return cluster_pool(work, scheduler)
    from kmexp.study.pools.processes import process_pool

    return process_pool(work, jobs)


class _Pace:
    """How fast a study is going. Its first batch does not count, since that loads the kernels."""

    def __init__(self) -> None:
        self._first: tuple[float, int] | None = None

    def seconds_left(self, done: int, total: int) -> float:
        """An estimate of the time still to go, or 0 while it is too early to tell."""
        now = time.monotonic()
        self._first = self._first or (now, done)
        seconds, fits = now - self._first[0], done - self._first[1]
        return seconds / fits * (total - done) if seconds >= _TRIAL_SECONDS and fits else 0.0
