"""What `kmexp run` prints at the end, without pandas: it loads slower than a study runs."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from kmexp.core.indices import INDICES
from kmexp.study.files.manifest import RUNS, read_manifest
from kmexp.wording import printable


def run_summary(folder: Path) -> str:
    """The count of fits, and each data set's best run by the first index, or else by SSE."""
    indices = read_manifest(folder).config.indices
    score = indices[0] if indices else "sse"
    sign = 1 if indices and INDICES[score].higher_is_better else -1
    best: dict[str, dict[str, str]] = {}
    stops: Counter[str] = Counter()
    noted = 0
    with (folder / RUNS).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            stops[row["stop"]] += 1
            noted += bool(row["note"])
            if row[score]:
                rival = best.setdefault(row["dataset"], row)
                if sign * float(row[score]) > sign * float(rival[score]):
                    best[row["dataset"]] = row

    outcomes = ", ".join(f"{count:,} {stop}" for stop, count in stops.most_common())
    lines = [f"{stops.total():,} fit{'s' * (stops.total() > 1)} in {folder}: {outcomes}."]
    if noted:
        lines.append(f"{noted:,} with an undefined or estimated index: see `note` in {RUNS}.")
    if best:
        shown = ["dataset", "metric", "k", "init", "run"]
        rows = [[*(row[key] for key in shown), float(row[score])] for row in best.values()]
        lines += ["", f"Best run by {score}:", aligned([*shown, score], rows)]
    return "\n".join(lines)


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_shown(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  " + "  ".join(map(str.rjust, row, widths)).rstrip() for row in cells)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.7g}"
    return "-" if cell is None else printable(str(cell))
