"""What `kmexp run` prints at the end. It avoids pandas, which loads slower than a study runs."""

import csv
from collections import Counter
from pathlib import Path

from kmexp.report.blocks import Column, ReportTable
from kmexp.report.terminal import terminal
from kmexp.study.files.manifest import RUNS, read_manifest
from kmexp.wording import counted


def run_summary(folder: Path) -> str:
    """The count of fits, and each data set's best run by the first index, or else by SSE."""
    config = read_manifest(folder).config
    indices = config.indices
    score = indices[0] if indices else "sse"
    sign = 1 if indices and config.index(score).higher_is_better else -1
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
    lines = [f"{counted(stops.total(), 'fit')} in {folder}: {outcomes}."]
    if noted:
        lines.append(f"{noted:,} with an undefined or estimated index: see `note` in {RUNS}.")
    if best:
        kinds: dict[str, type] = {"dataset": str, "metric": str, "k": int, "init": str}
        kinds |= dict.fromkeys(["restarts", "run"] if config.restarts else ["run"], int)
        kinds[score] = float
        columns = [
            Column(name, [kind(row[name]) for row in best.values()], digits=7)
            for name, kind in kinds.items()
        ]
        lines += ["", terminal([ReportTable(f"Best run by {score}:", columns)])]
    return "\n".join(lines)
