"""Points in blocks of 16, under a tree of bounding boxes with 16 children to a node."""

from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints, Points, aligned_zeros
from kmexp.core.engine.compiling import brief_kernel, inlined, kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import WIDTH, WIDTH_BITS, greatest, least, load

LOW, HIGH = 0, 1


class Tree(NamedTuple):
    """Boxes in levels. Level 0 is the blocks, and node i has nodes 16i to 16i + 15 below it."""

    blocks: Floats  # [block, feature, lane]
    boxes: Floats  # [offsets[level] + node, LOW or HIGH, feature, child]
    offsets: Ints
    counts: Ints  # of nodes at each level; the last level holds the root alone


def block_count(points: int) -> int:
    """Return how many blocks this many points fill."""
    return -(-points // WIDTH)


def as_blocks(points: Points, rows: Ints | None = None) -> Floats:
    """Copy the given rows, by default all, into an array of shape (blocks, features, 16).

    The last block is filled up with repeats of its last point.
    """
    rows = np.arange(len(points)) if rows is None else rows
    blocks = aligned_zeros(block_count(len(rows)), points.shape[1], WIDTH)
    tasks = ranges(len(blocks), 8 * WIDTH * points.shape[1])
    spread(lambda task: _fill_blocks(points, rows, blocks, *task), tasks)
    return blocks


def tree_over(blocks: Floats) -> Tree:
    """Build the tree of boxes over these blocks."""
    counts, offsets = [len(blocks), block_count(len(blocks))], [0, 0]
    while counts[-1] > 1:
        offsets.append(offsets[-1] + counts[-1])
        counts.append(block_count(counts[-1]))
    boxes = aligned_zeros(offsets[-1] + 1, 2, blocks.shape[1], WIDTH)
    tree = Tree(blocks, boxes, np.array(offsets), np.array(counts))
    _fill_boxes(*tree)
    return tree


@kernel
def _fill_blocks(points: Points, rows: Ints, blocks: Floats, start: int, end: int) -> None:
    for block in range(start, end):
        copy_block(points, rows, block, blocks, block)


@inlined
def copy_block(points: Points, rows: Ints, block: int, blocks: Floats, place: int) -> None:
    """Copy the points of one block of `rows` into `blocks[place]`."""
    for feature in range(points.shape[1]):
        for lane in range(WIDTH):
            row = rows[min(block * WIDTH + lane, rows.shape[0] - 1)]
            blocks[place, feature, lane] = points[row, feature]


@brief_kernel
def _fill_boxes(blocks: Floats, boxes: Floats, offsets: Ints, counts: Ints) -> None:
    for level in range(1, counts.shape[0]):
        for slot in range(counts[level] * WIDTH):
            node = offsets[level] + (slot >> WIDTH_BITS)
            child = slot if slot < counts[level - 1] else counts[level - 1] - 1
            for feature in range(blocks.shape[1]):
                if level == 1:
                    lows = highs = load(blocks, (child, feature, 0))
                else:
                    lows = load(boxes, (offsets[level - 1] + child, LOW, feature, 0))
                    highs = load(boxes, (offsets[level - 1] + child, HIGH, feature, 0))
                boxes[node, LOW, feature, slot % WIDTH] = least(lows)
                boxes[node, HIGH, feature, slot % WIDTH] = greatest(highs)
