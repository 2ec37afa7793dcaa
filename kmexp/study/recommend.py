"""From the runs of a fit to a recommended k, with the evidence and any doubts."""

import math

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.space import Space
from kmexp.core.indices import INDICES
from kmexp.data.tables.table import Table
from kmexp.study.choice import Candidate, Choice, Structure
from kmexp.study.records import AGREEMENT
from kmexp.study.results import Results, Row
from kmexp.study.stability import stabilities
from kmexp.study.structure import find_structure
from kmexp.study.work import ESTIMATED

_AXIS_ROWS = 2000
_THIN = 0.1


def recommend(results: Results, table: Table) -> tuple[Choice, Ints]:
    """The choice, and the labels of the chosen run. True classes play no part in it."""
    config, runs = results.config, results.runs
    source = config.datasets[0]
    points = results.dataset(source.name).points
    rows = runs.loc[runs.groupby("k")["cost"].idxmin()].to_dict("records")
    steadiness = stabilities(points, [results.centers(row) for row in rows], config)
    candidates = [_candidate(*pair, config.indices) for pair in zip(rows, steadiness, strict=True)]
    space = results.space(rows[0])
    decided_by = "calinski_harabasz"
    best = _favourite(candidates, space.size, decided_by)
    if _is_a_line(space.points, best.sse):
        decided_by = "silhouette"
        best = _favourite(candidates, space.size, decided_by)
    row = rows[candidates.index(best)]
    labels = results.labels(row)

    structure = find_structure(space.points, best.k, config.seed)
    centers = results.scaling(source.name).undo(results.centers(row))
    if space.metric.profile:  # such centers are only directions, and have no units
        members = (table.dataset.points[labels == cluster] for cluster in range(best.k))
        centers = np.array([own.mean(axis=0) for own in members])
    warnings = [
        _no_clusters(structure),
        _at_edge(best, candidates, space),
        _dominant(points, table.dataset.features) if source.scale == "none" else None,
    ]
    notes = " ".join(runs["note"].dropna().unique())
    choice = Choice(
        k=best.k,
        run=best.run,
        decided_by=decided_by,
        candidates=tuple(candidates),
        votes=_votes(candidates, len(points)) if len(candidates) > 1 else {},
        structure=structure,
        agreement={name: row[name] for name in AGREEMENT if name in row},
        estimated=tuple(name for name in config.indices if f"{name}: {ESTIMATED}" in notes),
        warnings=tuple(filter(None, warnings)),
        notes=table.notes,
        rows_used=len(points),
        rows_given=len(table.used),
        features=table.dataset.features,
        sizes=tuple(np.bincount(labels).tolist()),
        centers=centers.tolist(),
        scale=source.scale,
    )
    return choice, labels


def _candidate(row: Row, stability: float | None, indices: tuple[str, ...]) -> Candidate:
    scores = {name: None if math.isnan(row[name]) else row[name] for name in indices}
    return Candidate(row["k"], row["run"], row["sse"], row["cost"], scores, stability)


def _merit(candidate: Candidate, rows: int, index: str) -> float:
    """The index, signed so that higher is better."""
    if (value := candidate.indices[index]) is not None:
        return value if INDICES[index].higher_is_better else -value
    # Clusters of coinciding points leave a ratio undefined, yet nothing could fit better.
    return math.inf if candidate.sse == 0 and 1 < candidate.k < rows else -math.inf


def _favourite(candidates: list[Candidate], rows: int, index: str) -> Candidate:
    return max(candidates, key=lambda candidate: _merit(candidate, rows, index))


def _votes(candidates: list[Candidate], rows: int) -> dict[str, int]:
    best = {index: _favourite(candidates, rows, index) for index in candidates[0].indices}
    return {index: c.k for index, c in best.items() if _merit(c, rows, index) > -math.inf}


def _is_a_line(points: Floats, sse: float) -> bool:
    """Whether nearly all the error left within the clusters lies along one direction.

    On a line SSE falls as 1/k², so Calinski–Harabasz rises with k whatever the groups are.
    """
    sample = points[np.random.RandomState(0).permutation(len(points))[:_AXIS_ROWS]] - points[0]
    widths = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
    return bool((widths[1:] ** 2).sum() / len(sample) < _THIN * sse / len(points))


def _no_clusters(structure: Structure | None) -> str | None:
    if structure is None:
        return "There are too few distinct rows to tell whether the clusters are real."
    if structure.clustered:
        return None
    return (
        "The data show no real clusters: k-means fits them no better than noise of the same "
        "shape. Take any k as a way to slice the data, not as a finding."
    )


def _at_edge(best: Candidate, candidates: list[Candidate], space: Space) -> str | None:
    """Only an edge that can be moved counts. Whether k = 1 beats k = 2 is the noise test's task."""
    low, high = candidates[0].k, candidates[-1].k
    most = min(space.distinct(2 * high), space.size - 1)
    if low < best.k == high < most:
        wider = f"{low}..{most}"
    elif 2 < low == best.k < high:
        wider = f"2..{high}"
    else:
        return None
    return f"The best k, {best.k}, is at the edge of the range tried. Try a wider one: -k {wider}."


def _dominant(points: Floats, features: tuple[str, ...]) -> str | None:
    """One of two equal columns holds half the variance, so it must also dwarf the runner-up."""
    variances = (points - points[0]).var(axis=0)
    *rest, widest = np.sort(variances)
    if not rest or rest[-1] == 0 or widest <= max(sum(rest), 3 * rest[-1]):
        return None
    return (
        f"Column {features[variances.argmax()]!r} holds {widest / variances.sum():.1%} of the "
        "variance, so it largely decides the clusters. To weigh all columns alike, pass "
        "--scale standard."
    )
