"""Reading a table and writing it back with its clusters, against pandas."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import race_row, time_calls, time_process
from kmexp.data.tables.table import read_table

ROWS = 500_000
_READ = "import sys; from kmexp.data.tables.table import read_table; read_table(sys.argv[1])"


def _table(decimals):
    """An identifier, ten measurements and a column of text."""
    random = np.random.default_rng(0)
    points = random.normal(size=(ROWS, 10)) + random.normal(0, 5, (6, 10))[np.arange(ROWS) % 6]
    table = pd.DataFrame(points.round(decimals)).add_prefix("x")
    table.insert(0, "id", np.arange(ROWS))
    return table.assign(region=random.choice(["north", "south", "east", "west"], ROWS))


def _extra_memory(path):
    """How much more a process takes to read the file than a tiny one. Arrow's own code counts."""
    tiny = path.with_name("tiny.csv")
    tiny.write_text("x,y\n1,2\n")
    peaks = [time_process(sys.executable, "-c", _READ, own).peak_bytes for own in (path, tiny)]
    return peaks[0] - peaks[1]


def _reading_row(work, path, **dialect):
    timings = time_calls(
        {"kmexp": lambda: read_table(path), "pandas.read_csv": lambda: pd.read_csv(path, **dialect)}
    )
    ours = timings.pop("kmexp")
    theirs = timings["pandas.read_csv"].result.filter(like="x")
    assert np.allclose(ours.result.values, theirs, rtol=1e-12, equal_nan=True)
    row = race_row(work, ours._replace(peak_bytes=(memory := _extra_memory(path))), timings, 0.5)
    times = memory / path.stat().st_size
    row["peak memory"] += f", {times:.1f}× the file" + ("" if times <= 5 else " **missed**")
    return row


def reading():
    with TemporaryDirectory() as scratch:
        path, out = Path(scratch, "table.csv"), Path(scratch, "labels.csv")
        _table(17).to_csv(path, index=False)
        yield _reading_row("read a CSV of 500,000 × 12, every digit", path)

        table, german = _table(4), {"sep": ";", "decimal": ","}
        table.assign(x0=table.x0.mask(table.id % 50 == 0)).to_csv(path, index=False, **german)
        yield _reading_row("the same, 4 decimals after a comma, and blanks", path, **german)

        table.to_csv(path, index=False)
        yield _reading_row("the same, 4 decimals", path)

        ours, clusters = read_table(path), np.arange(ROWS) % 6
        timings = time_calls(
            {
                "kmexp": lambda: ours.write(out, {"cluster": clusters}),
                "pandas' to_csv": lambda: table.assign(cluster=clusters).to_csv(out, index=False),
            }
        )
        written = timings.pop("kmexp")._replace(peak_bytes=None)  # Arrow's is not traced.
        yield race_row("write it back with its clusters", written, timings, 2)
