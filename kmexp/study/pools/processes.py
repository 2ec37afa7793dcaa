"""A pool of local processes, for fits so small that threads would queue for the interpreter."""

import gc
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
from kmexp.wording import option

# An idle worker leaves after this long, even on a system that hides the death of its parent.
_IDLE_SECONDS = 10
# Otherwise NumPy would start a thread for every core in every worker.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

_work: Work  # is set in each worker


def _start_worker(work: Work) -> None:
    global _work
    _work = work
    gc.freeze()  # or Numba's many objects would be searched for garbage again and again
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
    """Start `jobs` processes, each with its own copy of the work and one thread."""
    executor = ProcessPoolExecutor(
        jobs, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(work,), env=_ONE_THREAD
    )
    try:
        yield Pool(jobs, lambda batch: executor.submit(_run, batch).result)
    except BrokenExecutor as error:
        suspects = "".join(f" or by the {code.label}" for code in work.code.values())
        raise KmexpError(
            f"A worker process was ended, perhaps for lack of memory{suspects}. Start the study "
            f"again, with a lower {option('threads')} if need be, to go on from the fits already "
            "saved."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)
