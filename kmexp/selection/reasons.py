"""Saying what was chosen and why, and what gives cause for doubt."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kmexp.core.engine.arrays import Ints
from kmexp.core.geometry.metrics import METRICS
from kmexp.data.preparation import Preparation
from kmexp.selection.choice import GROUPS, NOT_ROUND, Options
from kmexp.selection.decide import Decision
from kmexp.selection.views import ALIKE, depends_on_origin
from kmexp.selection.wild import wildest_value
from kmexp.wording import counted, listing, option

if TYPE_CHECKING:
    from kmexp.data.tables.table import Table

_FEWEST_TO_TELL = 20  # rows

_SCALED = {
    "none": "The columns are not scaled",
    "standard": "The columns are standardised",
    "minmax": "The columns are scaled to their ranges",
}


def reason(decision: Decision, preparation: Preparation, options: Options) -> str:
    """One line on the scale and on k."""
    if options.scale == "auto" and len(preparation.features) == 1 and preparation.scale == "none":
        return f"One column needs no scaling; {_why_k(decision, options)}."
    scaled = _SCALED.get(preparation.scale, _SCALED["standard"])
    if preparation.logged:
        scaled += f" after taking logarithms of {listing(map(repr, preparation.logged), 4)}"
    return f"{scaled}, {_why_scaled(decision, preparation, options)}; {_why_k(decision, options)}."


def _why_scaled(decision: Decision, preparation: Preparation, options: Options) -> str:
    view = decision.search.view
    if options.scale != "auto":
        return "as asked"
    if depends_on_origin(METRICS[options.metric]):
        return f"since the {options.metric} distance depends on the origin"
    if len(preparation.columns) < 2 and not preparation.logged:
        return "since categories have no unit"
    if preparation.logged:
        return "since those amounts are skewed"
    if preparation.scale == "none" and view.spread_ratio <= ALIKE:
        return "since their spreads are alike"
    if preparation.scale != "none" and view.spread_ratio > ALIKE:
        times = f"{view.spread_ratio:,.0f}" if view.spread_ratio < 1e9 else "billions of"
        return f"since the widest spreads {times} times as far as the narrowest"
    return "since that shows the groups most clearly"


def _why_k(decision: Decision, options: Options) -> str:
    if options.k is not None and len(options.k) == 1:
        return f"k = {decision.k}, as asked"
    among = "" if options.k is None else ", of those asked for,"
    if decision.verdict == GROUPS:
        return f"k = {decision.k}{among} has the best mix of valleys between clusters and an elbow"
    if decision.verdict == NOT_ROUND:
        return f"k = {decision.k}{among} gives the slices with the clearest borders"
    return f"k = {decision.k}{among} gives the slices that change least when rows are resampled"


def doubts(decision: Decision) -> Iterator[str]:
    """The warnings that go with a decision."""
    if len(decision.search.view.rows) < _FEWEST_TO_TELL:
        yield "There are too few rows to be sure of the verdict."
    elif decision.verdict == GROUPS and (k := decision.best.k) != decision.k:
        yield (
            f"The rows fall most clearly into {k} groups, and k = {decision.k} "
            f"{'splits' if decision.k > k else 'merges'} some of them. Leave out {option('k')} "
            "to get those groups."
        )


def outlier_notes(table: "Table", rows: Ints) -> Iterator[str]:
    """Point out the rows that were too wild to fit, and the wildest value among them."""
    if not len(rows):
        return
    note = (
        "Too far out to help place the centers, and given the nearest cluster: "
        f"{counted(len(rows), 'row')} ({table.places(rows)})."
    )
    if table.features:
        row, column = wildest_value(table.values.astype(float, copy=False), rows)
        name, value = table.features[column], table.values[row, column]
        note += f" Check the {value:.10g} in {name!r}" + (
            f" on {table.place(row)}." if len(rows) > 1 else "."
        )
    yield note
