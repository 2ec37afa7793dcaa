"""A pool of local processes, for fits so small that threads would queue for the interpreter."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from loky import ProcessPoolExecutor  # unlike the standard one, it never reruns the user's script

from kmexp.core.engine.threads import using
from kmexp.errors import KmexpError
from kmexp.study.grid import Batch
from kmexp.study.pools.threads import Pool
from kmexp.study.records import Run
from kmexp.study.work import Work

_IDLE_SECONDS = 10  # after which a worker leaves, where the system hides its parent's death

_work: Work  # in a worker


def _start_worker(work: Work) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_leave_with, args=(os.getppid(),), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run(batch: Batch) -> list[Run]:
    with using(1):
        return _work.run(batch)


@contextmanager
def process_pool(work: Work, jobs: int) -> Iterator[Pool]:
    executor = ProcessPoolExecutor(
        jobs, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(work,)
    )
    try:
        yield Pool(jobs, lambda batch: executor.submit(_run, batch).result)
    except BrokenExecutor as error:
        raise KmexpError(
            "A worker process was killed, perhaps for lack of memory. Repeat the command, with "
            "fewer --jobs if need be, to go on from the fits already saved."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)
