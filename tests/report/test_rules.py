"""Every rule has two controls: made-up runs where its claim is true, and where it is false."""

from dataclasses import replace

import numpy as np
import pytest

from kmexp.report.paper import placement
from kmexp.report.paper.claims import verdicts
from kmexp.report.paper.grid import Grid
from kmexp.report.paper.rules import CLAIMS, PRINTED_DUNN

ALL = slice(None)
S1, S2, S3, S4 = range(4)
EUCLIDEAN, MANHATTAN, CHEBYSHEV, CANBERRA = range(4)
K9, K12, K15, K18, K21 = range(5)
JUDGES = {claim.number: claim.judge for claim in CLAIMS}


def made_up(high=None, right=None, runs=10, recomputed=1.0):
    """Every cell has the same values and wrong runs, but for those made `high` or `right`."""
    dunn = np.tile(np.linspace(1, 1.1, 10), (4, 4, 5, runs // 10))
    missed = np.ones_like(dunn)
    if high is not None:
        dunn[high] += 1
    if right is not None:
        missed[right] = 0
    return Grid(dunn, missed, recomputed)


def ranked(recomputed):
    """The runs on S1 score 1 to 200."""
    dunn = np.arange(1.0, 801).reshape(4, 4, 5, 10)
    return Grid(dunn, dunn, recomputed)


def dunn_on(place):
    """On one set Dunn ignores which runs are right, and then it detects them perfectly."""
    right = (place, ALL, K15, slice(3, 7))
    return made_up(right=right), made_up(high=right, right=right)


FIRST_AT_15 = (S1, MANHATTAN, K15, 0)
# Each claim's runs in which it is true, and then those in which it is false.
CONTROLS = {
    "1": (made_up((ALL, ALL, K12)), made_up((ALL, MANHATTAN))),
    "2": (made_up((ALL, EUCLIDEAN, K12)), made_up((ALL, CANBERRA, K12))),
    "3": (made_up((S1, ALL, K12)), made_up((S1, ALL, K15)), made_up((S1, ALL, K18))),
    "4a": (made_up((S2, ALL, K15)), made_up((S2, ALL, K12))),
    "4b": (made_up((S3, ALL, K15)), made_up((S3, ALL, K18))),
    "4c": (made_up((S4, ALL, K15)), made_up((S4, ALL, K21))),
    "5": (made_up((ALL, slice(CANBERRA))), made_up((slice(S4), slice(CANBERRA)))),
    "6": (made_up(right=(S1, CANBERRA, K15, 2)), made_up(), made_up(right=(S1, ALL, K15, 2))),
    "7": (made_up(FIRST_AT_15), made_up(FIRST_AT_15, FIRST_AT_15)),
    "8": (made_up((slice(S4), MANHATTAN)), made_up((ALL, MANHATTAN))),
    "9": (made_up((S1, CHEBYSHEV, K15, 0)), made_up((S1, CANBERRA, K15, 0))),
    "10a": dunn_on(S1),
    "10b": dunn_on(S2),
    "10c": dunn_on(S3),
    "10d": dunn_on(S4),
    "11a": (ranked(PRINTED_DUNN), ranked(PRINTED_DUNN / 10)),
    "11b": (ranked(30), ranked(19), ranked(41)),
    "12a": (made_up(right=(ALL, CANBERRA, K15)), made_up(right=(S3, MANHATTAN, K15))),
    "12b": (made_up(right=(ALL, ALL, K15, 0)), made_up(right=(S1, CANBERRA, K15))),
    "13": (made_up((S4, CHEBYSHEV)), made_up((S1, CHEBYSHEV)), made_up((S4, ALL))),
}


@pytest.mark.parametrize("number", JUDGES)
def test_a_rule_holds_where_its_claim_is_true(number):
    assert JUDGES[number](CONTROLS[number][0]).holds is True


@pytest.mark.parametrize("number", JUDGES)
def test_a_rule_fails_where_its_claim_is_false(number):
    assert {JUDGES[number](grid).holds for grid in CONTROLS[number][1:]} == {False}


def test_canberra_takes_no_part_in_claim_8():
    assert JUDGES["8"](made_up((ALL, CANBERRA))).holds


def test_opposite_effects_on_two_sets_do_not_cancel_in_claim_12():
    grid = made_up(right=([S1, S4], [EUCLIDEAN, MANHATTAN], K15))
    assert JUDGES["12a"](grid).holds is False


def test_a_peak_names_the_metrics_that_put_it_elsewhere():
    grid = made_up((S2, slice(CANBERRA), K15))
    grid.dunn[S2, CANBERRA, K18] += 1
    holds, evidence = JUDGES["4a"](grid)
    assert holds
    assert evidence.endswith("but at 18 under canberra")


def test_only_a_tenth_of_the_printed_value_is_a_lost_zero():
    assert "lost a zero" in JUDGES["11a"](ranked(PRINTED_DUNN / 10)).evidence
    assert "lost a zero" not in JUDGES["11a"](ranked(PRINTED_DUNN / 9)).evidence


def test_a_claim_that_the_runs_cannot_test_is_untested():
    table = verdicts(replace(made_up(), recomputed=np.nan)).set_index("claim")
    untested = table.index[table["verdict"] == "untested"]
    assert list(untested) == ["10a", "10b", "10c", "10d", "11a", "11b"]


def test_a_verdict_names_the_one_run_that_it_rests_on():
    grid = made_up((S1, CHEBYSHEV, K15, 3))
    grid.dunn[S2, CANBERRA, K15, :5] += 0.2
    assert verdicts(grid).set_index("claim").loc["9", "rests_on"] == "run 4"
    grid.dunn[S1, CHEBYSHEV, K15, 6] += 1
    assert verdicts(grid).set_index("claim").loc["9", "rests_on"] == ""


@pytest.mark.parametrize(
    ("true_in", "verdict"),
    [(20, "holds"), (17, "usually holds"), (12, "undecided"), (2, "usually fails"), (0, "fails")],
)
def test_the_verdict_follows_the_share_of_repeats(true_in, verdict):
    grid = made_up((S2, ALL, K15, slice(10 * true_in)), runs=200)
    row = verdicts(grid).set_index("claim").loc["4a"]
    assert (row["held"], row["repeats"], row["verdict"]) == (true_in, 20, verdict)


def test_dunn_is_judged_within_each_metric_and_across_them():
    grid = made_up((S1, EUCLIDEAN, K15, 0), right=(S1, [EUCLIDEAN, CANBERRA], K15, 0))
    grid.dunn[S1, CANBERRA, K15, 0] = 0
    table = placement.section(grid).files["tables/placement.csv"].dropna()
    assert table.set_index("metric")["auc"].to_dict() == {"all": 0.5, "euclidean": 1, "canberra": 0}
