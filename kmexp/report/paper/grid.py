"""The paper's grid of settings, and the runs of a study that fill it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.space import Space
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import KMeansResult, fit_kmeans
from kmexp.study.results import Results

SETS = ("s1", "s2", "s3", "s4")
METRICS = ("euclidean", "manhattan", "chebyshev", "canberra")
KS = (9, 12, 15, 18, 21)
RUNS = 10
TRUE_K = 15


@dataclass(frozen=True, eq=False)
class Grid:
    """Runs of all the paper's settings. The arrays are [set, metric, k, run].

    `recomputed` is the Dunn index of the paper's visual best, or NaN if it is not known.
    """

    dunn: Floats
    centroid_index: Floats
    recomputed: float = np.nan

    @property
    def runs(self) -> int:
        return int(self.dunn.shape[-1])

    def only(self, runs: Ints) -> "Grid":
        """Return the grid of these runs, which count from 0."""
        return replace(
            self, dunn=self.dunn[..., runs], centroid_index=self.centroid_index[..., runs]
        )

    def repeats(self) -> list["Grid"]:
        """Split the runs into repeats of the paper, each with ten runs."""
        return [self.only(runs) for runs in np.arange(self.runs).reshape(-1, RUNS)]


def papers_grid(results: Results) -> Grid | None:
    """Return as many whole repeats of the paper as the study holds, or None if it holds none."""
    runs = results.runs
    published = {entry.name for entry in results.config.datasets if entry.as_published}
    count = runs["run"].max() // RUNS * RUNS
    if not (count and published >= set(SETS) and "dunn" in runs):
        return None
    as_in_paper = (runs["init"] == "random") & (runs["center"] == "mean")
    if "restarts" in runs:
        as_in_paper &= runs["restarts"] == 1
    axes = {"dataset": SETS, "metric": METRICS, "k": KS, "run": range(1, count + 1)}
    cells = pd.MultiIndex.from_product(list(axes.values()))
    filled = runs[as_in_paper].set_index(list(axes)).reindex(cells)
    values = filled[["dunn", "centroid_index"]].to_numpy(dtype=float).T
    if np.isnan(values).any():
        return None
    dunn, centroid_index = values.reshape(2, *map(len, axes.values()))
    return Grid(dunn, centroid_index)


def visual_best(results: Results) -> tuple[Space, Truth, KMeansResult]:
    """Rebuild the paper's visual best: Canberra on S1, started from the true centers."""
    s1 = results.dataset("s1")
    assert s1.classes is not None
    space = Space(s1.points, "canberra")
    truth = Truth(space, s1.classes)
    return space, truth, fit_kmeans(space, truth.k, init=truth.centers, center="mean")
