"""`fit`: a study of one table, built from flags, that ends in a recommended clustering."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kmexp.core.geometry.space import Space
from kmexp.data.dataset import Dataset
from kmexp.errors import KmexpError
from kmexp.study.config import Config, parse_config
from kmexp.study.files.manifest import CHOICE, LABELS, write_json
from kmexp.study.recommend import recommend
from kmexp.study.results import Results
from kmexp.study.runner import Study
from kmexp.study.sources import as_clustered, read_source

_LARGEST_DEFAULT_K = 10
_SAMPLE = 10_000
_INDICES = ("calinski_harabasz", "silhouette", "davies_bouldin", "dunn")


def fit_table(
    entry: dict[str, Any],
    settings: dict[str, Any],
    out: str | Path | None = None,
    force: bool = False,
    progress: bool = False,
) -> Results:
    """Cluster one entry of a config's `datasets`. A setting that is None takes its default."""
    given = {key: value for key, value in settings.items() if value is not None}
    if given.get("init") == "truth" or "truth" in str(given.get("k")):
        raise KmexpError("True classes never steer a fit. To use 'truth', run a config.")
    # A refined start seldom misses, and the others often do.
    runs = 3 if given.get("init", "refined") == "refined" else 10
    fixed = {"datasets": entry, "indices": _INDICES, "sample": _SAMPLE, "trace": True}
    config = parse_config({"k": 2, "runs": runs, **given, **fixed})
    source = config.datasets[0]
    table = read_source(source, config.metrics)
    try:
        if "k" not in given:
            config = replace(config, k=(f"2..{_largest_default_k(config, table.dataset)}",))
        study = Study(config, [table.dataset], "fit")
    except KmexpError as error:  # what was left out may be the cause
        raise KmexpError("\n".join([str(error), *table.notes])) from error

    def add_choice(staging: Path) -> None:
        choice, labels = recommend(Results(staging, study.manifest), table)
        write_json(staging / CHOICE, choice)
        table.write(staging / LABELS, {"cluster": labels})

    folder = Path("results", source.name.strip(".") or "table") if out is None else Path(out)
    study.run(folder, force=force, add_files=add_choice)
    return Results.open(folder)


def _largest_default_k(config: Config, original: Dataset) -> int:
    """At most a cluster for each distinct point, and for every two rows."""
    dataset, _ = as_clustered(config.datasets[0], original)
    space = Space(dataset.points, config.metrics[0])
    distinct = space.distinct(_LARGEST_DEFAULT_K)
    if distinct < 2:
        raise KmexpError(
            f"{dataset.name}: There is only 1 distinct point, so there is nothing to cluster. "
            "Check the table, and the choice of --columns."
        )
    return max(2, min(distinct, space.size // 2))
