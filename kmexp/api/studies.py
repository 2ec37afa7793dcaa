"""Running a study."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from kmexp.errors import KmexpError

if TYPE_CHECKING:
    import pandas as pd


def run_study(
    config: Mapping[str, Any] | str | Path,
    *,
    out: str | Path | None = None,
    threads: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> "pd.DataFrame":
    """Run a grid of k-means fits, and return runs.csv as a DataFrame with a row for each fit.

    Parameters
    ----------
    config : dict, str or Path
        The keys of a config, the path of a TOML file, or the name of a built-in config. In a dict,
        a callable may stand for an index or a start, and paths start from the current folder.
    out : str or Path, optional
        The folder for the result files, where an interrupted study also resumes. Without it, no
        file is kept.
    threads : int, optional
        The most cores to use, whether by threads or by processes. The results do not depend on it.
    jobs : int, optional
        Another name for `threads`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the fits.
    force : bool
        Whether to replace a different study in `out`, or to write beside other files there.
    """
    from kmexp.study import runner
    from kmexp.study.results import Results

    if None not in (threads, jobs) and threads != jobs:
        raise KmexpError("`jobs=` is another name for `threads=`. Give only one of them.")
    with TemporaryDirectory() as scratch:
        folder = scratch if out is None else out
        limit = jobs if threads is None else threads
        return Results.open(runner.run_study(config, folder, limit, scheduler, force)).runs
