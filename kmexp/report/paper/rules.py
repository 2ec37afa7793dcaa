"""The paper's claims, each with the rule that decides it from one repeat of the paper's grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import permutations

import numpy as np

from kmexp.core.engine.arrays import Floats
from kmexp.report.stats import ALPHA, friedman, one_way, rank_correlation
from kmexp.wording import listing

SETS = ("s1", "s2", "s3", "s4")
METRICS = ("euclidean", "manhattan", "chebyshev", "canberra")
KS = (9, 12, 15, 18, 21)
RUNS = 10
TRUE_K = 15
PRINTED_DUNN = 0.022450103

Outcome = tuple[bool, str]  # whether the claim holds, and the evidence


@dataclass(frozen=True, eq=False)
class Repeat:
    """The paper's 800 fits. The arrays' axes are set, metric, k and run."""

    dunn: Floats
    centroid_index: Floats
    recomputed: float  # Dunn on S1 under Canberra, from the true centers


@dataclass(frozen=True)
class Claim:
    number: str
    statement: str
    rule: str
    judge: Callable[[Repeat], Outcome]


def _p_of_k(dunn: Floats) -> float:
    return one_way([dunn[:, :, k].ravel() for k in range(len(KS))]).p


def _k_matters(repeat: Repeat) -> Outcome:
    p = _p_of_k(repeat.dunn)
    return p < ALPHA, f"p = {p:.3g}"


def _more_without_canberra(repeat: Repeat) -> Outcome:
    with_it, without = _p_of_k(repeat.dunn), _p_of_k(repeat.dunn[:, :-1])
    return without < with_it, f"p = {with_it:.3g} with Canberra, {without:.3g} without"


def _peak(name: str, accepted: tuple[int, ...], repeat: Repeat) -> Outcome:
    means = repeat.dunn[SETS.index(name)].mean(axis=(0, 2))
    peak = KS[means.argmax()]
    beside = "" if peak == TRUE_K else f", against {means[KS.index(TRUE_K)]:.3g} at 15"
    return peak in accepted, f"highest at k = {peak}: {means.max():.3g}{beside}"


def _canberra_lowest(repeat: Repeat) -> Outcome:
    means = repeat.dunn.mean(axis=(2, 3))
    ratios = means[:, -1] / means[:, :-1].min(axis=1)
    shown = listing(f"{ratio:.2f}" for ratio in ratios)
    return bool((ratios < 1).all()), f"its mean is {shown} times the lowest other one on S1–S4"


def _only_canberra_right(repeat: Repeat) -> Outcome:
    right = (repeat.centroid_index[0] == 0).sum(axis=(1, 2))
    shown = ", ".join(f"{metric} {count}" for metric, count in zip(METRICS, right, strict=True))
    return bool(right[-1] and not right[:-1].any()), f"runs with centroid index 0: {shown}"


def _highest_is_wrong(repeat: Repeat) -> Outcome:
    best = np.unravel_index(repeat.dunn[0].argmax(), repeat.dunn[0].shape)
    missed = repeat.centroid_index[0][best]
    return bool(missed > 0), (
        f"Dunn {repeat.dunn[0][best]:.3g} ({METRICS[best[0]]}, k = {KS[best[1]]}, "
        f"run {best[2] + 1}) has centroid index {missed:.0f}"
    )


def _none_dominates(repeat: Repeat) -> Outcome:
    means = repeat.dunn.mean(axis=(2, 3))
    wins = [
        f"{METRICS[a]} beats {METRICS[b]}"
        for a, b in permutations(range(3), 2)
        if (means[:, a] > means[:, b]).all()
    ]
    return not wins, f"{listing(wins or ['none beats another'])} on all four sets"


def _chebyshev_varies_most(repeat: Repeat) -> Outcome:
    spread = np.sqrt(repeat.dunn[:, :, KS.index(TRUE_K)].var(axis=2, ddof=1).mean(axis=0))
    shown = ", ".join(f"{metric} {sd:.3g}" for metric, sd in zip(METRICS, spread, strict=True))
    return METRICS[spread.argmax()] == "chebyshev", f"standard deviations: {shown}"


def _says_little(repeat: Repeat) -> Outcome:
    rhos = [
        rank_correlation(dunn.ravel(), -missed.ravel())
        for dunn, missed in zip(repeat.dunn, repeat.centroid_index, strict=True)
    ]
    shown = listing(f"{rho:.2f}" for rho in rhos)
    return bool(np.mean(rhos) < 0.3), f"mean ρ = {np.mean(rhos):.2f}, from {shown} on S1–S4"


def _printed_value(repeat: Repeat) -> Outcome:
    ours, printed = f"{repeat.recomputed:.8g}", f"{PRINTED_DUNN:.8g}"
    slipped = f"{repeat.recomputed * 10:.8g}" == printed
    remark = ": the same eight digits, so the paper has lost a zero" if slipped else ""
    return ours == printed, f"the paper prints {printed} and kmexp finds {ours}{remark}"


def _printed_rank(repeat: Repeat) -> Outcome:
    ours, printed = (
        # A run that found the same clustering ties with it, whatever its last bits.
        int((repeat.dunn[0] < value * (1 - 1e-9)).sum())
        for value in (repeat.recomputed, PRINTED_DUNN)
    )
    evidence = f"{ours} of 200 runs score below the recomputed value, {printed} below the printed"
    return 20 <= ours + 1 <= 40, evidence


def _no_bearing(metrics: int, repeat: Repeat) -> Outcome:
    missed = repeat.centroid_index[:, :metrics, KS.index(TRUE_K)]
    gaps = np.ptp(missed.mean(axis=2), axis=1)
    clear = np.array([friedman(own.T) < ALPHA / len(SETS) for own in missed])
    return not (clear & (gaps >= 0.25)).any(), f"gaps of {listing(gaps.round(2))} on S1–S4"


def _chebyshev_gains(repeat: Repeat) -> Outcome:
    means = repeat.dunn.mean(axis=(2, 3))
    ratios = means[:, 2] / means[:, :2].mean(axis=1)
    slope = np.polyfit(range(len(SETS)), ratios, 1)[0]
    return bool(slope > 1e-9), f"ratios of {listing(ratios.round(2))} on S1–S4"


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
        "Only Canberra placed all centers right",
        "on S1, Canberra reaches centroid index 0 and no other metric does",
        _only_canberra_right,
    ),
    Claim(
        "7",
        "S1's highest Dunn is a wrong clustering",
        "that run's centroid index is above 0",
        _highest_is_wrong,
    ),
    Claim(
        "8",
        "None of the other three metrics dominates",
        "none of them has a higher mean Dunn than another on all four sets",
        _none_dominates,
    ),
    Claim(
        "9",
        "Chebyshev varies most at k = 15",
        "its variance of Dunn at k = 15, pooled within sets, is the highest of the four",
        _chebyshev_varies_most,
    ),
    Claim(
        "10",
        "Dunn says little about right placement",
        "Spearman's ρ of Dunn with a low centroid index, averaged over the sets, is below 0.3",
        _says_little,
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
        "the recomputed value ranks 20th to 40th from the bottom of S1's runs",
        _printed_rank,
    ),
    *(
        Claim(
            number,
            f"The metric has no bearing on right placement, {scope}",
            "on no set do the metrics' mean centroid indices at k = 15 differ by 0.25 or more "
            "with p < 0.05 / 4 in Friedman's test",
            partial(_no_bearing, metrics),
        )
        for number, scope, metrics in (("12a", "Canberra aside", 3), ("12b", "Canberra too", 4))
    ),
    Claim(
        "13",
        "Chebyshev improves from S1 to S4",
        "its mean Dunn, over that of Euclidean and Manhattan, has a rising trend from S1 to S4",
        _chebyshev_gains,
    ),
)
