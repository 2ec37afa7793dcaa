"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), in any metric."""

import math

import numpy as np

from kmexp.core.engine.arrays import Floats, aligned_zeros
from kmexp.core.engine.compiling import kernel
from kmexp.core.engine.threads import ranges, spread
from kmexp.core.engine.vectors import WIDTH, load, minimum, store, total
from kmexp.core.geometry.distances import ANGULAR, to_block
from kmexp.core.geometry.space import Space


def greedy_kmeans_plus_plus(space: Space, k: int, rng: np.random.RandomState) -> Floats:
    """Draw a few points in proportion to squared distance, keep the most useful, and repeat."""
    formula, blocks, trials = space.metric.formula, space.blocks, 2 + int(math.log(k))
    squares = aligned_zeros(len(blocks), WIDTH)  # to the nearest center so far
    squares.reshape(-1)[: space.size] = np.inf

    def block_totals(candidates: Floats, keep: bool) -> Floats:
        totals = np.empty((len(candidates), len(blocks)))
        shared = formula, blocks, candidates, squares, totals, keep
        tasks = ranges(len(blocks), candidates.size * WIDTH)
        spread(lambda task: _try_centers(*shared, *task), tasks)
        return totals

    centers = [space.take(rng.randint(space.size))]
    while len(centers) < k:
        block_draws, lane_draws = rng.random_sample((2, trials))
        running = block_totals(centers[-1][None], keep=True)[0].cumsum()
        drawn = running[:-1].searchsorted(block_draws * running[-1], side="right")
        running = squares[drawn].cumsum(axis=1)
        lanes = (running[:, :-1] <= lane_draws[:, None] * running[:, -1:]).sum(axis=1)
        candidates = blocks[drawn, :, lanes]
        centers.append(candidates[block_totals(candidates, keep=False).sum(axis=1).argmin()])
    return np.array(centers)


@kernel
def _try_centers(
    formula: int,
    blocks: Floats,
    candidates: Floats,
    squares: Floats,
    totals: Floats,
    keep: bool,
    start: int,
    end: int,
) -> None:
    """Sum each block's squared distances to the nearest center, were each candidate one too.

    With `keep`, the candidates become centers.
    """
    for block in range(start, end):
        for candidate in range(candidates.shape[0]):
            reduced = to_block(formula, candidates, candidate, blocks, block)
            squared = reduced if formula <= ANGULAR else reduced * reduced
            lowered = minimum(squared, load(squares, (block, 0)))
            totals[candidate, block] = total(lowered)
            if keep:
                store(squares, (block, 0), lowered)
