"""`kmexp.KMeans`, checked against scikit-learn's own."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster, config_context
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kmexp
from kmexp import KMeans, KmexpError

CLOUD = np.random.RandomState(0).normal(size=(2000, 3))
BLOBS, CLASSES = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10], [10, 10]], random_state=0)


@pytest.mark.parametrize("settings", [{}, {"n_clusters": "auto", "metric": "manhattan"}], ids=str)
def test_scikit_learns_own_checks_pass(settings):
    outcomes = check_estimator(KMeans(**settings), on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


def test_the_common_parameters_have_scikit_learns_defaults():
    assert cluster.KMeans().get_params().items() <= KMeans().get_params().items()


@pytest.mark.parametrize(
    "settings", [{}, {"tol": 0}, {"tol": 0.01}, {"max_iter": 1}, {"max_iter": 4}], ids=str
)
def test_the_same_start_gives_scikit_learns_fit(settings):
    ours, theirs = (
        kind(6, init=CLOUD[:6], n_init=1, **settings).fit(CLOUD)
        for kind in (KMeans, cluster.KMeans)
    )
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_array_equal(ours.labels_, theirs.labels_, strict=True)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    new = CLOUD[:50] + 1
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new))
    assert ours.score(new) == pytest.approx(theirs.score(new))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("metric", "scipy_name"),
    [("manhattan", "cityblock"), ("chebyshev", "chebyshev"), ("pearson", "correlation")],
)
def test_other_metrics_agree_with_scipy(metric, scipy_name, dtype):
    points = CLOUD[:300].astype(dtype)
    model = KMeans(4, metric=metric, random_state=0).fit(points)
    distances = cdist(points, model.cluster_centers_, scipy_name)
    assert model.cluster_centers_.dtype == dtype
    np.testing.assert_allclose(model.transform(points), distances, atol=1e-6)
    np.testing.assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())
    assert model.score(points) == pytest.approx(-model.inertia_)


def test_every_kind_of_random_state_is_obeyed():
    def inertia(random_state):
        return KMeans(8, random_state=random_state).fit(CLOUD).inertia_

    assert inertia(1) == inertia(np.int64(1)) != inertia(2)
    assert inertia(np.random.RandomState(1)) == inertia(np.random.RandomState(1))
    moving = np.random.RandomState(1)
    assert inertia(moving) != inertia(moving)
    assert inertia(None) != inertia(None)
    same = KMeans(8, tol=0, random_state=3).fit(CLOUD)
    assert same.inertia_ == kmexp.kmeans(CLOUD, 8, init="kmeans++", seed=3).sse


@pytest.mark.parametrize(("n_init", "calls"), [("auto", 10), (3, 3)])
def test_a_function_makes_each_start_and_the_best_is_kept(n_init, calls):
    starts = []

    def init(X, n_clusters, random_state):
        starts.append(X[random_state.choice(len(X), n_clusters, replace=False)])
        return starts[-1]

    model = KMeans(8, init=init, n_init=n_init, tol=0, random_state=0).fit(CLOUD)
    assert len(starts) == calls
    assert model.inertia_ == min(kmexp.kmeans(CLOUD, 8, init=start).sse for start in starts)


def test_auto_finds_the_groups_despite_a_wild_value():
    model = KMeans("auto", random_state=0).fit(np.vstack([BLOBS, [1e6, 0]]))
    assert (model.n_clusters, model.n_clusters_, model.verdict_) == ("auto", 4, "groups")
    assert adjusted_rand_score(CLASSES, model.labels_[:-1]) == 1
    np.testing.assert_array_equal(model.predict(BLOBS), model.labels_[:-1])
    assert model.set_params(n_clusters=2).fit(BLOBS).verdict_ is None


def test_auto_takes_every_feature_as_given():
    points = np.column_stack([np.arange(300), np.ones(300), BLOBS * 1000])
    model = KMeans("auto", random_state=0).fit(points)
    means = [points[model.labels_ == label].mean(axis=0) for label in range(4)]
    np.testing.assert_allclose(model.cluster_centers_, means)


def test_too_few_distinct_points_warn_as_in_scikit_learn():
    with pytest.warns(ConvergenceWarning, match="2 distinct"):
        model = KMeans(3).fit([[1], [1], [5], [5]])
    assert model.cluster_centers_.shape == (3, 1)
    assert model.cluster_centers_[model.labels_].ravel().tolist() == [1, 1, 5, 5]


def test_it_works_in_a_pipeline_a_search_and_a_pickle():
    table = pd.DataFrame(BLOBS, columns=["a", "b"], index=np.arange(300) * 2)
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0)).set_output(
        transform="pandas"
    )
    grid = {"kmeans__n_clusters": [2, 4, 6], "kmeans__metric": ["euclidean", "manhattan"]}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2).fit(table, CLASSES)
    assert search.best_params_["kmeans__n_clusters"] == 4
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.predict(table), search.best_estimator_[-1].labels_)
    assert list(copy[-1].feature_names_in_) == ["a", "b"]
    assert list(copy.transform(table)) == ["kmeans0", "kmeans1", "kmeans2", "kmeans3"]
    assert copy.transform(table).index.equals(table.index)


def test_a_pipeline_scores_with_metadata_routing_and_still_refuses_weights():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(KMeans(4, random_state=0)).fit(BLOBS)
        assert pipeline.score(BLOBS) == pytest.approx(-pipeline[-1].inertia_)
        with pytest.raises(ValueError, match="sample_weight"):
            pipeline.score(BLOBS, sample_weight=np.ones(300))


def test_what_is_not_supported_is_refused():
    model = KMeans(2).fit(BLOBS, sample_weight=None)
    for method in model.fit, model.fit_predict, model.fit_transform, model.score:
        with pytest.raises(KmexpError, match="sample_weight"):
            method(BLOBS, sample_weight=np.ones(300))
    for method in model.fit, model.predict, model.transform, model.score:
        with pytest.raises(TypeError, match="Sparse"):
            method(sparse.csr_array(BLOBS))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_clusters", 0), ("n_clusters", "many"), ("n_init", 0), ("max_iter", 0), ("tol", -1)],
        *[("algorithm", "fast"), ("metric", "near"), ("init", "best"), ("center", "mode")],
        *[("random_state", -1), ("random_state", "x"), ("threads", 0)],
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises(KmexpError, match=name):
        KMeans().set_params(**{name: value}).fit(BLOBS)


def test_only_verbose_speaks(caplog):
    KMeans(4).fit(BLOBS)
    assert "inertia" not in caplog.text
    KMeans(4, verbose=1).fit(BLOBS)
    assert "inertia" in caplog.text


def test_without_scikit_learn_one_message_names_the_extra():
    code = (
        "import sys; sys.modules['sklearn'] = None; from kmexp import *; from kmexp import KMeans"
    )
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert error.count("Traceback") == 1
    assert "kmexp[sklearn]" in error.splitlines()[-1]


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[1] / "docs/scikit-learn.md").read_text(encoding="utf-8")
    names = {}
    for block in page.split("```python\n")[1:]:
        exec(block.partition("```")[0], names)
    assert names["chosen"].n_clusters_ == 4
