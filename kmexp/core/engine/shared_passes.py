"""Threads that share the passes of one fit without leaving their kernel.

Waking a thread can take longer than a pass. So the tasks of a pass are claimed from a counter, and
whoever completes the last one opens the next pass or ends the call. No thread is waited for unless
it holds a task.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from kmexp.core.engine.arrays import Ints
from kmexp.core.engine.compiling import inlined

# Each counter has a cache line of its own. The first four count over all passes. Then, for each
# thread, comes the count of tasks taken from its share of this pass.
_LINE = 8
_CLAIMED, _COMPLETED, _OPENED, _ENDED, _SHARES = range(0, 5 * _LINE, _LINE)


def new_crew(tasks: int, threads: int) -> Ints:
    """The counters for one call, whose passes each have this many tasks."""
    crew = np.zeros(_SHARES + threads * _LINE, np.intp)
    crew[_OPENED] = tasks
    return crew


def _atomic(build: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counters = context.make_array(signature.args[0])(context, builder, values[0]).data
        return build(builder, builder.gep(counters, [values[1]]), values[2])

    whole = types.int64
    return intrinsic(lambda _, crew, counter, number: (whole(crew, whole, whole), lower))


def _advance_from(builder: Any, address: Any, seen: Any) -> Any:
    swap = builder.cmpxchg(address, seen, builder.add(seen, seen.type(1)), "seq_cst", "seq_cst")
    return builder.zext(builder.extract_value(swap, 1), seen.type)


_read = _atomic(lambda builder, address, _: builder.load_atomic(address, "seq_cst", 8))
_add = _atomic(lambda builder, address, step: builder.atomic_rmw("add", address, step, "seq_cst"))
_advance = _atomic(_advance_from)  # adds 1 only if the counter still holds the number given


@inlined
def claim(crew: Ints, tasks: int, thread: int) -> int:
    """A task of the current pass, or −1 once the call has ended.

    A thread keeps to its own share while that lasts, so that the data stay in its core's cache.
    """
    threads = (crew.shape[0] - _SHARES) // _LINE
    while not _read(crew, _ENDED, 0):
        claimed = _read(crew, _CLAIMED, 0)
        if claimed < _read(crew, _OPENED, 0) and _advance(crew, _CLAIMED, claimed):
            while True:  # some share has a task left for each claim
                task: int = tasks * thread // threads + _add(crew, _SHARES + thread * _LINE, 1)
                if task < tasks * (thread + 1) // threads:
                    return task
                thread = (thread + 1) % threads
    return -1


@inlined
def complete(crew: Ints, tasks: int) -> int:
    """Count a task as done. If that ends a pass, return the number of passes, and otherwise 0."""
    done: int = _add(crew, _COMPLETED, 1) + 1
    return 0 if done % tasks else done // tasks


@inlined
def go_on(crew: Ints, tasks: int, more: bool) -> None:
    """For the thread that ended a pass: open another, or end the call."""
    for share in range(_SHARES, crew.shape[0], _LINE):
        crew[share] = 0
    _add(crew, _OPENED if more else _ENDED, tasks)
