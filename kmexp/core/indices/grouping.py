"""Points laid out cluster by cluster, so that each block of 16 belongs to one cluster."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.vectors import WIDTH, WIDTH_BITS
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks
from kmexp.core.indices.counting import count, new_counters, take_count


class Grouping(NamedTuple):
    """The points in blocks, cluster by cluster. A *slot* is 16 × block + lane.

    Each cluster's last block is filled up with repeats of its last point.
    """

    blocks: Floats
    rows: Ints  # of each slot
    starts: Ints  # each cluster's first block, and then the number of blocks
    sizes: Ints  # of each cluster

    def real(self) -> NDArray[np.bool]:
        """Say for each slot whether it holds a point of its own, and not a repeat."""
        return np.append(True, self.rows[1:] != self.rows[:-1])


def group(space: Space, labels: Ints, k: int) -> Grouping:
    """Lay out the points of a space by their `labels`, which run from 0 to k − 1."""
    rows = np.empty(space.size + k * WIDTH, np.intp)
    starts, sizes = np.zeros(k + 1, np.intp), np.empty(k, np.intp)
    _deal(space.spatial_order, labels, rows, starts, sizes, new_counters(k), np.empty(k, np.intp))
    rows = rows[: starts.item(k) * WIDTH]
    return Grouping(as_blocks(space.points, rows), rows, starts, sizes)


@kernel
def _deal(
    order: Ints, labels: Ints, rows: Ints, starts: Ints, sizes: Ints, counters: Ints, slots: Ints
) -> None:
    """Put the rows into their clusters' slots. They keep the curve's order, so boxes stay small.

    It fills in `rows`, `starts` and `sizes`, and keeps each cluster's next free slot in `slots`.
    """
    for row in range(labels.shape[0]):
        count(counters, labels[row], row)
    for label in range(sizes.shape[0]):
        sizes[label], slots[label] = take_count(counters, label), starts[label] * WIDTH
        starts[label + 1] = starts[label] + ((sizes[label] + WIDTH - 1) >> WIDTH_BITS)
    for place in range(order.shape[0]):
        label = labels[order[place]]
        slot = slots[label]
        rows[slot], slots[label] = order[place], slot + 1
    for label in range(sizes.shape[0]):
        for slot in range(slots[label], starts[label + 1] * WIDTH):
            rows[slot] = rows[slot - 1]
