"""The measures behind the choice, against plain versions of them."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

import kmexp
from kmexp.selection.blanks import filled
from kmexp.selection.ladder import Ladder, _merged
from kmexp.selection.valleys import valley_count
from kmexp.selection.wild import wild_rows


def valleys(points, k):
    fit = kmexp.kmeans(points, k)
    return valley_count(points, fit.labels, fit.centers)


@pytest.mark.parametrize("gap", [0.0, 3.0, 4.0, 12.0])
def test_the_valley_between_two_gaussians_has_the_depth_of_their_density(gap):
    labels = np.arange(200_000) % 2
    centers = np.array([[0, 0], [gap or 1.6, 0]])
    points = np.random.RandomState(0).normal(size=(200_000, 2))
    points += centers[labels] if gap else centers.mean(axis=0)

    # The counting window is a Gaussian too, so it only adds to the variance.
    def density(place):
        peaks = centers[:, 0] if gap else centers[:, 0].mean()
        return np.exp(-0.5 * (place - peaks) ** 2 / (1 + (0.1 * centers[1, 0]) ** 2)).sum()

    peak, halfway = density(0), density(centers[1, 0] / 2)
    found = valley_count(points, cdist(points, centers).argmin(axis=1), centers)
    assert found == pytest.approx(2 * (peak - halfway) / (peak + halfway), abs=0.02)


@pytest.mark.parametrize(("features", "k"), [(2, 9), (3, 20), (10, 6), (30, 3)])
def test_k_means_digs_no_valleys_in_a_gaussian_cloud(features, k):
    assert valleys(np.random.RandomState(0).normal(size=(1500, features)), k) < 0


def test_merging_is_wards():
    points = np.random.RandomState(0).normal(size=(40, 3))
    labels = fcluster(linkage(points, "ward"), 5, "maxclust")
    expected = sorted(points[labels == label].mean(axis=0).tolist() for label in range(1, 6))
    assert np.allclose(sorted(_merged(points, np.ones(40, int), 5).tolist()), expected)


def test_a_ladders_fit_does_not_depend_on_what_was_asked_before():
    points = np.random.RandomState(0).uniform(size=(500, 2))
    asked = Ladder(points, 60, seed=0)
    assert [asked[k].sse for k in (40, 3, 22)][-1] == Ladder(points, 60, seed=0)[22].sse


def test_a_blank_is_filled_from_a_similar_row():
    values = np.array([[0, 1], [0.1, np.nan], [9, 50], [np.nan, 49]])
    assert filled(values).tolist() == [[0, 1], [0.1, 1], [9, 50], [9, 49]]


def test_only_rows_without_company_are_wild():
    values = np.random.RandomState(0).normal(size=(500, 3))
    values[:8] += 40
    values[100, 0], values[200, 2] = 1e4, -60
    assert wild_rows(values).tolist() == [100, 200]
