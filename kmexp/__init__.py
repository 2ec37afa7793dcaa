"""Fast, exact k-means evaluation: `kmeans`, `dunn`, `score` and `run_study`."""

from typing import TYPE_CHECKING, Any

from kmexp.errors import KmexpError

if TYPE_CHECKING:
    from kmexp.api import KMeansResult, dunn, kmeans, run_study, score

__all__ = ["KMeansResult", "KmexpError", "dunn", "kmeans", "run_study", "score"]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `kmexp --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'kmexp' has no attribute {name!r}")
    from kmexp import api

    value = globals()[name] = getattr(api, name)
    return value


def __dir__() -> list[str]:
    return __all__
