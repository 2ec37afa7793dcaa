"""Spreading one fit or index over the cores. Results never depend on how many there are."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# A task of this many coordinate terms takes about half a millisecond: long enough to be worth
# waking a thread for, and short enough for Ctrl-C.
TASK_TERMS = 4_000_000

_limit: ContextVar[int | None] = ContextVar("limit", default=None)
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threads() -> int:
    """How many threads a fit or an index may use here."""
    return _limit.get() or cores()


@contextmanager
def using(count: int, stop: threading.Event | None = None) -> Iterator[None]:
    """Give each fit and index in the block `count` threads, and end them once `stop` is set."""
    limit_token, stop_token = _limit.set(count), _stop.set(stop or _stop.get())
    try:
        yield
    finally:
        _limit.reset(limit_token)
        _stop.reset(stop_token)


def ranges(count: int, terms_each: int) -> list[tuple[int, int]]:
    """Cut `count` items into (start, end) tasks. The cuts depend on the work alone."""
    step = max(1, TASK_TERMS // terms_each)
    if count <= step:
        return [(0, count)]
    return [(start, min(start + step, count)) for start in range(0, count, step)]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(cores(), thread_name_prefix="kmexp")


def _heed(stop: threading.Event | None) -> None:
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt


def join_in(work: Callable[[int], None], count: int) -> None:
    """Call `work(0)` here, and offer `work(1)` and on to helpers, which may come too late."""
    _heed(_stop.get())
    for number in range(1, count):
        _pool(os.getpid()).submit(work, number)
    work(0)


def spread(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`task` of each item, in order, computed by this thread and its helpers."""
    stop = _stop.get()
    if len(items) == 1:
        _heed(stop)
        return [task(items[0])]
    results: dict[int, Result] = {}
    waiting = list(range(len(items)))[::-1]

    def work() -> None:
        while True:
            _heed(stop)
            try:
                number = waiting.pop()
            except IndexError:
                return
            results[number] = task(items[number])

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(len(items), threads()) - 1)]
    try:
        work()
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[number] for number in range(len(items))]
