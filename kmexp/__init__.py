"""Fast, exact k-means evaluation. `fit` clusters a table, and `run_study` runs a grid of fits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kmexp.errors import KmexpError

if TYPE_CHECKING:
    from kmexp.api.arrays import dunn, kmeans, score
    from kmexp.api.clustering import Clustering
    from kmexp.api.fitting import fit, load
    from kmexp.api.reports import write_report
    from kmexp.api.studies import run_study
    from kmexp.core.kmeans.fit import KMeansResult
    from kmexp.estimator import KMeans as KMeans

# KMeans is not listed, since `from kmexp import *` must work without scikit-learn.
__all__ = [
    "Clustering",
    "KMeansResult",
    "KmexpError",
    "dunn",
    "fit",
    "kmeans",
    "load",
    "run_study",
    "score",
    "write_report",
]

_MODULES = {
    "Clustering": "api.clustering",
    "KMeans": "estimator",
    "KMeansResult": "core.kmeans.fit",
    "dunn": "api.arrays",
    "fit": "api.fitting",
    "kmeans": "api.arrays",
    "load": "api.fitting",
    "run_study": "api.studies",
    "score": "api.arrays",
    "write_report": "api.reports",
}


def __getattr__(name: str) -> Any:
    """Load each name on first use, so that `kmexp --help` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module 'kmexp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"kmexp.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
