"""The paper's claims, each with the rule that decides it from runs of the paper's grid."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.report.paper.grid import KS, METRICS, SETS, TRUE_K, Grid
from kmexp.report.stats import ALPHA, FTest, auc, friedman, one_way, p_value
from kmexp.wording import listing

PRINTED_DUNN = 0.022450103
_AT_TRUE_K = KS.index(TRUE_K)
_CHEBYSHEV = METRICS.index("chebyshev")


class Outcome(NamedTuple):
    holds: bool | None  # None means that these runs cannot test the claim.
    evidence: str


@dataclass(frozen=True)
class Claim:
    """A claim and its rule. One that is `about_ten_runs` would change its meaning with more."""

    number: str
    statement: str
    rule: str
    judge: Callable[[Grid], Outcome]
    about_ten_runs: bool = False


def _by_set(values: Iterable[float]) -> str:
    return f"{listing(f'{value:.2f}' for value in values)} on S1–S4"


def _effect_of_k(dunn: Floats) -> FTest:
    return one_way([dunn[:, :, k].ravel() for k in range(len(KS))])


def _k_matters(grid: Grid) -> Outcome:
    p = _effect_of_k(grid.dunn).p
    return Outcome(p < ALPHA, p_value(p))


def _more_without_canberra(grid: Grid) -> Outcome:
    with_it, without = _effect_of_k(grid.dunn), _effect_of_k(grid.dunn[:, :-1])
    # In a large study both values of p round to 0, and F decides.
    return Outcome(
        bool((without.p, -without.statistic) < (with_it.p, -with_it.statistic)),
        f"F = {with_it.statistic:.2f} ({p_value(with_it.p)}) with Canberra, "
        f"{without.statistic:.2f} ({p_value(without.p)}) without",
    )


def _peak(name: str, accepted: tuple[int, ...], grid: Grid) -> Outcome:
    by_metric = grid.dunn[SETS.index(name)].mean(axis=2)
    means = by_metric.mean(axis=0)
    peak = KS[means.argmax()]
    evidence = f"highest at k = {peak}: {means.max():.3g}"
    if peak != TRUE_K:
        evidence += f", against {means[_AT_TRUE_K]:.3g} at 15"
    if others := [
        f"{KS[own.argmax()]} under {metric}"
        for metric, own in zip(METRICS, by_metric, strict=True)
        if (KS[own.argmax()] in accepted) != (peak in accepted)
    ]:
        evidence += f"; but at {listing(others)}"
    return Outcome(peak in accepted, evidence)


def _canberra_lowest(grid: Grid) -> Outcome:
    means = grid.dunn.mean(axis=(2, 3))
    ratios = means[:, -1] / means[:, :-1].min(axis=1)
    return Outcome(bool((ratios < 1).all()), f"its mean over the next lowest is {_by_set(ratios)}")


def _only_canberra_right(grid: Grid) -> Outcome:
    right = (grid.centroid_index[0] == 0).sum(axis=(1, 2))
    shown = ", ".join(f"{metric} {count}" for metric, count in zip(METRICS, right, strict=True))
    return Outcome(bool(right[-1] and not right[:-1].any()), f"right runs: {shown}")


def _highest_is_wrong(grid: Grid) -> Outcome:
    best = np.unravel_index(grid.dunn[0].argmax(), grid.dunn[0].shape)
    missed = grid.centroid_index[0][best]
    return Outcome(
        bool(missed > 0),
        f"Dunn {grid.dunn[0][best]:.3g} ({METRICS[best[0]]}, k = {KS[best[1]]}, "
        f"run {best[2] + 1}) has centroid index {missed:.0f}",
    )


def _none_dominates(grid: Grid) -> Outcome:
    means = grid.dunn.mean(axis=(2, 3))
    wins = [
        f"{METRICS[a]} beats {METRICS[b]} by {gains.min():.1%} to {gains.max():.1%}"
        for a, b in permutations(range(3), 2)
        if ((gains := means[:, a] / means[:, b] - 1) > 0).all()
    ]
    return Outcome(not wins, f"on all four sets, {listing(wins or ['none beats another'])}")


def _chebyshev_varies_most(grid: Grid) -> Outcome:
    variances = grid.dunn[:, :, _AT_TRUE_K].var(axis=2, ddof=1)
    spread = np.sqrt(variances.mean(axis=0))
    shown = ", ".join(f"{metric} {sd:.3g}" for metric, sd in zip(METRICS, spread, strict=True))
    sets = [SETS[place].upper() for place in np.flatnonzero(variances.argmax(1) == _CHEBYSHEV)]
    return Outcome(
        bool(spread.argmax() == _CHEBYSHEV),
        f"standard deviations: {shown}; set by set, it is highest on {listing(sets or ['none'])}",
    )


def _says_little(name: str, grid: Grid) -> Outcome:
    dunn, right = grid.dunn[SETS.index(name)], grid.centroid_index[SETS.index(name)] == 0
    if np.isnan(area := auc(dunn[right], dunn[~right])):
        return Outcome(None, "no run is right")
    return Outcome(area < 0.75, f"AUC {area:.2f}; right runs: {right.sum():,} of {right.size:,}")


def _printed_value(grid: Grid) -> Outcome:
    if np.isnan(grid.recomputed):
        return Outcome(None, "it needs the points of S1")
    ours, printed = f"{grid.recomputed:.8g}", f"{PRINTED_DUNN:.8g}"
    evidence = f"the paper prints {printed} and kmexp finds {ours}"
    if f"{grid.recomputed * 10:.8g}" == printed:
        evidence += ": the same eight digits, so the paper has lost a zero"
    return Outcome(ours == printed, evidence)


def _printed_rank(grid: Grid) -> Outcome:
    if np.isnan(grid.recomputed):
        return Outcome(None, "it needs the points of S1")
    s1 = grid.dunn[0]
    # A run that found the same clustering ties with it, whatever its last bits.
    ours, printed = (int((s1 < v * (1 - 1e-9)).sum()) for v in (grid.recomputed, PRINTED_DUNN))
    return Outcome(
        20 <= ours * 200 / s1.size + 1 <= 40,
        f"{ours:,} of {s1.size:,} runs score below the recomputed value, {printed:,} below the "
        "printed",
    )


def _no_bearing(metrics: int, grid: Grid) -> Outcome:
    missed = grid.centroid_index[:, :metrics, _AT_TRUE_K]
    gaps = np.ptp(missed.mean(axis=2), axis=1)
    p = np.array([friedman(own.T) for own in missed])
    bearing = (p < ALPHA / len(SETS)) & (gaps >= 0.25)
    clear = [SETS[place].upper() for place in np.flatnonzero(p < ALPHA / len(SETS))]
    return Outcome(
        not bearing.any(),
        f"the widest gap is {_by_set(gaps)}, and significant on {listing(clear or ['none'])}",
    )


def _chebyshev_gains(grid: Grid) -> Outcome:
    means = grid.dunn.mean(axis=(2, 3))
    ratios = means[:, _CHEBYSHEV] / means[:, :_CHEBYSHEV].mean(axis=1)
    slope = np.polyfit(range(len(SETS)), ratios, 1)[0]
    return Outcome(bool(slope > 1e-9), f"that ratio is {_by_set(ratios)}")


CLAIMS = (
    Claim("1", "k affects Dunn", "one-way ANOVA of Dunn by k gives p < 0.05", _k_matters),
    Claim("2", "More so without Canberra", "that p falls without Canberra", _more_without_canberra),
    Claim(
        "3",
        "On S1 a smaller k beats 15",
        "S1's mean Dunn is highest at a k below 15",
        partial(_peak, "s1", (9, 12)),
    ),
    *(
        Claim(
            f"4{letter}",
            f"On {name.upper()} Dunn peaks at 15",
            f"{name.upper()}'s mean Dunn is highest at k = 15",
            partial(_peak, name, (TRUE_K,)),
        )
        for letter, name in zip("abc", SETS[1:], strict=True)
    ),
    Claim("5", "Canberra scores lowest", "its mean Dunn is lowest on every set", _canberra_lowest),
    Claim(
        "6",
        "On S1 only Canberra placed all centers right",
        "on S1, Canberra has a right run and no other metric does",
        _only_canberra_right,
        about_ten_runs=True,
    ),
    Claim(
        "7",
        "S1's highest Dunn is a wrong clustering",
        "that run's centroid index is above 0",
        _highest_is_wrong,
        about_ten_runs=True,
    ),
    Claim(
        "8",
        "Canberra aside, no metric dominates",
        "none of the three has a higher mean Dunn than another on all four sets",
        _none_dominates,
    ),
    Claim(
        "9",
        "Chebyshev varies most at k = 15",
        "its variance of Dunn at k = 15, pooled within sets, is the highest of the four",
        _chebyshev_varies_most,
    ),
    *(
        Claim(
            f"10{letter}",
            f"On {name.upper()} Dunn says little about right placement",
            f"over all of {name.upper()}'s runs, the AUC of Dunn for right runs is below 0.75",
            partial(_says_little, name),
        )
        for letter, name in zip("abcd", SETS, strict=True)
    ),
    Claim(
        "11a",
        f"S1's visual best has Dunn {PRINTED_DUNN}",
        "Canberra on S1, started from the true centers, gives that value to eight digits",
        _printed_value,
    ),
    Claim(
        "11b",
        "S1's visual best is about 30th worst of 200",
        "the recomputed value ranks 20th to 40th from the bottom of every 200 runs on S1",
        _printed_rank,
    ),
    *(
        Claim(
            number,
            f"{scope}, the metric has no bearing on placement",
            f"on no set do the {count} metrics' mean centroid indices at k = 15 differ by 0.25 or "
            "more with p < 0.05 / 4 in Friedman's test",
            partial(_no_bearing, count),
        )
        for number, scope, count in (("12a", "Canberra aside", 3), ("12b", "With Canberra", 4))
    ),
    Claim(
        "13",
        "Chebyshev gains from S1 to S4",
        "its mean Dunn over that of Euclidean and Manhattan has a rising trend from S1 to S4",
        _chebyshev_gains,
    ),
)
