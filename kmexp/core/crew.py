"""Threads that share the passes of one fit without leaving their kernel.

Waking a thread can take longer than a pass. So the tasks of a pass are claimed from a counter, and
whoever completes the last one opens the next pass or ends the call. No thread is waited for unless
it holds a task.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from kmexp.core.arrays import Ints
from kmexp.core.compiled import inlined

# Counts of tasks over all passes, each on a cache line of its own.
_CLAIMED, _COMPLETED, _OPENED, _ENDED = range(0, 32, 8)


def new_crew(tasks: int) -> Ints:
    """The counters for one call, with a first pass of this many tasks."""
    crew = np.zeros(32, np.intp)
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
def claim(crew: Ints) -> int:
    """The number of the next task, counted over all passes, or −1 once the call has ended."""
    while not _read(crew, _ENDED, 0):
        task: int = _read(crew, _CLAIMED, 0)
        if task < _read(crew, _OPENED, 0) and _advance(crew, _CLAIMED, task):
            return task
    return -1


@inlined
def complete(crew: Ints) -> bool:
    """Count a task as done. If it was the last of its pass, the caller must call `go_on`."""
    opened = _read(crew, _OPENED, 0)
    last: bool = _add(crew, _COMPLETED, 1) + 1 == opened
    return last


@inlined
def go_on(crew: Ints, tasks: int) -> None:
    """Open a pass of this many tasks. With none, end the call."""
    _add(crew, _OPENED if tasks else _ENDED, max(tasks, 1))
