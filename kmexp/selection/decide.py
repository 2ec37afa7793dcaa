"""The rule: whether the rows fall into groups, and which scaling and k show them best."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from kmexp.core.engine.threads import spread
from kmexp.core.indices.agreement import ari
from kmexp.selection.choice import GROUPS, NO_GROUPS, NOT_ROUND
from kmexp.selection.search import Search, Trial
from kmexp.selection.shapes import cuts_across_parts
from kmexp.selection.stability import stabilities
from kmexp.selection.views import View

_LEAST_MERIT = math.log(1.5)
_SAME_PARTITION = 0.98  # an ARI
_FEW = 4  # values of k among which slices are chosen
_MERIT = attrgetter("merit")


class Decision(NamedTuple):
    verdict: str
    k: int
    search: Search  # of the view that was chosen
    best: Trial  # over all views and every k, whichever were asked for


def decide(views: Sequence[View], ks: Sequence[int] | None, seed: int) -> Decision:
    """The verdict is on the data, whatever `ks` allows. None allows every k."""
    searches = spread(lambda view: Search(view, seed), views)
    best = max((search.best for search in searches), key=_MERIT)
    verdict = _verdict(best)
    if verdict != NO_GROUPS:
        allowed = [best] if ks is None or best.k in ks else [s.at(k) for s in searches for k in ks]
        if chosen := max(filter(None, allowed), key=_MERIT, default=None):
            return Decision(verdict, chosen.k, _plainest(searches, chosen), best)
    # One cloud has no merit to go by. Logarithms, if offered, keep the largest amounts from ruling.
    plain = searches[-1] if views[-1].preparation.scale == "log" else searches[0]
    k = _most_stable(plain, range(2, plain.view.distinct + 1), seed)
    return Decision(
        verdict, k if ks is None or k in ks else _most_stable(plain, ks, seed), plain, best
    )


def _verdict(best: Trial) -> str:
    if cuts_across_parts(best):
        return NOT_ROUND
    by_chance = best.k / math.sqrt(len(best.labels) / best.k)  # small clusters always have gaps
    has_valleys = best.valleys * best.elbow > by_chance
    return GROUPS if has_valleys and best.merit > _LEAST_MERIT else NO_GROUPS


def _plainest(searches: Sequence[Search], chosen: Trial) -> Search:
    """The first search that finds the same clusters, since then a plainer scaling does as well."""

    def agrees(search: Search) -> bool:
        if search.view is chosen.view:
            return True
        trial = search.at(chosen.k)
        if trial is None or len(trial.labels) != len(chosen.labels):
            return False
        return ari(trial.labels, chosen.labels) >= _SAME_PARTITION

    return next(filter(agrees, searches))


def _most_stable(search: Search, ks: Sequence[int], seed: int) -> int:
    few = sorted(k for k in ks if k > 1)[:_FEW] or [1]
    labels = {k: trial.labels for k in few if (trial := search.at(k))}
    stability = stabilities(search.view.points, labels, seed) if len(few) > 1 else {}
    return max(few, key=lambda k: stability.get(k, -1))
