"""Each feature through Python and the command line, small and large, beside plain scripts."""

import pickle
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmexp
from benchmarks.baselines.plain_arff import plain_arff
from benchmarks.baselines.plain_fit import plain_fit
from benchmarks.baselines.plain_index import plain_index
from benchmarks.commands import GROUPS, KMEXP, TABLE_ROWS, baseline, customers, race_processes
from benchmarks.inputs import blobs
from benchmarks.measure import race_row, time_calls

_ARFF_ROWS = _STUDY_ROWS = 300, 100_000
_STUDY_RUNS = 20
_STUDY = f"""
datasets = [{{ path = "points.npy" }}]
k = [{GROUPS}]
init = ["random"]
runs = {_STUDY_RUNS}
indices = [{{ function = "benchmarks.baselines.plain_index:ball_hall", better = "lower" }}]
"""


def interfaces():
    """`fit` in Python, `predict`, the estimator, ARFF, and a study with the user's own index."""
    for rows_of, sizes in [
        (_fit_and_predict, TABLE_ROWS),
        (_estimator, TABLE_ROWS),
        (_arff, _ARFF_ROWS),
        (_own_index, _STUDY_ROWS),
    ]:
        for rows in sizes:
            with TemporaryDirectory() as scratch:
                yield from rows_of(rows, Path(scratch))


def _race_calls(work, ours, peer, theirs):
    peers = time_calls({"ours": ours, peer: theirs})
    return race_row(work, peers.pop("ours"), peers, 1)


def _fit_and_predict(rows, folder):
    table, size = customers(rows), f"{rows:,} × 12"
    numbers = table.select_dtypes("float")
    ours, theirs = partial(kmexp.fit, table), partial(plain_fit, numbers)
    yield _race_calls(f"`kmexp.fit`, DataFrame of {size}", ours, "the plain fit", theirs)

    found = kmexp.fit(table, GROUPS, scale="standard")
    pipeline = make_pipeline(StandardScaler(), KMeans(GROUPS, random_state=0)).fit(numbers)
    yield _race_calls(
        f"`Clustering.predict`, DataFrame of {size}",
        partial(found.predict, table),
        "a scikit-learn pipeline",
        lambda: pipeline.predict(table[numbers.columns]),
    )

    table.to_csv(new := folder / "new.csv", index=False)
    (model := folder / "pipeline").write_bytes(pickle.dumps(pipeline))
    ours = KMEXP, "predict", found.save(folder / "fit"), new, "--out", folder / "ours.csv"
    theirs = baseline("plain_predict", model, new, folder / "theirs.csv")
    yield race_processes(f"`kmexp predict`, CSV of {size}", ours, "a pickled pipeline", theirs, 1)


def _estimator(rows, folder):
    """Each side has its own defaults, as when only the import is changed."""
    points = customers(rows).select_dtypes("float").to_numpy()
    models = [kind(GROUPS, random_state=0) for kind in (kmexp.KMeans, KMeans)]
    for method in "fit", "predict":
        ours, theirs = (partial(getattr(model, method), points) for model in models)
        yield _race_calls(f"`KMeans.{method}`, {rows:,} × 12", ours, "scikit-learn", theirs)


def _arff(rows, folder):
    table, path = customers(rows).drop(columns="id"), folder / "customers.arff"
    kinds = dict.fromkeys(table, "numeric") | {"region": f"{{{','.join(table.region.unique())}}}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    body = table.to_csv(index=False, header=False, lineterminator="\n")
    path.write_text(f"@relation customers\n{header}@data\n{body}", encoding="utf-8")

    size, peer = f"ARFF of {rows:,} × 12", "SciPy and the plain fit"
    ours, theirs = partial(kmexp.fit, path), partial(plain_arff, path)
    yield _race_calls(f"`kmexp.fit`, {size}", ours, peer, theirs)
    ours = KMEXP, "fit", path, "--out", folder / "fit"
    theirs = baseline("plain_arff", path, folder / "theirs.csv")
    yield race_processes(f"`kmexp fit`, {size}", ours, peer, theirs, 1, rounds=2)


def _own_index(rows, folder):
    np.save(path := folder / "points.npy", points := blobs(rows, 2, GROUPS))
    (config := folder / "study.toml").write_text(_STUDY, encoding="utf-8")

    work, peer = f"{_STUDY_RUNS} fits with an own index, {rows:,} × 2", "a scikit-learn loop"
    ours = partial(kmexp.run_study, config)
    theirs = partial(plain_index, points, GROUPS, _STUDY_RUNS)
    yield _race_calls(f"`kmexp.run_study`, {work}", ours, peer, theirs)
    ours = KMEXP, "run", "--config", config, "--out", folder / "study"
    theirs = baseline("plain_index", path, GROUPS, _STUDY_RUNS)
    yield race_processes(f"`kmexp run`, {work}", ours, peer, theirs, 1)
