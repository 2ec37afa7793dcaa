"""Finding and wording the cases in which an order found by pooling runs does not hold."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from kmexp.report.runs import FACTORS, where
from kmexp.wording import counted


class Reversal(NamedTuple):
    """In one `part` of the runs, `winner` beats `loser`, although it does not in all of them."""

    part: Hashable
    winner: Hashable
    loser: Hashable
    winning: float
    losing: float


def reversals(
    by_part: pd.DataFrame,
    pooled: pd.Series,
    higher_is_better: bool = True,
    about: Collection[Hashable] | None = None,
) -> list[Reversal]:
    """Return the widest reversal in each part that has one.

    `by_part` has a row for each part, such as a data set, and a column for each level that is
    compared. `pooled` has each level's value over all parts. With `about`, only pairs that
    include one of those levels count.
    """
    levels, sign = pooled.index, 1 if higher_is_better else -1
    named = np.ones(len(levels), bool) if about is None else levels.isin(about)
    overall = sign * pooled.to_numpy(dtype=float)
    no_better = (overall[:, None] <= overall) & (named[:, None] | named)
    found = []
    for part, row in by_part.reindex(columns=levels).iterrows():
        values = row.to_numpy(dtype=float)
        gaps = np.nan_to_num(sign * (values[:, None] - values)) * no_better
        a, b = np.unravel_index(gaps.argmax(), gaps.shape)
        if gaps[a, b] > 1e-9 * abs(values[a]):
            found.append(Reversal(part, levels[a], levels[b], values[a], values[b]))
    return found


def disagreement(
    factor: str,
    cases: list[Reversal],
    name: Callable[[Hashable], str],
    values: Callable[[float, float], Iterable[str]],
) -> str:
    """Say that the levels of `factor` disagree, in a sentence that begins with a space.

    It gives the widest case and names the other parts. `name` words a level that is compared, and
    `values` words the two results. With no cases, the sentence is empty.
    """
    if not cases:
        return ""
    widest = max(cases, key=lambda case: abs(case.winning - case.losing))
    results = " against ".join(values(widest.winning, widest.losing))
    text = (
        f" The {FACTORS[factor].plural} disagree: {name(widest.winner)} beats {name(widest.loser)} "
        f"{where(factor, [widest.part])} ({results})"
    )
    if others := [case.part for case in cases if case is not widest]:
        text += f", and the order also changes {where(factor, others)}"
    return f"{text}."


def counts(noun: str, winning: float, losing: float) -> tuple[str, str]:
    """Word two counts for `disagreement`, as in "71 runs against 24"."""
    return counted(int(winning), noun), f"{losing:,.0f}"
