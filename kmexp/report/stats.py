"""Analysis of variance and intervals, on plain arrays.

Sums of squares come from group means, so 80,000 runs need no design matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.proportion import proportion_confint

from kmexp.core.engine.arrays import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class FTest:
    """A term's sum of squares against the error's."""

    ss: float
    df: int
    ss_error: float
    df_error: int

    @property
    def defined(self) -> bool:
        # Identical runs leave an error of mere rounding, against which anything is significant.
        return self.df > 0 and self.df_error > 0 and self.ss_error > 1e-20 * self.ss

    @property
    def statistic(self) -> float:
        return (self.ss / self.df) / (self.ss_error / self.df_error) if self.defined else np.nan

    @property
    def p(self) -> float:
        return float(stats.f.sf(self.statistic, self.df, self.df_error))

    @property
    def eta_squared(self) -> float:
        """The share of variance explained; partial, in a model with other terms."""
        return self.ss / (self.ss + self.ss_error) if self.defined else np.nan

    def eta_interval(self) -> tuple[float, float]:
        """The 95% interval for `eta_squared`, by inverting the noncentral F distribution."""
        statistic, count = self.statistic, self.df + self.df_error + 1

        def bound(level: float) -> float:
            def excess(shift: float) -> float:
                below = special.ncfdtr(self.df, self.df_error, shift, statistic)
                # Far into either tail, SciPy gives NaN for what is 0 or 1.
                return float(shift < statistic * self.df if np.isnan(below) else below) - level

            if excess(0) <= 0:
                return 0.0
            shift = optimize.brentq(excess, 0, 10 * statistic * self.df + 100, rtol=1e-10)
            return shift / (shift + count)

        if not statistic * self.df < 1e8:  # undefined, or past the distribution's accurate range
            return np.nan, np.nan
        return bound(1 - ALPHA / 2), bound(ALPHA / 2)


def one_way(groups: Sequence[Floats]) -> FTest:
    # Taking one value off keeps the digits of data far from zero, and makes constant data exact.
    groups = [group - groups[0][0] for group in groups]
    grand_mean = np.concatenate(groups).mean()
    between = sum(len(group) * (group.mean() - grand_mean) ** 2 for group in groups)
    within = sum(len(group) * group.var() for group in groups)
    return FTest(between, len(groups) - 1, within, sum(map(len, groups)) - len(groups))


def trend(x: Floats, y: Floats) -> FTest:
    """The straight line of y on x."""
    x, y = x - x.mean(), y - y[0]
    y = y - y.mean()
    line = x * (x * y).sum() / (x * x).sum()
    return FTest(np.square(line).sum(), 1, np.square(y - line).sum(), len(y) - 2)


def welch(groups: Sequence[Floats]) -> dict[str, float]:
    """Welch's test, which allows unequal variances. Empty if a group has no variance."""
    if min(np.ptp(group) for group in groups) == 0:
        return {}
    test = anova_oneway(groups, use_var="unequal")
    return {
        "df": test.df_num,
        "df_error": test.df_denom,
        "statistic": test.statistic,
        "p": test.pvalue,
    }


def kruskal(groups: Sequence[Floats]) -> dict[str, float]:
    """The Kruskal–Wallis test, on ranks, with its effect size H / (n − 1)."""
    test = stats.kruskal(*groups)
    return {
        "df": len(groups) - 1,
        "statistic": float(test.statistic),
        "p": float(test.pvalue),
        "eta_squared": float(test.statistic) / (sum(map(len, groups)) - 1),
    }


def blocked_factorial(cube: Floats, factors: Sequence[str]) -> dict[str, FTest]:
    """Every main effect and interaction of a complete grid whose last axis is the block.

    In a complete grid the terms are orthogonal: each is the mean, over the other axes, of what
    the terms before it have left.
    """
    block = len(factors)
    terms = [term for size in range(block) for term in combinations(range(block), size + 1)]
    rest = cube - cube.flat[0]
    rest -= rest.mean()
    found = {}
    for term in [*terms, (block,)]:
        effect = rest.mean(axis=tuple(set(range(cube.ndim)) - set(term)), keepdims=True)
        rest -= effect
        name = " × ".join([*factors, "run"][axis] for axis in term)
        df = int(np.prod([cube.shape[axis] - 1 for axis in term]))
        found[name] = (float(np.square(effect).mean() * cube.size), df)
    df_error = cube.size - 1 - sum(df for _, df in found.values())
    ss_error = float(np.square(rest).sum())
    return {name: FTest(ss, df, ss_error, df_error) for name, (ss, df) in found.items()}


def paired_comparisons(means: Floats, pairs: Sequence[tuple[int, int]]) -> pd.DataFrame:
    """Paired t tests between rows of `means` (levels by runs).

    p is corrected by Holm's method and the intervals by Bonferroni's, so all hold together.
    """
    first, second = np.transpose(pairs)
    gaps = means[first] - means[second]
    runs = gaps.shape[1]
    gap, spread = gaps.mean(axis=1), gaps.std(axis=1, ddof=1)
    spread[spread <= 1e-10 * np.abs(means).max()] = np.nan  # the same gap in every run: no test
    error = spread / np.sqrt(runs)
    p = 2 * stats.t.sf(np.abs(gap / error), runs - 1)
    margin = error * stats.t.isf(ALPHA / 2 / len(pairs), runs - 1)
    return pd.DataFrame(
        {
            "difference": gap,
            "low": gap - margin,
            "high": gap + margin,
            "d_z": gap / spread,
            "p_holm": _holm(p),
        }
    )


def _holm(p: Floats) -> Floats:
    """As statsmodels' `multipletests`, which spends 0.2 s on each call collecting garbage."""
    order = np.argsort(p)  # missing values come last, and so stay missing and spoil no other
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def with_shares(table: pd.DataFrame, hits: str, tries: str) -> pd.DataFrame:
    """`table` with the share `hits` / `tries` and its 95% Wilson interval."""
    low, high = proportion_confint(table[hits], table[tries], alpha=ALPHA, method="wilson")
    share = table[hits] / table[tries]
    # Rounding must not put a share of 0 or 1 outside its own interval.
    return table.assign(share=share, low=np.minimum(low, share), high=np.maximum(high, share))


def rank_correlation(x: Floats, y: Floats) -> float:
    """Spearman's rho over the pairs that have both values; NaN if either side is constant."""
    both = ~(np.isnan(x) | np.isnan(y))
    if not both.any() or np.ptp(x[both]) == 0 or np.ptp(y[both]) == 0:
        return np.nan
    return float(np.corrcoef(stats.rankdata(x[both]), stats.rankdata(y[both]))[0, 1])


def mean_ranks(scores: Floats) -> Floats:
    """Return each method's mean rank. `scores` is [block, method], and the highest ranks first."""
    means: Floats = stats.rankdata(-scores, axis=1).mean(axis=0)
    return means


def friedman(scores: Floats) -> float:
    """Return p of Friedman's test, corrected for ties. `scores` is [block, method].

    SciPy's own function refuses two methods, and gives no answer if they tie in every block.
    """
    methods = scores.shape[1]
    ranks = stats.rankdata(scores, axis=1) - (methods + 1) / 2
    if not ranks.any():
        return 1.0
    statistic = (methods - 1) * np.square(ranks.sum(axis=0)).sum() / np.square(ranks).sum()
    return float(stats.chi2.sf(statistic, methods - 1))
