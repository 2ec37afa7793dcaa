"""Running a study."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def run_study(
    config: str | Path,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> "pd.DataFrame":
    """Run a config, given by path or by name, and return its table of runs.

    Result files are kept only if `out` names a folder for them.
    """
    from kmexp.study import runner
    from kmexp.study.results import Results

    with TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        runner.run_study(config, out=folder, jobs=jobs, scheduler=scheduler, force=force)
        return Results.open(folder).runs
