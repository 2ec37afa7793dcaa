"""A sentence that pools runs must say where its order does not hold. The runs are made up."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kmexp.errors import KmexpError
from kmexp.report.contents import build
from kmexp.report.reversals import reversals
from kmexp.study.config import IndexFacts

METRICS = ["euclidean", "manhattan"]
DUNN, LOWER = IndexFacts("dunn", "Dunn", True), IndexFacts("mine", "mine", False)


def made_up(sets="abc", metrics=METRICS, ks=(3,), indices=(DUNN,), **columns):
    """Results whose true k is 3. Each keyword is a column, as a function of a run's row."""
    cells = product(sets, metrics, ks, ["random"], ["mean"], range(1, 11))
    runs = pd.DataFrame(cells, columns=["dataset", "metric", "k", "init", "center", "run"])
    noise = np.random.RandomState(0).normal(0, 0.01, len(runs))
    runs = runs.assign(sse=1.0, cost=1.0, dunn=1 + noise, ari=0.9 + noise, centroid_index=0)
    for name, value in columns.items():
        runs[name] = runs.apply(value, axis=1)
    return SimpleNamespace(
        runs=runs,
        indices={index.name: index for index in indices},
        true_k=lambda _: 3,
        config=SimpleNamespace(datasets=[]),
    )


def findings(part, results, **options):
    return " ".join(build(part, results, **options).findings)


def gain(**by_set):
    """Dunn, with this much added to Manhattan's on each set."""
    return lambda run: run.dunn + (run.metric == "manhattan") * by_set[run.dataset]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("higher", [True, False])
def test_reversals_are_those_that_comparing_every_pair_finds(seed, higher):
    table = pd.DataFrame(np.random.RandomState(seed).randint(1, 5, (4, 3)), columns=list("xyz"))
    pooled, sign = table.mean(), 1 if higher else -1
    expected = {
        part
        for part, a, b in product(table.index, table, table)
        if sign * pooled[a] <= sign * pooled[b] and sign * table[a][part] > sign * table[b][part]
    }
    assert {case.part for case in reversals(table, pooled, higher)} == expected


def test_the_best_level_comes_with_the_sets_on_which_it_loses():
    text = findings("anova", made_up(dunn=gain(a=0.5, b=0.5, c=-0.2)))
    assert "best for manhattan. The data sets disagree: euclidean beats manhattan on c (" in text


def test_sets_that_agree_are_not_said_to_disagree():
    assert "disagree" not in findings("anova", made_up(dunn=gain(a=0.5, b=0.5, c=0.5)))
    text = findings("anova", made_up(dunn=gain(a=0.5, b=0.5, c=0.1)))
    assert text.endswith("best for manhattan. The size of the effect depends on the data set.")


def test_effects_that_cancel_are_not_left_as_no_effect():
    text = findings("anova", made_up(dunn=gain(a=0.3, b=-0.3, c=0)))
    assert "does not clearly depend on the metric" in text
    assert "The data sets disagree: " in text


def test_a_reversal_within_the_noise_is_called_so():
    text = findings("anova", made_up("abcdef", dunn=gain(**dict.fromkeys("abcdef", 0.003))))
    assert text.endswith("The order changes between data sets, but that may be chance.")


def test_noise_alone_has_no_best_level():
    assert "best" not in findings("anova", made_up("abcdef"))


def test_sets_with_their_own_scales_and_values_of_k_do_not_drown_an_effect():
    results = made_up(ks=(2, 3), dunn=gain(a=0.1, b=0.1, c=0.1))
    runs = results.runs
    runs.loc[runs["dataset"] == "c", ["k", "dunn"]] += 100
    table = build("anova", results).files["anova.csv"].set_index(["term", "model"])
    means = runs.groupby(["run", "metric"])["dunn"].mean().unstack()
    paired = stats.ttest_rel(*means.to_numpy().T).statistic ** 2
    assert table.loc[("metric", "factorial"), "statistic"] == pytest.approx(paired)
    assert table.loc[("metric", "one-way"), "p"] > 0.9
    assert findings("anova", results).startswith("Dunn depends on the metric")


def test_the_table_of_pairs_says_where_a_difference_changes_its_sign():
    pairs = build("anova", made_up(dunn=gain(a=0.5, b=-0.1, c=-0.2))).files["tables/pairs.csv"]
    assert list(pairs["reversed"]) == ["on b and c"]


def test_the_best_k_comes_with_the_metrics_that_prefer_another():
    def dunn(run):
        return {("euclidean", 3): 3, ("manhattan", 4): 2}.get((run.metric, run.k), 1)

    part = build("boxplots", made_up("a", ks=(2, 3, 4), dunn=dunn))
    assert "best at k = 3 on a" in part.findings[0]
    assert "The metrics disagree on the best k of a." in part.findings[0]
    assert list(part.blocks[-1].content["exceptions"]) == ["4 under manhattan"]


def test_the_worst_method_overall_is_credited_where_it_wins():
    right = {"euclidean": {"a": 2, "b": 9, "c": 9}, "manhattan": {"a": 7, "b": 1, "c": 1}}
    results = made_up(centroid_index=lambda run: int(run.run > right[run.metric][run.dataset]))
    found, misplaced = build("start_league", results).findings
    assert "67% of the runs of euclidean, down to 30% for manhattan" in found
    assert "manhattan beats euclidean on a (7 runs against 2)." in found
    assert "23.3% for manhattan and 11.1% for euclidean" in misplaced
    assert "manhattan beats euclidean on a (10.0% against 26.7%)." in misplaced


@pytest.fixture
def league():
    """k-means solves a to d, where Dunn picks the true k. On e and f only the other index does."""
    results = made_up(
        "abcdef",
        ["euclidean"],
        (2, 3, 4),
        (DUNN, LOWER),
        ari=lambda run: (0.9 if run.dataset < "e" else 0.4) - 0.1 * abs(run.k - 3),
        dunn=lambda run: float(run.k == (3 if run.dataset < "e" else 2)),
        mine=lambda run: float(run.k != (4 if run.dataset < "d" else 3)),
    )
    return build("index_league", results)


def test_the_sets_that_k_means_can_solve_are_shown_apart(league):
    table = league.files["tables/indices_by_group.csv"].set_index(["group", "index"])
    assert table[["right", "cases", "mean_rank"]].T.to_dict("list") == {
        ("fair", "dunn"): [4, 4, 1.125],
        ("fair", "mine"): [1, 4, 1.875],
        ("other", "mine"): [2, 2, 1],
        ("other", "dunn"): [0, 2, 2],
    }
    assert table.loc[("fair", "dunn"), "friedman_p"] == pytest.approx(stats.chi2.sf(3, 1))
    fair, other = league.findings
    assert "4 sets that k-means can solve, the true k is picked most often by Dunn" in fair
    assert "other 2 sets, the true k is picked most often by mine" in other


def test_the_league_of_all_sets_is_kept_too(league):
    table = league.files["tables/indices.csv"]
    assert dict(zip(table["index"], table["right"], strict=True)) == {"dunn": 4, "mine": 3}


def test_any_column_is_tested_in_its_own_direction_and_file():
    results = made_up(centroid_index=lambda run: run.run % 3 + 2 * (run.metric == "euclidean"))
    part = build("anova", results, column="centroid_index")
    groups = [own for _, own in results.runs.groupby("metric")["centroid_index"]]
    one_way = part.files["anova-centroid_index.csv"].iloc[0]
    assert [one_way["statistic"], one_way["p"]] == pytest.approx(list(stats.f_oneway(*groups)))
    assert "Its mean is best for manhattan." in part.findings[0]
    assert "anova.csv" not in part.files


def test_a_study_with_no_index_tests_the_ari():
    assert findings("anova", made_up(indices=())).startswith("ARI ")


def test_an_unknown_column_is_refused_with_a_near_one():
    with pytest.raises(KmexpError, match="centroid_index"):
        build("anova", made_up(), column="centroid")
