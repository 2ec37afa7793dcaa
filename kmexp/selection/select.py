"""From a table to its clustering: all of `kmexp.fit` but the reading and the reporting."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from kmexp.core.engine.arrays import Floats, Ints
from kmexp.core.geometry.means import cluster_means
from kmexp.core.geometry.metrics import METRICS
from kmexp.core.geometry.space import Space
from kmexp.core.indices.agreement import Truth
from kmexp.core.kmeans.fit import KMeansResult
from kmexp.data.preparation import Preparation
from kmexp.selection.candidates import Comparison, votes
from kmexp.selection.choice import Choice, Options
from kmexp.selection.decide import decide
from kmexp.selection.model import Assignment, Model, blank_notes, rows_named
from kmexp.selection.reasons import doubts, outlier_notes, reason
from kmexp.selection.rows import Rows
from kmexp.selection.views import depends_on_origin, views_of

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table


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
    """Choose whatever `options` leave open, and cluster the table.

    `classes` holds the true class of each data row, or −1. They are only compared with the result.
    """
    metric, unscaled = METRICS[options.metric], Preparation.unscaled(table)
    rows = Rows(unscaled.encode(table), unscaled, metric)
    with rows_named(table, sample := rows.sample(options.seed)):
        views = views_of(rows.values, sample, unscaled, options.scale, metric, options.seed)
    decision = decide(views, options.k, options.seed)

    fitted, outliers = rows.to_fit(decision)
    values = rows.values if len(fitted) == len(rows.values) else rows.values[fitted]
    keep_origin = options.scale == "auto" and depends_on_origin(metric)
    preparation = (unscaled if keep_origin else decision.search.view.preparation).refitted(values)
    points = preparation.apply(values)
    with rows_named(table, fitted):
        space = Space(points, options.metric)
    space.require_distinct(max(options.k or [decision.k]))
    compared = Comparison(space, fitted, decision, options)

    fit = compared.fits[decision.k]
    model = Model.from_parts(preparation, options.metric, fit.centers, points, fit.labels)
    every_row = points if values is rows.given else preparation.apply(rows.given)
    with rows_named(table, np.arange(len(every_row))):
        model, order = model.by_size(model.nearest(every_row).labels)
        assignment = model.nearest(every_row)  # again, so that ties fall as `predict` has them
    fit = replace(fit, labels=np.argsort(order)[fit.labels], centers=fit.centers[order])

    centers = preparation.undo(fit.centers)
    if preparation.logged or metric.profile:  # such centers are no means of the table's values
        centers = cluster_means(values, fit.labels)
    has_classes = classes is not None and (classes[fitted] >= 0).any()
    truth = Truth(space, classes[fitted]) if classes is not None and has_classes else None
    labels = assignment.labels
    choice = Choice(
        verdict=decision.verdict,
        reason=reason(decision, preparation, options),
        k=decision.k,
        run=next(each.run for each in compared.candidates if each.k == decision.k),
        scale=preparation.scale,
        candidates=compared.candidates,
        votes=votes(compared.candidates),
        agreement=truth.scores(fit.labels, fit.centers) if truth else {},
        estimated=compared.estimated,
        sample_rows=compared.sample_rows,
        warnings=tuple(doubts(decision)),
        notes=(*table.notes, *blank_notes(table, labels), *outlier_notes(table, outliers)),
        rows_used=int(rows.usable.sum()),
        rows_given=len(table.used),
        outliers=tuple(outliers.tolist()),
        features=preparation.features,
        sizes=tuple(np.bincount(labels[labels >= 0], minlength=decision.k).tolist()),
        centers=centers.tolist(),
    )
    return Selection(choice, model, assignment, points, fitted, compared.fits | {decision.k: fit})
