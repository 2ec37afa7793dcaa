import numpy as np
import pytest
from sklearn.preprocessing import minmax_scale, scale

from kmexp.data.scaling import SCALES, scaling_for
from kmexp.errors import KmexpError

POINTS = np.random.default_rng(0).normal([0, -50, 1e6], [1, 10, 100], (99, 3))


@pytest.mark.parametrize("size", [1, 1e-200, 1e200])
@pytest.mark.parametrize(("name", "reference"), [("standard", scale), ("minmax", minmax_scale)])
def test_scales_match_scikit_learn_at_any_size(name, reference, size):
    scaled = scaling_for(POINTS * size, name).apply(POINTS * size)
    assert np.allclose(scaled, reference(POINTS), atol=1e-9)


@pytest.mark.parametrize("name", SCALES)
def test_undo_restores_the_units(name):
    scaling = scaling_for(POINTS, name)
    assert np.allclose(scaling.undo(scaling.apply(POINTS)), POINTS, rtol=1e-12)


@pytest.mark.parametrize("name", ["standard", "minmax"])
def test_a_constant_feature_becomes_zero(name):
    points = np.tile([0.1, 0.0], (99, 1))
    assert not scaling_for(points, name).apply(points).any()


def test_none_changes_nothing_and_a_typo_gets_a_hint():
    assert np.array_equal(scaling_for(POINTS, "none").apply(POINTS), POINTS)
    with pytest.raises(KmexpError, match="Did you mean 'standard'"):
        scaling_for(POINTS, "standart")
