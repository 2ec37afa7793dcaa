"""Choosing where a study's fits run."""

import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager

from kmexp.core.engine.blas import single_threaded_libraries
from kmexp.core.engine.threads import threads
from kmexp.study.grid import Grid
from kmexp.study.pools.threads import Pool, thread_pool
from kmexp.study.records import Run
from kmexp.study.work import Work

# Processes repay their start-up, and their copies of the data, on many fits to small sets.
_MANY_FITS, _FEW_VALUES = 10_000, 500_000
# A study with a user's own function is timed for a moment, and moves to processes if it has long
# to go. Their copies of the data may together hold this many values.
_TRIAL_SECONDS, _LONG_SECONDS = 0.2, 2.0
_MOST_COPIED_VALUES = 50_000_000


def remaining_runs(
    work: Work, grid: Grid, done: int, scheduler: str | None
) -> Generator[list[Run], None, None]:
    """Yield all runs but the first `done`, in batches and in grid order."""
    if work.code and scheduler is None:
        for runs in _on_this_thread(work, grid, done):
            done += len(runs)
            yield runs
    if done < grid.size:
        with _pool(work, grid.size - done, scheduler) as pool:
            yield from pool.in_order(grid.batches(done, pool.workers))


def _on_this_thread(work: Work, grid: Grid, done: int) -> Iterator[list[Run]]:
    """Yield one run at a time, until all are done or processes would be quicker.

    A user's function never runs on other threads. It may keep global state, as `np.random.seed`
    does, and only this thread hears Ctrl-C.
    """
    began = None
    # The function gets one thread here as it does in a worker, so that it rounds in the same way.
    with single_threaded_libraries():
        for timed, batch in enumerate(grid.single_fits(done)):
            yield work.run(batch)
            began = began or time.monotonic()  # after the first fit, which loads the kernels
            seconds, left = time.monotonic() - began, grid.size - done - timed - 1
            is_long = seconds >= _TRIAL_SECONDS and seconds * left > _LONG_SECONDS * timed
            if is_long and _processes(work, left) > 1:
                return


def _processes(work: Work, fits: int) -> int:
    """How many processes should share these fits. 1 means that they stay in this process."""
    values = sum(dataset.points.size for dataset in work.datasets.values())
    if not work.code:
        return threads() if fits >= _MANY_FITS and values <= _FEW_VALUES else 1
    can_be_sent = all(code.rebuild is not None for code in work.code.values())
    return threads(most=min(fits, _MOST_COPIED_VALUES // values)) if can_be_sent else 1


def _pool(work: Work, fits: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    # The other pools are slow to import, and Dask is optional.
    if scheduler is not None:
        from kmexp.study.pools.dask import cluster_pool

        return cluster_pool(work, scheduler)
    if (processes := _processes(work, fits)) > 1:
        from kmexp.study.pools.processes import process_pool

        return process_pool(work, processes)
    return thread_pool(work, fits, threads())
