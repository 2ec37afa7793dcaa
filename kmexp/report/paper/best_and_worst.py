"""The paper's Figure 5, and then each set's best and worst runs, as in its Figures 6 and 7."""

from contextlib import suppress
from functools import partial

import numpy as np

from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition
from kmexp.errors import KmexpError
from kmexp.report.blocks import Picture, Section
from kmexp.report.figures.scatter import Marked
from kmexp.report.paper.figures import with_outliers
from kmexp.report.paper.grid import TRUE_K, visual_best
from kmexp.report.parts import best_and_worst
from kmexp.report.text import number
from kmexp.study.results import Results


def section(results: Results) -> Section:
    """Put the case of Figure 5 before the general part."""
    part = best_and_worst.section(results)
    with suppress(KmexpError):  # If S1 cannot be had, the part has already said so.
        part.blocks.insert(0, _figure_five(results))
    return part


def _figure_five(results: Results) -> Picture:
    space, truth, fit = visual_best(results)
    s1, partition = results.dataset("s1"), Partition(space, fit.labels)
    plain = Space(s1.points, "euclidean")
    kept = fit.labels == plain.by_row(plain.nearest(fit.centers).labels)
    dunn = number(partition.score("dunn"))
    without = Partition(Space(s1.points[kept], "canberra"), fit.labels[kept]).score("dunn")
    caption = (
        "The case of the paper's Figure 5: Canberra on S1, started from the true centers. Every "
        f"center is right, yet Dunn is only {dunn}. Canberra sends {(~kept).sum()} outlying points "
        f"of {len(kept):,} to a center that is not the nearest in a straight line. Without them "
        f"Dunn would be {number(without)}. The author blames such outliers too."
    )
    title = (
        f"s1: the paper's visual best\ncanberra, k = {TRUE_K}, from the true centers\nDunn {dunn}"
    )
    run = Marked(title, fit.labels, fit.centers, partition.dunn_pairs())
    outliers = np.flatnonzero(~kept)
    draw = partial(with_outliers, s1.points, s1.features, run, truth.centers, outliers)
    return Picture("visual-best", caption, draw)
