"""Whole `kmexp` processes beside the plain scripts that they replace, start-up included."""

import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.inputs import embeddings
from benchmarks.interfaces import TABLE_ROWS, customers, plain_model
from benchmarks.measure import race_row, time_process, time_processes
from kmexp.data.catalogue.sets import load

KMEXP = Path(sys.executable).with_name("kmexp")
BASELINES = Path(__file__).with_name("baselines")


def fit():
    """`kmexp fit` with no options, report included, against the plain fit."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large = (_saved(customers(rows), folder) for rows in TABLE_ROWS)
        np.save(folder / "embeddings.npy", matrix := embeddings())

        def commands(table):
            plain = sys.executable, BASELINES / "plain_fit.py", table, folder / "plain.csv"
            return {"ours": (KMEXP, "fit", table, "--out", folder / "out"), "the plain fit": plain}

        for table, words, target in [
            (large, f"CSV of {TABLE_ROWS[1]:,} × 12 with an id and a text column", 3),
            (folder / "embeddings.npy", "{:,} × {} embeddings in npy".format(*matrix.shape), 3),
            (small, f"CSV of {TABLE_ROWS[0]} × 12", 1),
        ]:
            time_process(*commands(table)["ours"])  # It compiles what this table needs.
            peers = time_processes(commands(table))
            yield race_row(f"`kmexp fit`, {words}", peers.pop("ours"), peers, target)
        first = time_process(*commands(small)["ours"], NUMBA_CACHE_DIR=str(folder / "kernels"))
        yield race_row("… the first after installing, with compilation", first, peers, 0.25)


def predict():
    """`kmexp predict` against a script that applies a pickled scikit-learn pipeline."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fitted, out = customers(TABLE_ROWS[0]), folder / "out.csv"
        time_process(KMEXP, "fit", _saved(fitted, folder), "--out", folder / "fit")
        (folder / "model").write_bytes(pickle.dumps(plain_model(fitted)))
        for rows in TABLE_ROWS:
            table = _saved(customers(rows), folder)
            ours = KMEXP, "predict", folder / "fit", table, "--out", out
            plain = sys.executable, BASELINES / "plain_predict.py", folder / "model", table, out
            peers = time_processes({"the plain script": plain, "ours": ours})
            yield race_row(f"`kmexp predict`, CSV of {rows:,} × 12", peers.pop("ours"), peers, 1)


def _saved(table, folder):
    path = folder / f"customers{len(table)}.csv"
    table.to_csv(path, index=False)
    return path


def study():
    """The paper's study and its report against the plain study, whose runs must be the same."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in "s1", "s2", "s3", "s4":
            np.savetxt(folder / f"{name}.txt", load(name).points, "%d")
        script = BASELINES / "plain_study.py"
        plain = time_process(sys.executable, script, folder, folder / "plain.csv")
        peer, cache = {"the plain study": plain}, {"NUMBA_CACHE_DIR": str(folder / "kernels")}

        run = KMEXP, "run", "--config", "paper", "--out", folder / "paper"
        yield race_row("`kmexp run`, paper, first run", time_process(*run, **cache), peer, 3)
        yield race_row("`kmexp run`, paper", time_process(*run, repeats=7, **cache), peer, 20)
        ours, theirs = pd.read_csv(folder / "paper/runs.csv"), pd.read_csv(folder / "plain.csv")
        assert ours.iterations.equals(theirs.iterations)
        assert np.allclose(ours.dunn, theirs.dunn, rtol=1e-9, atol=0)

        run = KMEXP, "run", "--config", "replication", "--out", folder / "replication"
        yield race_row("`kmexp run`, 80,000 fits", time_process(*run, **cache), peer, 2)
        for name in "paper", "replication":
            report = time_process(KMEXP, "report", folder / name, repeats=3, **cache)
            yield race_row(f"`kmexp report`, {name}", report, peer, 2)
