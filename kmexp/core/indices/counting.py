"""Counts how often each label occurs among some rows, several times as fast as `np.bincount`.

Neighbouring rows often share a label, and each addition to a counter waits for the one before. So
a label has several counters, which the rows use in turn.
"""

import numpy as np

from kmexp.core.engine.arrays import Ints
from kmexp.core.engine.compiling import inlined

_TURNS = 4


def new_counters(k: int) -> Ints:
    """Return counters for k labels."""
    return np.zeros((k, _TURNS), np.intp)


@inlined
def count(counters: Ints, label: int, number: int) -> None:
    """Count a label, which is the one of this `number` in its sequence."""
    counters[label, number % _TURNS] += 1


@inlined
def take_count(counters: Ints, label: int) -> int:
    """Return how often a label was counted, and begin again from 0."""
    found = 0
    for turn in range(_TURNS):
        found += counters[label, turn]
        counters[label, turn] = 0
    return found
