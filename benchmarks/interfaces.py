"""What Python users call, small and large, beside the scikit-learn code that it replaces."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmexp
from benchmarks.baselines.plain_fit import plain_fit
from benchmarks.inputs import blobs
from benchmarks.measure import race_row, time_calls

TABLE_ROWS = 300, 500_000
_GROUPS = 6
_STUDY_RUNS = 20


def customers(rows):
    """A table with an id, a text column, and 12 measurements in different units."""
    rng = np.random.default_rng(rows)
    values = blobs(rows, 12, _GROUPS) * np.geomspace(1, 1000, 12)
    table = pd.DataFrame(values.round(3)).add_prefix("measure")
    table.insert(0, "id", np.arange(1, rows + 1))
    table.insert(1, "region", rng.choice(["north", "south", "east", "west"], rows))
    return table


def plain_model(table):
    """The pipeline that an analyst keeps for next month's rows."""
    pipeline = make_pipeline(StandardScaler(), KMeans(_GROUPS, random_state=0))
    return pipeline.fit(table.select_dtypes("float"))


def ball_hall(points, labels):
    """A user's own index: the mean, over the clusters, of the mean squared distance to a center."""
    return np.mean([points[labels == label].var(axis=0).sum() for label in np.unique(labels)])


def interfaces():
    """`fit`, `predict`, the estimator and a study with the user's own index."""
    for rows in TABLE_ROWS:
        table = customers(rows)
        yield from _fit_and_predict(table)
        yield from _estimator(table.select_dtypes("float").to_numpy())
    for rows in 300, 100_000:
        yield _own_index(blobs(rows, 2, _GROUPS))


def _race(work, ours, peer, theirs):
    peers = time_calls({"ours": ours, peer: theirs})
    return race_row(work, peers.pop("ours"), peers, 1)


def _fit_and_predict(table):
    size, numbers = f"a DataFrame of {len(table):,} × 12", table.select_dtypes("float")
    ours, theirs = partial(kmexp.fit, table), partial(plain_fit, numbers)
    yield _race(f"`kmexp.fit`, {size}", ours, "the plain fit", theirs)
    found, model = kmexp.fit(table, k=_GROUPS), plain_model(table)
    yield _race(
        f"`Clustering.predict`, {size}",
        partial(found.predict, table),
        "a scikit-learn pipeline",
        lambda: model.predict(table[numbers.columns]),
    )


def _estimator(points):
    """Each side has its own defaults, as when only the import is changed."""
    ours, theirs = (kind(_GROUPS, random_state=0) for kind in (kmexp.KMeans, KMeans))
    for method in "fit", "predict":
        our_call, their_call = (partial(getattr(model, method), points) for model in (ours, theirs))
        work = f"`KMeans.{method}`, {len(points):,} × 12"
        yield _race(work, our_call, "scikit-learn", their_call)


def _own_index(points):
    def plain_loop():
        models = (KMeans(_GROUPS, init="random", n_init=1, tol=0) for _ in range(_STUDY_RUNS))
        return [ball_hall(points, model.fit_predict(points)) for model in models]

    with TemporaryDirectory() as scratch:
        np.save(path := Path(scratch, "points.npy"), points)
        config = {
            "datasets": [{"path": str(path)}],
            "k": [_GROUPS],
            "init": ["random"],
            "runs": _STUDY_RUNS,
            "indices": [{"function": ball_hall, "better": "lower"}],
        }
        work = f"`run_study`, {_STUDY_RUNS} fits with the user's index, {len(points):,} × 2"
        return _race(work, partial(kmexp.run_study, config), "a scikit-learn loop", plain_loop)
