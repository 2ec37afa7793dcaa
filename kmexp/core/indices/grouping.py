"""Points laid out cluster by cluster, so that each block of 16 belongs to one cluster."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.vectors import WIDTH
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.tree import as_blocks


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


def group(space: Space, labels: Ints, sizes: Ints) -> Grouping:
    """Lay out the points of a space by their `labels`. `sizes` counts each cluster's points."""
    starts = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate((sizes + (WIDTH - 1)) // WIDTH, out=starts[1:])
    rows = np.empty(starts[-1] * WIDTH, np.intp)
    _deal(space.spatial_order, labels, starts * WIDTH, rows)
    return Grouping(as_blocks(space.points, rows), rows, starts, sizes)


@kernel
def _deal(order: Ints, labels: Ints, next_slots: Ints, rows: Ints) -> None:
    """Put the rows into their clusters' slots. They keep the curve's order, so boxes stay small."""
    for row in order:
        label = np.uintp(labels[np.uintp(row)])
        slot = next_slots[label]
        rows[np.uintp(slot)], next_slots[label] = row, slot + 1
    for slot in next_slots:
        while slot % WIDTH:
            rows[slot] = rows[slot - 1]
            slot += 1
