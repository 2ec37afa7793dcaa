"""Running batches side by side, and handing back their runs in grid order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from kmexp.core.engine.threads import using
from kmexp.study.grid import Batch
from kmexp.study.records import Run
from kmexp.study.work import Work

_AHEAD = 8  # batches for each worker: enough to keep it busy, few enough to bound the memory
_LARGE = 500_000  # values in a data set on which one fit keeps several cores busy


class Pool(NamedTuple):
    """Workers of any kind, and the way to give them a batch."""

    workers: int
    submit: Callable[[Batch], Callable[[], list[Run]]]  # returns a function that awaits the runs

    def in_order(self, batches: Iterable[Batch]) -> Iterator[list[Run]]:
        """Yield the runs of each batch in turn, while the workers are busy with later ones."""
        pending: deque[Callable[[], list[Run]]] = deque()
        for batch in batches:
            pending.append(self.submit(batch))
            if len(pending) >= _AHEAD * self.workers:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


@contextmanager
def thread_pool(work: Work, fits: int, jobs: int) -> Iterator[Pool]:
    """Give each fit one of `jobs` threads, or all of them if the fits are few and large."""
    large = max(dataset.points.size for dataset in work.datasets.values()) >= _LARGE
    workers = 1 if large and fits < 2 * jobs else max(1, min(jobs, fits))
    stop = threading.Event()

    def run(batch: Batch) -> list[Run]:
        with using(jobs // workers, stop):
            return work.run(batch)

    executor = ThreadPoolExecutor(workers)
    try:
        yield Pool(workers, lambda batch: executor.submit(run, batch).result)
    finally:
        stop.set()
        executor.shutdown(wait=False, cancel_futures=True)
