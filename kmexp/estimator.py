"""`kmexp.KMeans`, a scikit-learn estimator over kmexp's k-means."""

import logging
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kmexp.core.engine.arrays import Floats, Ints, Points
from kmexp.core.engine.blas import single_threaded_blas
from kmexp.core.engine.counts import as_count
from kmexp.core.engine.threads import ranges, spread, using
from kmexp.core.geometry.metrics import metric_named
from kmexp.core.geometry.space import Space
from kmexp.core.kmeans.fit import Init, KMeansResult, fit_kmeans
from kmexp.core.kmeans.objectives import loss_of
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError, unknown_name
from kmexp.limits import reporting_memory


class MissingExtraError(KmexpError, ImportError):
    """scikit-learn is not installed, or is too old."""


try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError:
    raise MissingExtraError(
        "kmexp.KMeans needs scikit-learn 1.7 or later, which the extra kmexp[sklearn] brings. "
        "Install it: pip install --upgrade scikit-learn"
    ) from None

_ALGORITHMS = ("lloyd", "elkan")
_TERMS_PER_VALUE = 64  # This keeps each task of `transform` small enough to stay in the cache.


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """K-means clustering, with the interface of `sklearn.cluster.KMeans`.

    Sample weights and sparse input are refused.

    Parameters
    ----------
    n_clusters : int or "auto"
        The number of clusters. "auto" chooses it as `kmexp.fit` does, on the features as given.
    init : str, array of shape (n_clusters, n_features) or callable
        "k-means++", "random", "refined", "maxmin" or "uniform"; or the starting centers; or a
        function `f(X, n_clusters, random_state)` that returns them.
    n_init : int or "auto"
        The number of fits, of which the best is kept. "auto" is 10 for "random" and for a
        function, and otherwise 1.
    max_iter : int
        The most passes that a fit may make.
    tol : float
        A fit stops once the squared moves of its centers sum to no more than `tol` times the mean
        variance of the features. With 0 it stops only when no label changes.
    verbose : int
        Whether to log how the fit ended. Python shows the message on standard error.
    random_state : int, RandomState or None
        The source of the starts. None takes them from NumPy's global generator.
    copy_x : bool
        Either value leaves X untouched.
    algorithm : "lloyd" or "elkan"
        The two give the same clusters, and kmexp picks the faster way to them by itself.
    metric : str
        "euclidean", "manhattan", "chebyshev", "canberra", "cosine", "pearson" or "spearman".
    center : str
        "mean", "median", or "auto", which is the median for Manhattan and the mean otherwise.
    threads : int, optional
        The most threads to use. It never changes the result.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        The nearest center of each sample.
    inertia_ : float
        The sum of squared distances to the centers. In any other metric than the Euclidean, it is
        the sum of the distances.
    n_iter_ : int
        The number of passes of the fit that was kept.
    n_clusters_ : int
        The number of clusters, whether it was given or chosen.
    verdict_ : str or None
        With "auto", the verdict of `kmexp.fit`: "groups", "not_round" or "no_groups".
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        The columns' names, if X had names.
    """

    # With metadata routing, a Pipeline hands `score` a sample_weight even if it is None.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        center: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.center = center
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None, **unsupported: object) -> Self:
        """Cluster X, of shape (n_samples, n_features). `y` is there for pipelines, and unused."""
        _refuse(unsupported)
        self._check_parameters()
        points = self._points(X, reset=True)
        with using(self.threads), reporting_memory():
            self.verdict_: str | None = None
            if self.n_clusters == "auto":
                centers, fit = self._fit_any_k(points)
            else:
                centers, fit = self._fit_k(points, as_count(self.n_clusters, "n_clusters"))
            self.cluster_centers_ = centers.astype(points.dtype)
            self.n_clusters_ = self._n_features_out = len(centers)
            self.n_iter_ = fit.iterations
            labels, self.inertia_ = fit.labels, fit.loss
            # As in scikit-learn, `labels_` must be what `predict` gives, however the fit ended.
            is_final = fit.stop == "converged" and self.n_clusters != "auto"
            if not (is_final and np.array_equal(self.cluster_centers_, fit.centers)):
                labels, self.inertia_ = self._assign(points)
        self.labels_ = labels.astype(np.int32)
        logging.getLogger(__name__).log(
            logging.WARNING if self.verbose else logging.DEBUG,
            "%d clusters after %d iterations (%s), with inertia %g.",
            *(self.n_clusters_, self.n_iter_, fit.stop, self.inertia_),
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Return the nearest center of each row of X, with shape (n_samples,)."""
        return self._assign(self._points(X))[0].astype(np.int32)

    def score(self, X: ArrayLike, y: object = None, **unsupported: object) -> float:
        """Return the inertia of X under the fitted centers, negated so that higher is better."""
        _refuse(unsupported)
        return -self._assign(self._points(X))[1]

    def transform(self, X: ArrayLike) -> NDArray[np.floating]:
        """Return each row's distance to each center, with shape (n_samples, n_clusters)."""
        points, metric = self._points(X), metric_named(self.metric)
        with using(self.threads), reporting_memory():
            rows, centers = metric.embed(points), np.asarray(self.cluster_centers_, np.float64)
            distances = np.empty((len(rows), len(centers)), points.dtype)

            def fill(task: tuple[int, int]) -> None:
                part = slice(*task)
                distances[part] = metric.pairwise(np.asarray(rows[part], np.float64), centers)

            spread(fill, ranges(len(rows), _TERMS_PER_VALUE * sum(centers.shape)))
        return distances

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _check_parameters(self) -> None:
        """Check the parameters that the fit may not look at, or would call by another name."""
        if self.algorithm not in _ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, _ALGORITHMS)
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise KmexpError(f"tol must be a number of 0 or more, not {self.tol!r}.")
        as_count(self.max_iter, "max_iter")
        if self.n_init != "auto":
            as_count(self.n_init, "n_init")

    def _points(self, X: ArrayLike, reset: bool = False) -> Points:
        if not reset:
            check_is_fitted(self, "cluster_centers_")
        least = 2 if reset and self.n_clusters == "auto" else 1
        points: Points = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_min_samples=least
        )
        return points

    def _fit_k(self, points: Points, k: int) -> tuple[Floats, KMeansResult]:
        if len(points) < k:
            raise KmexpError(f"n_samples={len(points)} should be >= n_clusters={k}.")
        space, init = Space(points, self.metric), self._init()
        if (distinct := space.distinct(k)) < k:
            message = f"X has only {distinct} distinct points, so some of the {k} centers repeat."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
            init = "random"
        many = callable(init) or (isinstance(init, str) and init == "random")
        fit = fit_kmeans(
            space,
            distinct,
            init,
            self.center,
            self._seed(),
            max_iter=self.max_iter,
            restarts=(10 if many else 1) if self.n_init == "auto" else int(self.n_init),
            tolerance=self.tol and self.tol * _mean_variance(space),
        )
        return fit.centers[np.arange(k) % distinct], fit

    def _fit_any_k(self, points: Points) -> tuple[Floats, KMeansResult]:
        from kmexp.data.tables.table import read_table  # Only "auto" needs these slow imports.
        from kmexp.selection.choice import Options
        from kmexp.selection.select import select

        if not isinstance(init := self._init(), str):
            raise KmexpError('Starting centers need a number as n_clusters, not "auto".')
        names = tuple(f"x{feature}" for feature in range(points.shape[1]))
        dataset = Dataset("X", np.ascontiguousarray(points, np.float64), names)
        options = Options(
            scale="none",
            metric=self.metric,
            init="refined" if init == "kmeans++" else init,
            center=self.center,
            runs=None if self.n_init == "auto" else int(self.n_init),
            seed=self._seed(),
        )
        with single_threaded_blas():
            found = select(read_table(dataset, columns=names, missing="none"), options)
        self.verdict_ = found.choice.verdict
        return np.array(found.model.centers), found.fits[found.choice.k]

    def _init(self) -> Init:
        return "kmeans++" if isinstance(self.init, str) and self.init == "k-means++" else self.init

    def _seed(self) -> int:
        """Return the seed. A number is kept, so that `kmexp.kmeans` starts alike with that seed."""
        if isinstance(self.random_state, Integral):
            return as_count(self.random_state, "random_state", least=0)
        if not isinstance(self.random_state, np.random.RandomState | None):
            raise KmexpError("random_state must be a whole number, a RandomState or None.")
        return int(check_random_state(self.random_state).randint(2**32, dtype=np.uint32))

    def _assign(self, points: Points) -> tuple[Ints, float]:
        """Return each point's nearest center, and the inertia."""
        with using(self.threads), reporting_memory():
            labels, distances = metric_named(self.metric).nearest(points, self.cluster_centers_)
        return labels, float(loss_of(self.metric, np.square(distances).sum(), distances.sum()))


def _mean_variance(space: Space) -> float:
    """Return the mean of the features' variances. Unlike `np.var`, this copies no points."""
    mean = np.einsum("ij->j", space.arranged, dtype=np.float64) / space.size
    _, distances = metric_named("euclidean").nearest(space.arranged, [mean])
    return float(np.square(distances).mean()) / space.features


def _refuse(unsupported: dict[str, object]) -> None:
    """Refuse further keywords.

    The methods do not name `sample_weight`, since scikit-learn would take that to mean support.
    """
    for name, value in unsupported.items():
        if name != "sample_weight" or value is not None:
            raise KmexpError(f"kmexp.KMeans does not support {name}. Leave it out.")
