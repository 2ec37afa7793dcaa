"""Spreads one fit or index over the cores. Results never depend on the number of threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

from kmexp.core.engine.counts import as_count
from kmexp.core.engine.thread_limits import cores, default_threads

__all__ = ["cores", "offer", "raise_if_stopped", "ranges", "spread", "threads", "using"]

Item = TypeVar("Item")
Result = TypeVar("Result")

# A task of this many coordinate terms takes about half a millisecond, which is long enough to be
# worth waking a thread for.
TASK_TERMS = 4_000_000

# A kernel returns to Python after about this many terms, so that Ctrl-C is heard.
TERMS_PER_CALL = 2_000_000_000

_limit: ContextVar[int | None] = ContextVar("limit", default=None)
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())


def threads(most: int | None = None) -> int:
    """Return how many threads may work here: at least 1, and no more than the cores or `most`."""
    limit = _limit.get()
    if limit == 1 or (most is not None and most <= 1):
        return 1
    allowed = default_threads() if limit is None else min(limit, cores())
    return min(allowed, most or allowed)


@contextmanager
def using(count: int | None, stop: threading.Event | None = None) -> Iterator[None]:
    """Give each fit and index in the block up to `count` threads. None keeps the present limit.

    Once `stop` is set, or that of an enclosing block, the work raises KeyboardInterrupt.
    """
    limit_token = _limit.set(_limit.get() if count is None else as_count(count, "threads"))
    stops_token = _stops.set(_stops.get() if stop is None else (*_stops.get(), stop))
    try:
        yield
    finally:
        _limit.reset(limit_token)
        _stops.reset(stops_token)


def raise_if_stopped() -> None:
    """Raise KeyboardInterrupt if the `stop` of any enclosing `using` block is set."""
    for stop in _stops.get():
        if stop.is_set():
            raise KeyboardInterrupt


def ranges(count: int, terms_each: int) -> list[tuple[int, int]]:
    """Cut `count` items into (start, end) tasks. The cuts depend on the work alone."""
    step = max(1, TASK_TERMS // terms_each)
    if count <= step:
        return [(0, count)]
    return [(start, min(start + step, count)) for start in range(0, count, step)]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Each process needs its own pool, since a forked child inherits no threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kmexp")


def offer(work: Callable[[Item], None], argument: Item) -> Future[None]:
    """Have another thread call `work(argument)` in this context, whenever one is free."""
    return _pool(os.getpid()).submit(copy_context().run, work, argument)


def spread(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `task(item)` for each item, in order, computed by this thread and others.

    The tasks divide the thread limit between them. If this thread is interrupted, the fits and
    indices that the others are computing end too.
    """
    if len(items) == 1:
        raise_if_stopped()
        return [task(items[0])]
    workers = threads(most=len(items))
    results: dict[int, Result] = {}
    waiting = list(range(len(items)))[::-1]

    def work(_: object) -> None:
        try:
            while True:
                raise_if_stopped()
                try:
                    number = waiting.pop()
                except IndexError:
                    return
                results[number] = task(items[number])
        finally:
            waiting.clear()

    if workers == 1:
        work(None)
    else:
        abandoned = threading.Event()
        with using(max(1, threads() // workers), abandoned):
            try:
                others = [offer(work, None) for _ in range(workers - 1)]
                work(None)
                for other in others:
                    if not other.cancel():
                        other.result()
            finally:
                abandoned.set()
    return [results[number] for number in range(len(items))]
