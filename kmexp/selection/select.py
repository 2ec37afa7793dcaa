"""From a table to its clustering: the whole of `kmexp.fit`, but for reading and reporting."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.metrics import metric_named
from kmexp.core.geometry.space import Space
from kmexp.core.geometry.validate import as_count, as_labels
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.centers import CENTERS
from kmexp.core.kmeans.fit import KMeansResult
from kmexp.core.kmeans.starts import STARTS
from kmexp.data.preparation import Preparation
from kmexp.data.scaling import SCALES
from kmexp.errors import KmexpError, unknown_name
from kmexp.selection import candidates, reasons
from kmexp.selection.blanks import filled
from kmexp.selection.choice import Candidate, Choice, Options
from kmexp.selection.decide import Decision, decide
from kmexp.selection.model import Assignment, Model, blank_notes, rows_named
from kmexp.selection.sample import sample_rows
from kmexp.selection.shims import cluster_means
from kmexp.selection.stability import stabilities
from kmexp.selection.views import depends_on_origin, tame_rows, views_of
from kmexp.wording import counted, option

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table

_SHOWN_BESIDE = 4  # values of k on each side of the chosen one


@dataclass(frozen=True, eq=False)
class Selection:
    """A table's clustering, and what it was chosen from."""

    choice: Choice
    model: Model
    assignment: Assignment  # of every data row
    points: Floats  # the rows that were fitted, as prepared
    fitted: Ints  # which data rows those are
    fits: dict[int, KMeansResult]  # the best run of each candidate; the chosen one has a trace


def select(table: "Table", options: Options, classes: Ints | None = None) -> Selection:
    """Choose what `options` leave open, and cluster the table.

    `classes` holds the true class of each data row, or −1. They are only compared with the result.
    """
    _check(options)
    metric, unscaled = metric_named(options.metric), Preparation.unscaled(table)
    given = unscaled.encode(table)
    blanks = np.isnan(given)
    values = filled(given) if blanks.any() else given
    usable = ~blanks.all(axis=1)
    _require_variety(values[usable] if not usable.all() else values)

    # Choose on a sample.
    rows = np.flatnonzero(usable)
    rng = np.random.RandomState([options.seed, 0, 0])
    tame = tame_rows(values, unscaled, metric)
    sample = rows
    if (
        len(drawn := sample_rows(values, np.flatnonzero(usable & tame), rng))
        < (usable & tame).sum()
    ):
        wild = np.flatnonzero(usable & ~tame)  # logarithms may yet tame them
        sample = np.union1d(drawn, wild[rng.uniform(size=len(wild)) < len(drawn) / len(rows)])
    with rows_named(table, sample):
        views = views_of(values, sample, unscaled, options.scale, metric, options.seed)
    decision = decide(views, options.k, options.seed)
    view, trial = decision.search.view, decision.search.at(decision.k)

    # Fit on every row that can be trusted.
    if view.preparation.knees:
        tame = tame_rows(values, view.preparation, metric)
    tame[sample] = False
    tame[view.rows if trial is None else view.rows[trial.labels >= 0]] = True
    trusted, incomplete = usable & tame, blanks.any(axis=1)
    if trial is not None and incomplete.any():
        real = trial.labels >= 0
        lacking = np.bincount(trial.labels[real], incomplete[view.rows[real]])
        if (2 * lacking < np.bincount(trial.labels[real])).all():
            trusted &= ~incomplete
    fitted = np.flatnonzero(trusted)
    kept = values if trusted.all() else values[fitted]
    scale = (
        "none" if options.scale == "auto" and depends_on_origin(metric) else view.preparation.scale
    )
    knees = view.preparation.scaling.knees if options.scale == "auto" and scale == "log" else None
    preparation = unscaled.scaled_for(
        kept, scale, None if knees is None else knees[: len(unscaled.columns)]
    )
    points = preparation.apply(kept)
    with rows_named(table, fitted):
        space = Space(points, options.metric)
    space.require_distinct(max(options.k or [decision.k]))
    found, fits, estimated, sampled = _compare(space, points, fitted, decision, options)

    model = Model.from_parts(
        preparation, options.metric, fits[decision.k].centers, points, fits[decision.k].labels
    )
    everything = points if trusted.all() and not blanks.any() else preparation.apply(given)
    with rows_named(table, np.arange(len(given))):
        model, fits[decision.k], assignment = _by_size(model, fits[decision.k], everything)
    fit, outliers = fits[decision.k], np.flatnonzero(usable & ~tame)
    notes = [*table.notes, *blank_notes(table, assignment.labels)]
    if len(outliers):
        notes.append(
            f"Too far out to help place the centers, and given the nearest cluster: "
            f"{counted(len(outliers), 'row')} ({table.places(outliers)})."
        )
    as_means = (preparation.logged and options.center != "median") or metric.profile
    centers = cluster_means(kept, fit.labels) if as_means else preparation.undo(fit.centers)
    agreement = {}
    if classes is not None and (classes[fitted] >= 0).any():
        agreement = Truth(space, classes[fitted]).scores(fit.labels, fit.centers)
    choice = Choice(
        verdict=decision.verdict,
        reason=reasons.reason(decision, preparation, options),
        k=decision.k,
        run=next(c.run for c in found if c.k == decision.k),
        scale=scale,
        candidates=tuple(found),
        votes=candidates.votes(found),
        agreement=agreement,
        estimated=estimated,
        sample_rows=sampled,
        warnings=tuple(reasons.doubts(decision, options)),
        notes=tuple(notes),
        rows_used=int(usable.sum()),
        rows_given=len(table.used),
        outliers=tuple(outliers.tolist()),
        features=preparation.features,
        sizes=tuple(np.bincount(assignment.labels[usable], minlength=decision.k).tolist()),
        centers=centers.tolist(),
    )
    return Selection(choice, model, assignment, points, fitted, fits)


def _compare(
    space: Space, points: Floats, fitted: Ints, decision: Decision, options: Options
) -> tuple[list[Candidate], dict[int, KMeansResult], tuple[str, ...], int | None]:
    search, chosen = decision.search, decision.k
    inside = np.isin(search.view.rows, fitted)
    places = np.searchsorted(fitted, search.view.rows[inside])
    ks = sorted(options.k or range(max(2, chosen - _SHOWN_BESIDE), chosen + _SHOWN_BESIDE + 1))
    trials = {k: search.at(k) for k in ks}
    sampled = len(places) < len(fitted) and len(places) > 2 * max(ks)
    few = points[places]
    small = Space(few, options.metric) if sampled else space
    ks = [k for k in ks if k == chosen or ((options.k or trials[k]) and small.distinct(k) == k)]
    labels = {k: trial.labels for k in ks if (trial := trials[k])}
    stability = stabilities(search.view.points, labels, options.seed)
    found, fits, estimated = [], {}, []
    for k in ks:
        start, trial = None, trials[k]
        if trial is not None and len(np.unique((own := trial.labels[inside])[own >= 0])) == k:
            start = cluster_means(space.points[places][own >= 0], own[own >= 0])
        runs = (
            10
            if options.init != "refined"
            else 3
            if not sampled and (k == chosen or options.k)
            else 1
        )
        where = space if k == chosen else small
        run, fit = candidates.best_run(where, k, start, options.runs or runs, options, k == chosen)
        share = where.size / space.size
        own = as_labels(fit.labels[places]) if where is not small else fit.labels
        indices, estimated = candidates.second_opinions(small, own, options.seed)
        if sampled and (value := indices["calinski_harabasz"]):
            indices["calinski_harabasz"] = value * (space.size - k) / (small.size - k)
        merits = (trial.valleys, trial.elbow, trial.merit) if trial else ()
        found.append(
            Candidate(k, run, fit.sse / share, fit.cost / share, indices, stability.get(k), *merits)
        )
        fits[k] = fit
    size = min(small.size, candidates.rows_for_pairs(space.features))
    estimated = candidates.SECOND_OPINIONS if sampled else tuple(estimated)
    return found, fits, estimated, size if estimated else None


def _by_size(
    model: Model, fit: KMeansResult, points: Floats
) -> tuple[Model, KMeansResult, Assignment]:
    """Number the clusters from the largest down. Equal sizes go by their centers."""
    labels = model.nearest(points).labels
    sizes = np.bincount(labels[labels >= 0], minlength=len(model.centers))
    order = np.lexsort([*np.transpose(model.means)[::-1], -sizes])
    model = structs.replace(
        model,
        centers=[model.centers[cluster] for cluster in order],
        means=[model.means[cluster] for cluster in order],
        limits=tuple(model.limits[cluster] for cluster in order),
    )
    fit = replace(fit, labels=np.argsort(order)[fit.labels], centers=fit.centers[order])
    return model, fit, model.nearest(points)


def _check(options: Options) -> None:
    if options.init == "truth":
        raise KmexpError("True classes never steer a fit. To start from them, run a config.")
    for kind, name, known in (
        ("scale", options.scale, ["auto", *SCALES]),
        ("init", options.init, [start for start in STARTS if start != "truth"]),
        ("center", options.center, ["auto", *CENTERS]),
    ):
        if not isinstance(name, str) or name not in known:
            raise unknown_name(kind, name, known)
    as_count(options.seed, "seed", least=0)
    as_count(1 if options.runs is None else options.runs, "runs")
    for k in options.k or ():
        as_count(k, "k")


def _require_variety(values: Floats) -> None:
    if not len(values) or ((values[-1] == values[0]).all() and (values == values[0]).all()):
        raise KmexpError(
            "There is only 1 distinct point, so there is nothing to cluster. "
            f"Check the table, and the choice of {option('columns')}."
        )
