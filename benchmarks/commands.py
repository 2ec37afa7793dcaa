"""Whole `kmexp` processes, start-up included."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.inputs import blobs
from benchmarks.measure import duration, megabytes, race_row, time_process
from kmexp.data.catalogue.sets import load

KMEXP = Path(sys.executable).with_name("kmexp")
PLAIN_STUDY = Path(__file__).with_name("baselines") / "plain_study.py"


def study():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in "s1", "s2", "s3", "s4":
            np.savetxt(folder / f"{name}.txt", load(name).points, "%d")
        plain = time_process(sys.executable, PLAIN_STUDY, folder, folder / "plain.csv")
        peer, cache = {"the plain study": plain}, {"NUMBA_CACHE_DIR": str(folder / "kernels")}

        run = KMEXP, "run", "--config", "paper", "--out", folder / "paper"
        yield race_row("`kmexp run`, paper, first run", time_process(*run, **cache), peer, 3)
        yield race_row("`kmexp run`, paper", time_process(*run, repeats=7, **cache), peer, 20)
        ours, theirs = pd.read_csv(folder / "paper/runs.csv"), pd.read_csv(folder / "plain.csv")
        assert ours.iterations.equals(theirs.iterations)
        assert np.allclose(ours.dunn, theirs.dunn, rtol=1e-9, atol=0)

        run = KMEXP, "run", "--config", "replication", "--out", folder / "replication"
        yield race_row("`kmexp run`, 80,000 fits", time_process(*run, **cache), peer, 1)
        report = time_process(KMEXP, "report", folder / "paper", repeats=3, **cache)
        yield race_row("`kmexp report`, paper", report, peer, 2)


def _tables(folder, rows, features=2):
    """The same labelled points in each format that holds this many rows."""
    table = pd.DataFrame(blobs(rows, features, 6, overlap=0.5)).add_prefix("x").round(6)
    table["kind"] = (table.x0 > table.x0.median()).astype(int)
    writers = {
        "csv": table.to_csv,
        "csv.gz": table.to_csv,
        "parquet": table.to_parquet,
        "npy": lambda path, index: np.save(path, table.to_records(index=index)),
        **({"xlsx": table.to_excel} if rows <= 100_000 else {}),
    }
    for suffix, write in writers.items():
        write(folder / f"{rows}x{features}.{suffix}", index=False)
    return [folder / f"{rows}x{features}.{suffix}" for suffix in writers]


def everything_else():
    def row(*arguments):
        timing = time_process(KMEXP, *arguments)
        words = " ".join(word.name if isinstance(word, Path) else word for word in arguments)
        return {
            "command": f"`kmexp {words}`",
            "time": duration(timing.seconds),
            "peak memory": megabytes(timing.peak_bytes),
        }

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out = "--out", folder / "out"
        for config in "paper", "replication":
            time_process(KMEXP, "run", "--config", config, "--out", folder / config)
        time_process(KMEXP, "fit", "iris", *out)  # compiles what `run` did not need
        time_process(KMEXP, "fit", "wine", *out)

        yield row("--help")
        for config in "paper", "replication":
            for command in "anova", "claims", "report":
                yield row(command, folder / config)
        for figure in "boxplots", "clusters", "voronoi":
            yield row("plot", figure, folder / "paper")
        for rows in 1_000, 100_000, 1_000_000:
            tables = _tables(folder, rows)
            for table in tables if rows > 1_000 else tables[:1]:
                yield row("score", table, "--labels", "kind", "--index", "dunn")
            yield row("fit", tables[0], "--labels", "kind", *out)
        yield row("plot", "convergence", folder / "out")
        yield row("fit", _tables(folder, 200_000, 20)[0], "--labels", "kind", *out)
