import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import confint_noncentrality

from kmexp.report import stats


def groups_of(table, factor, value):
    return [rows[value].to_numpy() for _, rows in table.groupby(factor)]


@pytest.mark.parametrize("name", ["AtmWtAg", "SiRstv", "SmLs01", "SmLs04", "SmLs07"])
def test_one_way_gives_nists_certified_values(shared, name):
    path = shared / "reference" / "nist_anova" / f"{name}.dat"
    header = path.read_text(encoding="ascii")
    df, ss, _, f = map(float, re.search(r"Between \w+ +(\d.*)", header)[1].split())
    df_error, ss_error, _ = map(float, re.search(r"Within \w+ +(\d.*)", header)[1].split())
    r_squared = float(re.search(r"R-Squared +(\S+)", header)[1])
    test = stats.one_way(groups_of(pd.DataFrame(np.loadtxt(path, skiprows=60)), 0, 1))
    # SmLs07's values lose all but four digits on the way into a float.
    tolerance = 1e-4 if name == "SmLs07" else 1e-9
    assert (test.df, test.df_error) == (df, df_error)
    assert [test.statistic, test.eta_squared] == pytest.approx([f, r_squared], rel=tolerance)
    assert [test.ss, test.ss_error] == pytest.approx([ss, ss_error], rel=tolerance, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_one_way_and_trend_equal_scipy_on_unequal_groups(seed):
    random = np.random.RandomState(seed)
    table = pd.DataFrame({"k": random.choice([2.0, 3.0, 7.0], 50), "y": random.lognormal(size=50)})
    groups = groups_of(table, "k", "y")
    test = stats.one_way(groups)
    assert (test.statistic, test.p) == pytest.approx(tuple(scipy_stats.f_oneway(*groups)))
    line = scipy_stats.linregress(table["k"], table["y"])
    test = stats.trend(table["k"].to_numpy(), table["y"].to_numpy())
    assert (test.p, test.eta_squared) == pytest.approx((line.pvalue, line.rvalue**2))


def test_identical_runs_give_no_test():
    assert not stats.one_way([np.full(3, 0.1), np.full(3, 0.7)]).defined
    assert np.isnan(stats.one_way([np.full(3, 0.1), np.full(3, 0.1)]).p)
    assert stats.welch([np.full(3, 0.1), np.array([1.0, 2.0])]) == {}


def test_the_interval_of_eta_squared_equals_statsmodels():
    test = stats.FTest(ss=30.0, df=3, ss_error=100.0, df_error=96)
    shifts = confint_noncentrality(test.statistic, (3, 96))
    assert test.eta_interval() == pytest.approx(tuple(shifts / (shifts + 100)), rel=1e-3)
    assert stats.FTest(0.1, 3, 100.0, 96).eta_interval()[0] == 0


@pytest.mark.parametrize("df", [1, 4, 199, 2000])
@pytest.mark.parametrize("df_error", [1, 30, 400, 80_000])
def test_the_interval_is_found_for_any_size_of_effect(df, df_error):
    for ss in 0, 1e-6, 0.01, 0.4, 1, 7, 1000:
        test = stats.FTest(ss, df, 1.0, df_error)
        low, high = test.eta_interval()
        assert 0 <= low <= test.eta_squared <= high < 1


def test_the_interval_holds_its_estimate_in_a_huge_study():
    test = stats.FTest(ss=30.0, df=3, ss_error=100.0, df_error=1_000_000)
    low, high = test.eta_interval()
    assert test.eta_squared - 0.005 < low < test.eta_squared < high < test.eta_squared + 0.005


def test_repeated_measures_equal_statsmodels():
    cube = np.random.RandomState(0).lognormal(size=(2, 3, 4, 5))
    cells = pd.MultiIndex.from_product(map(range, cube.shape), names=["a", "b", "c", "run"])
    table = pd.DataFrame({"y": cube.ravel()}, cells).reset_index()
    expected = AnovaRM(table, "y", "run", ["a", "b", "c"]).fit().anova_table
    tests = stats.repeated_measures(cube, ["a", "b", "c"])
    assert len(tests) == len(expected)
    for term, test in tests.items():
        row = expected.loc[term.replace(" × ", ":")]
        assert [test.statistic, test.df, test.df_error, test.p] == pytest.approx(list(row))


def test_sphericity_is_that_of_the_double_centered_covariance():
    values = np.random.RandomState(0).normal(size=(4, 12)) * [[1], [1], [2], [9]]
    centering = np.eye(4) - 1 / 4
    covariance = centering @ np.cov(values) @ centering
    expected = np.trace(covariance) ** 2 / (3 * np.square(covariance).sum())
    assert stats.repeated_measures(values, ["a"])["a"].sphericity == pytest.approx(expected)


def test_an_effect_that_every_run_repeats_exactly_gives_no_test():
    values = np.add.outer([0.1, 0.2, 0.7], [0.3, 0.5, 1.1, 1.7])
    assert not stats.repeated_measures(values, ["a"])["a"].defined


def test_pairs_are_scipys_paired_tests_corrected():
    means = np.random.RandomState(1).normal([[0], [0.5], [3]], size=(3, 8))
    pairs = [(0, 1), (0, 2), (1, 2)]
    table = stats.paired_comparisons(means, pairs)
    tests = [scipy_stats.ttest_rel(means[a], means[b]) for a, b in pairs]
    holm = multipletests([test.pvalue for test in tests], method="holm")[1]
    assert list(table["p_holm"]) == pytest.approx(holm)
    intervals = [test.confidence_interval(1 - 0.05 / 3) for test in tests]
    assert table[["low", "high"]].to_numpy() == pytest.approx(np.array(intervals))


def test_shares_have_wilson_intervals():
    table = stats.with_shares(pd.DataFrame({"hits": [0, 77, 100], "of": 100}), "hits", "of")
    for row in table.itertuples():
        expected = scipy_stats.binomtest(row.hits, 100).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(tuple(expected), abs=1e-12)


def test_rank_correlation_skips_missing_values_and_constants():
    x, y = np.random.RandomState(2).randint(5, size=(2, 30)).astype(float)
    x[3] = np.nan
    expected = scipy_stats.spearmanr(x, y, nan_policy="omit").statistic
    assert stats.rank_correlation(x, y) == pytest.approx(expected)
    assert np.isnan(stats.rank_correlation(x, np.ones(30)))


@pytest.mark.parametrize("seed", range(3))
def test_auc_is_scikit_learns_with_ties(seed):
    random = np.random.RandomState(seed)
    values, right = random.randint(6, size=40).astype(float), random.rand(40) < 0.3
    assert stats.auc(values[right], values[~right]) == pytest.approx(roc_auc_score(right, values))
    assert np.isnan(stats.auc(values[:0], values))


@pytest.mark.parametrize("seed", range(3))
def test_friedman_is_scipys_with_ties(seed):
    scores = np.random.RandomState(seed).randint(4, size=(9, 5)) + np.arange(5) // 3
    expected = scipy_stats.friedmanchisquare(*scores.T).pvalue
    assert stats.friedman(scores) == pytest.approx(expected)


def test_friedman_takes_two_methods_and_total_ties():
    # With two methods it is the sign test in its normal form: 8 wins of 8 give χ² = 8.
    assert stats.friedman(np.tile([1.0, 2.0], (8, 1))) == pytest.approx(scipy_stats.chi2.sf(8, 1))
    assert stats.friedman(np.ones((8, 3))) == 1


def test_the_highest_score_ranks_first_and_ties_share_a_rank():
    assert list(stats.mean_ranks(np.array([[9, 5, 5], [9, 1, 2]]))) == [1, 2.75, 2.25]


def test_the_critical_difference_of_two_methods_is_a_normal_quantile():
    assert stats.critical_difference(25, 2) == pytest.approx(1.959964 / 5)
