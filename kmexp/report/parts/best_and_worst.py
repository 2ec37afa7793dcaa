"""Each set's best and worst run by the main index, and the run closest to the true centers."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from kmexp.core.geometry.space import Space
from kmexp.core.indices import Partition, Undefined
from kmexp.core.indices.agreement import Truth
from kmexp.errors import KmexpError
from kmexp.report.blocks import NotApplicable, Picture, ReportTable, Section
from kmexp.report.figures.scatter import Marked, marked_runs
from kmexp.report.runs import centers_among, file_name, level, scored, varied
from kmexp.report.text import number, short
from kmexp.study.config import IndexFacts
from kmexp.study.results import Results
from kmexp.wording import listing

_VISUAL = "visual best"
_MOST_SETS_NAMED = 8
# Runs that agree in these columns have found the same clustering.
_SAME_CLUSTERING = ["metric", "center", "k", "sse", "cost"]


def section(results: Results) -> Section:
    """Draw up to three runs of each set. A clustering with several titles is drawn once."""
    index, runs = scored(results)
    part, tables = Section(), []
    for name, own in runs.groupby("dataset", sort=False):
        try:
            picture, table = _one_set(results, str(name), own, index)
        except KmexpError as error:
            part.blocks.append(f"The clusterings of {name} are left out. {error}")
        else:
            part.blocks.append(picture)
            tables.append(table)
    if not tables:
        raise NotApplicable(" ".join(map(str, part.blocks)))
    table = pd.concat(tables, ignore_index=True)
    part.findings = _findings(table, index)
    columns = ["dataset", "shown as", *(f for f in varied(runs) if f not in ("dataset", "k"))]
    columns += ["k", "run", index.name, "its rank", "centroid_index", "ari"]
    caption = f"The runs above. Rank 1 is the data set's best {index.title}."
    if part.findings:
        caption += " The visual best is the run whose centers lie closest to the true ones."
    titles = {"dataset": "data set", "centroid_index": "centroid index", "ari": "ARI"}
    table = table.filter(items=columns).dropna(axis=1, how="all")
    part.blocks.append(
        ReportTable(caption, table.rename(columns=titles | {index.name: index.title}))
    )
    return part


def _one_set(
    results: Results, name: str, runs: pd.DataFrame, index: IndexFacts
) -> tuple[Picture, pd.DataFrame]:
    dataset = results.dataset(name)
    ranks = runs[index.name].rank(method="min", ascending=not index.higher_is_better)
    chosen = {f"best {index.title}": ranks.idxmin()}
    if ranks.max() > 1:
        chosen[f"worst {index.title}"] = ranks.idxmax()
    caption = f"{name}: the best and worst runs by {index.title}."
    if any(source.name == name and source.scale != "none" for source in results.config.datasets):
        caption += " The features are scaled."
    true_centers = None
    if dataset.classes is None:
        caption += " With no true classes there is no visual best."
    else:
        true_centers = Truth(Space(dataset.points, "euclidean"), dataset.classes).centers
        at_true_k = runs[runs["k"] == len(true_centers)]
        if at_true_k.empty:
            caption += f" No run has the true k, {len(true_centers)}, so there is no visual best."
        else:
            chosen[_VISUAL] = _visual_best(results, name, at_true_k)
    table = runs.loc[list(chosen.values())].assign(**{"shown as": list(chosen)})
    table["its rank"] = [f"{ranks[run]:,.0f} of {len(runs):,}" for run in table.index]
    table["shown as"] = table.groupby(_SAME_CLUSTERING)["shown as"].transform(listing)
    table = table.drop_duplicates(_SAME_CLUSTERING)
    named = [factor for factor in varied(runs) if factor not in ("metric", "k")]
    marked = [_marked(results, row, index, named) for _, row in table.iterrows()]
    draw = partial(marked_runs, dataset.points, dataset.features, marked, true_centers)
    return Picture(f"clusters-{file_name(results, name)}", caption, draw), table


def _visual_best(results: Results, name: str, runs: pd.DataFrame) -> int:
    """Find the run with the lowest centroid index, then the least distance to the true centers."""
    dataset = results.dataset(name)
    assert dataset.classes is not None
    rivals = runs[runs["centroid_index"] == runs["centroid_index"].min()]
    rivals = rivals.drop_duplicates(_SAME_CLUSTERING)
    truths = {m: Truth(Space(dataset.points, m), dataset.classes) for m in set(rivals["metric"])}
    distances = [
        truths[row["metric"]].center_distance(results.centers(row)) for _, row in rivals.iterrows()
    ]
    return int(rivals.index[int(np.argmin(distances))])


def _marked(results: Results, row: pd.Series, index: IndexFacts, named: list[str]) -> Marked:
    points, labels = results.dataset(row["dataset"]).points, results.labels(row)
    config, pairs = results.config, None
    if index.name == "dunn":
        partition = Partition(results.space(row), labels, config.sample, config.seed)
        with suppress(Undefined):
            pairs = partition.dunn_pairs()
    score = f"{index.title} {number(row[index.name])}"
    settings = ", ".join(level(factor, row[factor]) for factor in ("metric", *named, "k"))
    title = f"{short(row['dataset'], 18)}: {row['shown as']}\n{settings}\nrun {row['run']}, {score}"
    return Marked(title, labels, centers_among(results, row, points, labels), pairs)


def _findings(table: pd.DataFrame, index: IndexFacts) -> list[str]:
    visual = table[table["shown as"].str.endswith(_VISUAL)]
    if visual.empty:
        return []
    best = table.drop_duplicates("dataset").set_index("dataset").loc[visual["dataset"]]
    right = best["centroid_index"] == 0
    outcomes = [
        f"{outcome} on {listing(sets, _MOST_SETS_NAMED)}"
        for outcome, sets in (
            ("finds every true center", best.index[right]),
            ("misplaces centers", best.index[~right]),
        )
        if len(sets)
    ]
    places = listing(visual["its rank"] + " on " + visual["dataset"], _MOST_SETS_NAMED)
    return [
        f"The run with the best {index.title} {', but '.join(outcomes)}. By {index.title}, the run "
        f"closest to the true centers ranks {places}."
    ]
