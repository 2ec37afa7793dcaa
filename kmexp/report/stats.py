"""Analysis of variance, rank tests and intervals, on plain arrays.

The sums of squares come from group means, so that 80,000 runs need no design matrix.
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
    """An F test, which compares a term's sum of squares with that of its error.

    `sphericity` is Greenhouse and Geisser's ε. It is below 1 if some differences between a
    repeated measure's levels vary more than others.
    """

    ss: float
    df: int
    ss_error: float
    df_error: int
    sphericity: float = np.nan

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
    def p_corrected(self) -> float:
        """The value of p with both degrees of freedom multiplied by `sphericity`."""
        df, df_error = self.df * self.sphericity, self.df_error * self.sphericity
        return float(stats.f.sf(self.statistic, df, df_error))

    @property
    def eta_squared(self) -> float:
        """The share of variance explained. It is partial in a model with other terms."""
        return self.ss / (self.ss + self.ss_error) if self.defined else np.nan

    def eta_interval(self) -> tuple[float, float]:
        """Return the 95% interval of the true share, from the noncentral F distribution.

        Chance alone gives `eta_squared` about df / (df + df_error), so the estimate of a weak
        effect can lie above that interval. The interval is then widened to hold it.
        """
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
        return min(bound(1 - ALPHA / 2), self.eta_squared), max(bound(ALPHA / 2), self.eta_squared)


def p_value(p: float) -> str:
    """Write p as in a sentence: "p = 0.0038" or "p < 0.0001"."""
    digits = 4 if round(p, 3) == ALPHA else 2  # The reader must see on which side of it p lies.
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.{digits}g}"


def one_way(groups: Sequence[Floats]) -> FTest:
    """Test whether the groups' means differ, by the classic one-way analysis of variance."""
    # Taking one value off keeps the digits of data far from zero, and makes constant data exact.
    groups = [group - groups[0][0] for group in groups]
    grand_mean = np.concatenate(groups).mean()
    between = sum(len(group) * (group.mean() - grand_mean) ** 2 for group in groups)
    within = sum(len(group) * group.var() for group in groups)
    return FTest(between, len(groups) - 1, within, sum(map(len, groups)) - len(groups))


def trend(x: Floats, y: Floats) -> FTest:
    """Test the slope of the straight line that is fitted to y as a function of x."""
    x, y = x - x.mean(), y - y[0]
    y = y - y.mean()
    line = x * (x * y).sum() / (x * x).sum()
    return FTest(np.square(line).sum(), 1, np.square(y - line).sum(), len(y) - 2)


def welch(groups: Sequence[Floats]) -> dict[str, float]:
    """Run Welch's test, which allows unequal variances. It needs some variance in every group."""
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
    """Run the Kruskal–Wallis test, which uses ranks. Its effect size is H / (n − 1)."""
    test = stats.kruskal(*groups)
    return {
        "df": len(groups) - 1,
        "statistic": float(test.statistic),
        "p": float(test.pvalue),
        "eta_squared": float(test.statistic) / (sum(map(len, groups)) - 1),
    }


def repeated_measures(cube: Floats, factors: Sequence[str]) -> dict[str, FTest]:
    """Test every main effect and interaction of a complete grid, whose last axis is the run.

    Each term is tested against its own interaction with the run. The terms of a complete grid
    are orthogonal, so each is found by averaging over the other axes and centering along its own.
    """
    axes, runs = range(len(factors)), cube.shape[-1]
    cube = cube - cube.flat[0]
    tests = {}
    for term in (term for size in axes for term in combinations(axes, size + 1)):
        effects = cube.mean(axis=tuple(set(axes) - set(term)), keepdims=True)
        for axis in term:
            effects = effects - effects.mean(axis=axis, keepdims=True)
        effects = effects.reshape(-1, runs)
        effect = effects.mean(axis=1, keepdims=True)
        errors = effects - effect
        ss, ss_error = (float(np.square(part).mean() * cube.size) for part in (effect, errors))
        if ss_error <= 1e-24 * np.square(cube).sum():  # Only rounding is left.
            ss_error = 0.0
        df = int(np.prod([cube.shape[axis] - 1 for axis in term]))
        name = " × ".join(factors[axis] for axis in term)
        sphericity = _sphericity(errors, df) if ss_error else np.nan
        tests[name] = FTest(ss, df, ss_error, df * (runs - 1), sphericity)
    return tests


def _sphericity(errors: Floats, df: int) -> float:
    variances = np.square(np.linalg.svd(errors / np.abs(errors).max(), compute_uv=False))
    return float(variances.sum() ** 2 / (df * np.square(variances).sum()))


def paired_comparisons(means: Floats, pairs: Sequence[tuple[int, int]]) -> pd.DataFrame:
    """Run a paired t test between each pair of rows of `means`, which is [level, run].

    Holm's method corrects p and Bonferroni's corrects the intervals, so that all hold together.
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
    """Correct p as statsmodels' `multipletests` does, without its 0.2 s of garbage collection."""
    order = np.argsort(p)  # missing values come last, and so stay missing and spoil no other
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def with_shares(table: pd.DataFrame, hits: str, tries: str) -> pd.DataFrame:
    """Add the columns share (`hits` / `tries`), low and high (its 95% Wilson interval)."""
    count = table[tries].where(table[tries] > 0)
    low, high = proportion_confint(table[hits], count, alpha=ALPHA, method="wilson")
    share = table[hits] / count
    # Rounding must not put a share of 0 or 1 outside its own interval.
    return table.assign(share=share, low=np.minimum(low, share), high=np.maximum(high, share))


def rank_correlation(x: Floats, y: Floats) -> float:
    """Return Spearman's ρ over the pairs that have both values, or NaN if a side is constant."""
    both = ~(np.isnan(x) | np.isnan(y))
    if not both.any() or np.ptp(x[both]) == 0 or np.ptp(y[both]) == 0:
        return np.nan
    return float(np.corrcoef(stats.rankdata(x[both]), stats.rankdata(y[both]))[0, 1])


def auc(first: Floats, second: Floats) -> float:
    """Return the chance that a value of `first` exceeds one of `second`. Ties count as half."""
    if not (len(first) and len(second)):
        return np.nan
    ranks = stats.rankdata(np.concatenate([first, second]))[: len(first)]
    return float((ranks.mean() - (len(first) + 1) / 2) / len(second))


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


def critical_difference(blocks: int, methods: int) -> float:
    """Return the least gap between two mean ranks that is significant in Nemenyi's test."""
    reach = stats.studentized_range.isf(ALPHA, methods, np.inf)
    return float(reach * np.sqrt(methods * (methods + 1) / (12 * blocks)))
