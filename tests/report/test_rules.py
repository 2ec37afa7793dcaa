"""Each rule on made-up grids where its answer is plain, both ways."""

import numpy as np
import pytest

from kmexp.report.paper.rules import CLAIMS, PRINTED_DUNN, Repeat

ALL = slice(None)
EUCLIDEAN, MANHATTAN, CHEBYSHEV, CANBERRA = range(4)
K9, K12, K15, K18, K21 = range(5)
JUDGES = {claim.number: claim.judge for claim in CLAIMS}


def flat():
    """The same ten values in every cell, and one center misplaced in every run."""
    dunn = np.broadcast_to(np.linspace(1, 1.1, 10), (4, 4, 5, 10)).copy()
    return Repeat(dunn, np.ones_like(dunn), recomputed=1.0)


def holds(number, repeat):
    return JUDGES[number](repeat)[0]


@pytest.mark.parametrize(
    ("number", "raised", "expected"),
    [
        ("1", (ALL, ALL, K12), True),
        ("1", (ALL, MANHATTAN), False),
        ("2", (ALL, EUCLIDEAN, K12), True),
        ("2", (ALL, CANBERRA, K12), False),
        ("3", (0, ALL, K12), True),
        ("3", (0, ALL, K15), False),
        ("4a", (1, ALL, K15), True),
        ("4b", (2, ALL, K18), False),
        ("4c", (3, ALL, K15), True),
        ("5", (ALL, slice(3)), True),
        ("5", (slice(3), slice(3)), False),
        ("8", (slice(3), MANHATTAN), True),
        ("8", (ALL, CANBERRA), True),
        ("8", (ALL, MANHATTAN), False),
        ("9", (0, CHEBYSHEV, K15, 0), True),
        ("9", (0, CANBERRA, K15, 0), False),
    ],
)
def test_rules_on_dunn(number, raised, expected):
    repeat = flat()
    repeat.dunn[raised] += 1
    assert holds(number, repeat) == expected


def test_only_canberra_right_needs_canberra_and_no_other():
    repeat = flat()
    assert not holds("6", repeat)
    repeat.centroid_index[0, CANBERRA, K15, 2] = 0
    assert holds("6", repeat)
    repeat.centroid_index[0, MANHATTAN, K15, 2] = 0
    assert not holds("6", repeat)


def test_the_highest_dunn_is_judged_by_its_own_centers():
    repeat = flat()
    repeat.dunn[0, 1, 2, 3] = 9
    assert holds("7", repeat)
    repeat.centroid_index[0, 1, 2, 3] = 0
    assert not holds("7", repeat)


def test_dunn_says_much_when_it_follows_the_placement():
    repeat = flat()
    repeat.centroid_index[:] = np.arange(5)[:, None]
    assert holds("10", repeat)
    repeat.dunn[:] -= repeat.centroid_index
    assert not holds("10", repeat)


def test_the_printed_value_and_rank():
    dunn = np.arange(1.0, 801).reshape(4, 4, 5, 10)
    assert holds("11a", Repeat(dunn, dunn, PRINTED_DUNN))
    held, evidence = JUDGES["11a"](Repeat(dunn, dunn, PRINTED_DUNN / 10))
    assert not held
    assert "lost a zero" in evidence
    assert [holds("11b", Repeat(dunn, dunn, value)) for value in (19, 30, 41)] == [
        False,
        True,
        False,
    ]
