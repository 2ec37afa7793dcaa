"""The statistical models, applied to a study's runs. Each test is a row of anova.csv."""

from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kmexp.core.engine.arrays import Floats
from kmexp.report import stats
from kmexp.report.blocks import NotApplicable
from kmexp.report.runs import factors, varied, where, without_truth

_MOST_LEVELS_FOR_ALL_PAIRS = 8  # With more levels, only neighbours are compared.

Row = dict[str, Any]


class CompleteGrid(NamedTuple):
    """`values` has an axis for each factor in `levels`, and a last one for the run."""

    values: Floats
    levels: dict[str, pd.Index]

    def means(self, *kept: str) -> Floats:
        """Average over all but these axes, which come in the order given and may include "run"."""
        axes = [[*self.levels, "run"].index(name) for name in kept]
        leading = np.moveaxis(self.values, axes, range(len(axes)))
        means: Floats = leading.mean(axis=tuple(range(len(axes), leading.ndim)))
        return means


def comparable(runs: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Return the runs that can test a factor.

    The start `truth` runs only at the true k, so its effect would mix with that of k.
    """
    from_truth = runs["init"] == "truth"
    if factor == "init" and from_truth.any():
        return runs[from_truth.groupby([runs["dataset"], runs["k"]]).transform("any")]
    return without_truth(runs)


def one_factor(runs: pd.DataFrame, factor: str, column: str) -> list[Row]:
    """Run the tests that look at one factor and take all runs as independent."""
    runs = comparable(runs, factor)
    groups = [values.to_numpy(float) for _, values in runs.groupby(factor, sort=False)[column]]
    classic = stats.one_way(groups)
    if not classic.defined:
        return []
    rows = [_row(classic, model="one-way")]
    if factor == "k":
        line = stats.trend(runs["k"].to_numpy(float), runs[column].to_numpy(float))
        rows.append(_row(line, model="trend"))
    return [
        *rows,
        {"model": "Welch", **stats.welch(groups)},
        {"model": "Kruskal–Wallis", **stats.kruskal(groups)},
    ]


def averaged_over_k(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Average each run over its set's values of k. A run that lacks one of them is left out."""
    keys = [*(factor for factor in factors(runs) if factor != "k"), "run"]
    means = runs.groupby(keys, sort=False)[column].agg(["mean", "size"])
    whole = means["size"] == means.groupby("dataset")["size"].transform("max")
    return means.loc[whole, "mean"].rename(column).reset_index()


def complete_grid(runs: pd.DataFrame, column: str) -> CompleteGrid:
    """Arrange the runs that have a value in every setting, or say why there are too few."""
    runs = runs[runs["init"] != "truth"]  # It exists only at the true k, and ignores the seed.
    coded = {factor: pd.factorize(runs[factor]) for factor in [*varied(runs), "run"]}
    levels = {factor: names for factor, (_, names) in coded.items() if factor != "run"}
    if not set(levels) - {"dataset"}:
        raise NotApplicable("They need random starts at several values of k or in several metrics.")
    shape = [len(names) for _, names in coded.values()]
    if len(runs.drop_duplicates(factors(runs))) < np.prod(shape[:-1]):
        raise NotApplicable("They need a value for every combination of the grid's settings.")
    values = np.full(shape, np.nan)
    values[tuple(codes for codes, _ in coded.values())] = runs[column]
    values = values[..., ~np.isnan(values).any(axis=tuple(range(len(levels))))]
    if values.shape[-1] < 2:
        raise NotApplicable("They need two or more runs that have a value in every setting.")
    return CompleteGrid(values, levels)


def factorial(grid: CompleteGrid) -> list[Row]:
    """Test every factor and interaction, with the runs as repeated measures."""
    tests = stats.repeated_measures(grid.values, list(grid.levels))
    return [_row(test, rows="all", model="factorial", term=term) for term, test in tests.items()]


def pairs(grid: CompleteGrid) -> pd.DataFrame:
    """Compare the levels of each factor in pairs, and say where a difference changes its sign."""
    tables = []
    for factor, names in grid.levels.items():
        if factor == "dataset":
            continue
        places = range(len(names))
        few = len(names) <= _MOST_LEVELS_FOR_ALL_PAIRS
        compared = list(combinations(places, 2) if few else pairwise(places))
        named = [(factor, str(names[a]), str(names[b])) for a, b in compared]
        table = pd.DataFrame(named, columns=["factor", "first", "second"])
        table = table.join(stats.paired_comparisons(grid.means(factor, "run"), compared))
        tables.append(table.assign(reversed=[_reversed(grid, factor, *pair) for pair in compared]))
    return pd.concat(tables, ignore_index=True)


def _reversed(grid: CompleteGrid, factor: str, first: int, second: int) -> str:
    places = []
    for other, names in grid.levels.items():
        if other != factor:
            means = grid.means(factor, other)
            gaps = means[first] - means[second]
            if (against := gaps * np.sign(gaps.mean()) < -1e-9 * np.abs(means[first])).any():
                places.append(where(other, names[against]))
    return "; ".join(places)


def _row(test: stats.FTest, **names: str) -> Row:
    low, high = test.eta_interval()
    values = ("ss", "df", "ss_error", "df_error", "statistic", "p", "p_corrected", "eta_squared")
    return {**names, **{v: getattr(test, v) for v in values}, "eta_low": low, "eta_high": high}
