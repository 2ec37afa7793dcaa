"""Whole `kmexp` processes beside the plain scripts that they replace, start-up included."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.inputs import blobs, embeddings
from benchmarks.measure import race_row, time_process, time_processes
from kmexp.data.catalogue.sets import load

KMEXP = Path(sys.executable).with_name("kmexp")
TABLE_ROWS = 300, 500_000
GROUPS = 6


def customers(rows):
    """A table with an id, a text column, and 12 measurements in different units."""
    values = blobs(rows, 12, GROUPS) * np.geomspace(1, 1000, 12)
    regions = np.random.default_rng(rows).choice(["north", "south", "east", "west"], rows)
    table = pd.DataFrame(values.round(3)).add_prefix("measure")
    table.insert(0, "id", np.arange(1, rows + 1))
    table.insert(1, "region", regions)
    return table


def baseline(name, *arguments):
    """The command that runs one of the plain scripts."""
    return sys.executable, "-m", f"benchmarks.baselines.{name}", *arguments


def race_processes(work, ours, peer, theirs, target, rounds=3, **aims):
    """The row for two commands. Ours is first run untimed, so that its kernels are compiled."""
    time_process(*ours)
    peers = time_processes({"ours": ours, peer: theirs}, rounds)
    return race_row(work, peers.pop("ours"), peers, target, **aims)


def fit():
    """`kmexp fit` with no options, report included, against the plain fit."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large, wide = folder / "small.csv", folder / "large.csv", folder / "wide.npy"
        for path, rows in zip((small, large), TABLE_ROWS, strict=True):
            customers(rows).to_csv(path, index=False)
        np.save(wide, matrix := embeddings())

        def commands(table):
            ours = KMEXP, "fit", table, "--out", folder / table.stem
            return ours, "the plain fit", baseline("plain_fit", table, folder / "plain.csv")

        work = f"`kmexp fit`, CSV of {TABLE_ROWS[1]:,} × 12 with an id and a text column"
        yield race_processes(work, *commands(large), 3, no_more_memory=True)
        work = "`kmexp fit`, {:,} × {} embeddings in npy".format(*matrix.shape)
        yield race_processes(work, *commands(wide), 3)
        yield race_processes(f"`kmexp fit`, CSV of {TABLE_ROWS[0]} × 12", *commands(small), 1)

        ours, peer, theirs = commands(small)
        caches = {name: str(folder / name) for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
        first, plain = time_process(*ours, **caches), time_process(*theirs, repeats=3)
        yield race_row("… the first after installing, with compilation", first, {peer: plain}, 0.25)


def study():
    """The paper's study and its report against the plain study, whose runs must be the same."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in "s1", "s2", "s3", "s4":
            np.savetxt(folder / f"{name}.txt", load(name).points, "%d")
        plain = time_process(*baseline("plain_study", folder, folder / "plain.csv"))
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
