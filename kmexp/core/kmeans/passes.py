"""Cuts the passes of an assigner that visits every block into tasks, and into kernel calls."""

from collections.abc import Callable
from functools import partial

from kmexp.core.engine.shared_passes import share_passes
from kmexp.core.engine.threads import TERMS_PER_CALL, threads
from kmexp.core.engine.vectors import WIDTH
from kmexp.core.geometry.space import Space

BLOCKS_PER_TASK = 16
_VALUES_PER_THREAD = 20_000


def threads_for(space: Space) -> int:
    """Return how many threads a pass over these points can keep busy."""
    return threads(most=space.size * space.features // _VALUES_PER_THREAD)


def make_passes(
    run: Callable[..., None], blocks: int, terms_per_point: int, parts: int, run_on: bool
) -> None:
    """Make one pass over the blocks on `parts` threads or, with `run_on`, as many as fit one call.

    Each thread calls `run(passes, first_task, tasks, counters, part)`. A long pass is made in
    several calls, so that Ctrl-C is heard.
    """
    tasks = -(-blocks // BLOCKS_PER_TASK)
    quota = 1 + TERMS_PER_CALL // (terms_per_point * WIDTH * BLOCKS_PER_TASK)
    passes = 1 + run_on * (quota // tasks)
    for first in range(0, tasks, quota):
        count = min(quota, tasks - first)
        share_passes(partial(run, passes, first, count), count, parts)
