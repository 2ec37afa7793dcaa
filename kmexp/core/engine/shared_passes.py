"""Lets several threads share the passes of one fit without leaving their kernel.

Waking a thread can take longer than a pass. So threads claim the tasks of a pass from shared
counters, and whichever completes the last task opens the next pass or ends the call. A thread is
waited for only while it holds a task.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from kmexp.core.engine.arrays import Ints
from kmexp.core.engine.compiling import inlined
from kmexp.core.engine.threads import offer, raise_if_stopped

# Each counter has a cache line of its own. The first four count over all passes. Then, for each
# thread, comes the count of tasks taken from its share of this pass.
_LINE = 8
_CLAIMED, _COMPLETED, _OPENED, _ENDED, _SHARES = range(0, 5 * _LINE, _LINE)

# A thread looks for a task for some tens of microseconds. Then it sleeps, since the thread that it
# waits for may need its core.
_LOOKS = 60_000
_SHORTEST_SLEEP, _LONGEST_SLEEP = 2e-5, 1e-3


def share_passes(run_tasks: Callable[[Ints, int], None], tasks: int, threads: int) -> None:
    """Call `run_tasks(counters, thread)` on each thread until one of them has ended the call.

    `run_tasks` is a kernel that works for as long as `claim` gives it one of a pass's `tasks`.
    """
    raise_if_stopped()
    counters = np.zeros(_SHARES + threads * _LINE, np.intp)
    counters[_OPENED] = tasks

    def work(thread: int) -> None:
        run_tasks(counters, thread)
        sleep = _SHORTEST_SLEEP
        while not counters[_ENDED]:
            time.sleep(sleep)
            sleep = min(2 * sleep, _LONGEST_SLEEP)
            run_tasks(counters, thread)

    try:
        for thread in range(1, threads):
            offer(work, thread)
        work(0)
    finally:
        counters[_ENDED] = 1  # after Ctrl-C, the other threads must leave too


def _atomic(build: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counters = context.make_array(signature.args[0])(context, builder, values[0]).data
        return build(builder, builder.gep(counters, [values[1]]), values[2])

    whole = types.int64
    return intrinsic(lambda _, counters, place, number: (whole(counters, whole, whole), lower))


def _advance_from(builder: Any, address: Any, seen: Any) -> Any:
    swap = builder.cmpxchg(address, seen, builder.add(seen, seen.type(1)), "seq_cst", "seq_cst")
    return builder.zext(builder.extract_value(swap, 1), seen.type)


_read = _atomic(lambda builder, address, _: builder.load_atomic(address, "seq_cst", 8))
_add = _atomic(lambda builder, address, step: builder.atomic_rmw("add", address, step, "seq_cst"))
_advance = _atomic(_advance_from)  # adds 1 only if the counter still holds the number given


@inlined
def claim(counters: Ints, tasks: int, thread: int) -> int:
    """Return a task of the current pass, or −1 if the call has ended or no task comes soon.

    A thread keeps to its own share while that lasts, so that the data stay in its core's cache.
    """
    threads = (counters.shape[0] - _SHARES) // _LINE
    looks = 0
    while looks < _LOOKS and not _read(counters, _ENDED, 0):
        looks += 1
        claimed = _read(counters, _CLAIMED, 0)
        if claimed < _read(counters, _OPENED, 0) and _advance(counters, _CLAIMED, claimed):
            while True:  # some share has a task left for each claim
                task: int = tasks * thread // threads + _add(counters, _SHARES + thread * _LINE, 1)
                if task < tasks * (thread + 1) // threads:
                    return task
                thread = (thread + 1) % threads
    return -1


@inlined
def complete(counters: Ints, tasks: int) -> int:
    """Count a task as done. If that ends a pass, return the number of passes, and otherwise 0."""
    done: int = _add(counters, _COMPLETED, 1) + 1
    return 0 if done % tasks else done // tasks


@inlined
def open_or_end(counters: Ints, tasks: int, more: bool) -> None:
    """Open another pass if there is `more` to do, and otherwise end the call."""
    share = _SHARES
    while share < counters.shape[0]:
        counters[share] = 0
        share += _LINE
    _add(counters, _OPENED if more else _ENDED, tasks)
